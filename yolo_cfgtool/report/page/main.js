// Joins the filters, the summary, the grid and the viewer.
import { Boxes, withLabel } from "./boxes.js";
import { captionOfBox, captionOfImage } from "./captions.js";
import { cleared, drawAtInput, drawBoxes, drawPicture, frameAround, WHOLE } from "./drawing.js";
import { byId, counted, element, number } from "./elements.js";
import { Filters } from "./filters.js";
import { Grid } from "./grid.js";
import { Pictures, whyNotFromDisk } from "./pictures.js";
import { Summary } from "./summary.js";
import { Viewer } from "./viewer.js";

const MOST_CROPS = 200_000; // a page cannot be much longer

const data = JSON.parse(byId("data").textContent);
const boxes = new Boxes(data);
const filters = new Filters(byId("filters"), boxes, show);
const pictures = new Pictures(data, () => {
  byId("moved").hidden = false;
});
const page = { items: [], boxes, filters, pictures };
const summary = boxes.areScored ? new Summary(data, boxes) : null;
const grid = new Grid(byId("grid"), makeTile);
const viewer = new Viewer(page, (index) => grid.focus(index));
let threshold = null;

function show(chosen) {
  if (summary && threshold !== Number(chosen.threshold)) {
    threshold = Number(chosen.threshold);
    boxes.setThreshold(threshold);
    summary.show(threshold);
  }
  const images = data.images.filter((image) => filters.passes(image));
  let count = `${number(images.length)} of ${counted(data.total, "image")}`;
  if (chosen.view) {
    const crops = images.flatMap((image) => cropsOf(image).map((box) => ({ image, box })));
    page.items = filters.sorted(crops).slice(0, MOST_CROPS);
    count = `${counted(crops.length, "box", "boxes")} in ${count}`;
    if (crops.length > MOST_CROPS) count += `. The first ${number(MOST_CROPS)} are shown`;
  } else {
    page.items = filters.sorted(images.map((image) => ({ image })));
  }
  byId("count").value = count;
  grid.show(page.items.length, chosen.view ? 150 : 280);
}

/** A label that a prediction claims is shown with that. */
function cropsOf(image) {
  return filters.wantedOf(image).filter((box) => !(boxes.areScored && box.kind.key === "label"));
}

function makeTile(index, width) {
  const item = page.items[index];
  const { image, box } = item;
  const canvas = element("canvas", "");
  const button = element("button", "", canvas);
  const words = box
    ? captionOfBox(image, box, filters.chosen.view === "input")
    : captionOfImage(image, boxes.of(image), filters.wantedOf(image));
  const caption = element("figcaption", "", ...words);
  canvas.style.aspectRatio = box ? "1" : "4 / 3";
  button.type = "button";
  button.setAttribute("aria-label", `Open ${image.path}`);
  button.addEventListener("click", () => viewer.open(index));
  // A tile that is scrolled past at once loads nothing.
  setTimeout(() => canvas.isConnected && paint(canvas, caption, item, width), 60);
  return element("figure", "tile", button, caption);
}

async function paint(canvas, caption, { image, box }, width) {
  const picture = box
    ? ((await pictures.fromDisk(image)) ?? (await pictures.embedded(image)))
    : ((await pictures.embedded(image)) ?? (await pictures.fromDisk(image)));
  const height = box ? width : 0.75 * width;
  const context = cleared(canvas, width, height);
  const frame = frameAround(image, box ? withLabel(box) : WHOLE, width, height, box ? 1.4 : 1);
  if (!picture) caption.append(element("p", "note", whyNotFromDisk(image)));
  else if (filters.chosen.view === "input" && box) drawAtInput(context, picture, frame, image.input, width);
  else drawPicture(context, picture, frame);
  const wanted = box ? [box] : filters.wantedOf(image);
  drawBoxes(context, box ? [] : boxes.of(image), wanted, frame, { byKind: boxes.areScored, named: [] });
}

filters.readAddress();
