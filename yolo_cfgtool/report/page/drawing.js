// Draws a picture and its boxes on a canvas. A frame says where the whole image lies on it.

const SMALLEST = 4; // screen pixels. A smaller box gets a ring around it
const RING = 6;

/** Sizes a canvas for the screen, and returns its context in CSS pixels. */
export function cleared(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "600 13px system-ui, sans-serif";
  return context;
}

export function sizeOf(image) {
  return image.size[0] ? image.size : [640, 480];
}

/** Returns the frame that puts a box into the middle of a canvas, with `margin` times its size in view. */
export function frameAround(image, box, width, height, margin) {
  const [across, down] = sizeOf(image);
  const least = margin > 1 ? 16 : 0; // pixels in view
  const scale = Math.min(
    width / Math.max(margin * box.width * across, least),
    height / Math.max(margin * box.height * down, least),
  );
  const frame = { width: across * scale, height: down * scale };
  return { ...frame, x: width / 2 - box.x * frame.width, y: height / 2 - box.y * frame.height };
}

export const WHOLE = { x: 0.5, y: 0.5, width: 1, height: 1 };

export function drawPicture(context, picture, frame) {
  context.save();
  context.imageSmoothingEnabled = frame.width < 3 * picture.size[0];
  context.transform(frame.width, 0, 0, frame.height, frame.x, frame.y);
  context.transform(...picture.turn);
  context.drawImage(picture.element, 0, 0, 1, 1);
  context.restore();
}

/** Shrinks the part of a picture that is in view to the network's input, and enlarges it pixel by pixel. */
export function drawAtInput(context, picture, frame, input, side) {
  const scales = [input[0] / frame.width, input[1] / frame.height];
  const small = document.createElement("canvas");
  [small.width, small.height] = scales.map((scale) => Math.max(Math.ceil(side * scale), 1));
  const smallFrame = { x: frame.x * scales[0], y: frame.y * scales[1], width: input[0], height: input[1] };
  drawPicture(small.getContext("2d"), picture, smallFrame);
  context.imageSmoothingEnabled = false;
  context.drawImage(small, 0, 0, small.width / scales[0], small.height / scales[1]);
}

export function nameOf(box) {
  const name = box.score ? `${box.class.name} ${box.score.toFixed(2)}` : box.class.name;
  const words = box.kind.words.replace("{label}", () => box.label.class.name);
  return words ? `${name}, ${words}` : name;
}

/** Draws the boxes that are `wanted`, with the labels that they mean, and the others of `all` faintly. */
export function drawBoxes(context, all, wanted, frame, { byKind, named }) {
  const colourOf = (box) => (byKind ? box.kind.colour : box.class.colour);
  const strong = new Map([...wanted.map((box) => box.label ?? box), ...wanted].map((box) => [box.row, box]));
  for (const box of [...all.filter((each) => !strong.has(each.row)), ...strong.values()]) {
    const isDashed = byKind ? box.kind.isLabel : box.kind.key === "not_loaded";
    context.globalAlpha = strong.has(box.row) ? 1 : 0.3;
    context.setLineDash(isDashed ? [5, 4] : []);
    outline(context, placed(box, frame), colourOf(box));
  }
  context.globalAlpha = 1;
  const { clientWidth, clientHeight } = context.canvas;
  const names = named
    .map((box) => ({ text: nameOf(box), colour: colourOf(box), ...placed(box, frame) }))
    .filter(({ x, y, width, height }) => x + width > 0 && y + height > 0 && x < clientWidth && y < clientHeight);
  drawNames(context, names);
}

/** Returns a box's corner and size on the canvas. */
function placed(box, frame) {
  const [width, height] = [box.width * frame.width, box.height * frame.height];
  const [x, y] = [frame.x + box.x * frame.width - width / 2, frame.y + box.y * frame.height - height / 2];
  return { x, y, width, height };
}

function outline(context, { x, y, width, height }, colour) {
  context.beginPath();
  if (Math.max(width, height) < SMALLEST) context.arc(x + width / 2, y + height / 2, RING, 0, 2 * Math.PI);
  else context.rect(...[x, y, width, height].map(Math.round));
  for (const [style, lineWidth] of [
    ["#0008", 4],
    [colour, 2],
  ]) {
    context.strokeStyle = style;
    context.lineWidth = lineWidth;
    context.stroke();
  }
}

/** A name that would cover another moves down until it is free. */
function drawNames(context, names) {
  const taken = [];
  const line = 17;
  for (const name of names) {
    const width = Math.min(context.measureText(name.text).width + 6, context.canvas.clientWidth);
    const x = Math.max(Math.min(name.x, context.canvas.clientWidth - width), 0);
    const beside = taken.filter((other) => x < other.x + other.width && other.x < x + width);
    let y = Math.max(name.y - line, 0);
    while (beside.some((other) => Math.abs(other.y - y) < line)) y += line;
    taken.push({ x, y, width });
    context.fillStyle = "#000c";
    context.fillRect(x, y, width, line);
    context.fillStyle = name.colour;
    context.fillText(name.text, x + 3, y + 13, width - 6);
  }
}
