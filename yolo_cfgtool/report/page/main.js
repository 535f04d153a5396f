// Joins the filters, the grid and the viewer. The filters live in the address, so that Back restores them.
import { cleared, drawAtInput, drawBoxes, drawPicture, frameAround, KINDS, nameOf, sizeOf, WHOLE } from "./drawing.js";
import { counted, element, Grid, noteElement } from "./grid.js";
import { Pictures, whyNotFromDisk } from "./pictures.js";
import { byId, Viewer } from "./viewer.js";

const MOST_CROPS = 200_000; // a page cannot be much longer
const NOTES_ON_A_TILE = 3;
const NUMBERS = 7; // of a packed box

const data = JSON.parse(byId("data").textContent);
const packed = unpacked(data.boxes);
const form = byId("filters");
const page = {
  items: [],
  byKind: data.hasPredictions,
  boxesOf,
  pictures: new Pictures(data, () => {
    byId("moved").hidden = false;
  }),
};
const grid = new Grid(byId("grid"), makeTile);
const viewer = new Viewer(page, (index) => grid.focus(index));
let filters = {};

function unpacked(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Int16Array(bytes.buffer);
}

function boxesOf(image) {
  const boxes = [];
  for (let row = image.first; row < image.first + image.count; row++) {
    const at = row * NUMBERS;
    const { id, name } = data.classes[packed[at]];
    boxes.push({
      row,
      classId: id,
      className: name,
      x: packed[at + 1] / data.unit,
      y: packed[at + 2] / data.unit,
      width: packed[at + 3] / data.unit,
      height: packed[at + 4] / data.unit,
      kind: packed[at + 5],
      score: packed[at + 6] / 1000,
    });
  }
  return boxes;
}

/** An evaluation's problems are kinds of box. An audit's are about a whole image. */
function isWanted(box) {
  const kind = KINDS[box.kind].name;
  const hasProblem = filters.problem === "any" ? data.tags.includes(kind) : kind === filters.problem;
  return (!filters.class || box.classId === Number(filters.class)) && (!filters.problem || !page.byKind || hasProblem);
}

function passes(image) {
  if (filters.split && image.split !== filters.split) return false;
  if (filters.name && !image.path.normalize().toLowerCase().includes(filters.name)) return false;
  if (filters.problem && !image.notes?.some(([, tag]) => [tag, "any"].includes(filters.problem))) return false;
  if (filters.class === "none") return !boxesOf(image).some((box) => KINDS[box.kind].isLabel);
  return !filters.class || boxesOf(image).some(isWanted);
}

function sorted(items) {
  if (filters.order === "name") {
    const collator = new Intl.Collator("en", { numeric: true });
    return items.sort((one, other) => collator.compare(one.image.path, other.image.path));
  }
  if (!filters.order) return items;
  for (const item of items) {
    const [across, down] = item.image.input ?? sizeOf(item.image);
    const boxes = item.box ? [item.box] : boxesOf(item.image).filter(isWanted);
    const areas = boxes.map((box) => box.width * box.height * across * down);
    item.rank = {
      smallest: areas.reduce((least, area) => Math.min(least, area), Number.MAX_VALUE),
      largest: -areas.reduce((most, area) => Math.max(most, area), 0),
      most: -item.image.count,
    }[filters.order];
  }
  return items.sort((one, other) => one.rank - other.rank);
}

function applyFilters() {
  filters = Object.fromEntries(new FormData(form));
  filters.name = filters.name.trim().normalize().toLowerCase().replaceAll("\\", "/");
  const images = data.images.filter(passes);
  let count = `${images.length.toLocaleString("en")} of ${counted(data.total, "image")}`;
  if (filters.view) {
    const crops = images.flatMap((image) =>
      boxesOf(image)
        .filter(isWanted)
        .map((box) => ({ image, box })),
    );
    page.items = sorted(crops).slice(0, MOST_CROPS);
    count = `${counted(crops.length, "box", "boxes")} in ${count}`;
    if (crops.length > MOST_CROPS) count += `. The first ${MOST_CROPS.toLocaleString("en")} are shown`;
  } else {
    page.items = sorted(images.map((image) => ({ image })));
  }
  byId("count").value = count;
  grid.show(page.items.length, filters.view ? 150 : 280);
}

function captionOf({ image, box }) {
  const path = element("code", "", image.path);
  if (box) {
    const [across, down] = (filters.view === "input" && image.input) || sizeOf(image);
    const size = image.size[0] ? `, ${Math.round(box.width * across)}x${Math.round(box.height * down)}` : "";
    return [`${nameOf(box)}${size}${box.kind ? `, ${KINDS[box.kind].name}` : ""}`, path];
  }
  const labels = boxesOf(image).filter((each) => KINDS[each.kind].isLabel).length;
  const notes = image.notes ?? [];
  const more = notes.length > NOTES_ON_A_TILE ? [element("p", "note", "Open it for more.")] : [];
  return [
    path,
    `${image.split}, ${counted(labels, "box", "boxes")}`,
    ...notes.slice(0, NOTES_ON_A_TILE).map(noteElement),
    ...more,
  ];
}

function makeTile(index, width) {
  const item = page.items[index];
  const canvas = element("canvas", "");
  const button = element("button", "", canvas);
  const caption = element("figcaption", "", ...captionOf(item));
  canvas.style.aspectRatio = item.box ? "1" : "4 / 3";
  button.type = "button";
  button.setAttribute("aria-label", `Open ${item.image.path}`);
  button.addEventListener("click", () => viewer.open(index));
  // A tile that is scrolled past at once loads nothing.
  setTimeout(() => canvas.isConnected && paint(canvas, caption, item, width), 60);
  return element("figure", "tile", button, caption);
}

async function paint(canvas, caption, { image, box }, width) {
  const { pictures } = page;
  const picture = box
    ? ((await pictures.fromDisk(image)) ?? (await pictures.embedded(image)))
    : ((await pictures.embedded(image)) ?? (await pictures.fromDisk(image)));
  const height = box ? width : 0.75 * width;
  const context = cleared(canvas, width, height);
  const frame = frameAround(image, box ?? WHOLE, width, height, box ? 1.4 : 1);
  if (!picture) caption.append(element("p", "note", whyNotFromDisk(image)));
  else if (filters.view === "input" && box) drawAtInput(context, picture, frame, image.input, width);
  else drawPicture(context, picture, frame);
  drawBoxes(context, box ? [box] : boxesOf(image), frame, { byKind: page.byKind, isStressed: isWanted });
}

function readAddress() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  for (const control of form.elements) {
    if (!control.name) continue;
    control.value = wanted.get(control.name) ?? "";
    if (control.selectedIndex < 0) control.value = "";
  }
  applyFilters();
}

let boxCount = 0;
for (const image of data.images) {
  image.first = boxCount;
  boxCount += image.count;
}
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  applyFilters();
  if (byId("gallery").getBoundingClientRect().top < 0) byId("gallery").scrollIntoView();
});
addEventListener("hashchange", () => {
  readAddress();
  if (location.hash.length > 1) byId("gallery").scrollIntoView();
});
addEventListener("pageshow", readAddress);
readAddress();
