// The words under a picture.
import { nameOf, sizeOf } from "./drawing.js";
import { counted, element, keyed, number } from "./elements.js";

const NOTES_ON_A_TILE = 3;
const NAMES_ON_A_TILE = 2; // of one kind of mistake

/** Returns a line for each problem of an image, and for each kind of mistake among some of its boxes. */
export function notesOf(image, boxes, mostNames) {
  const notes = (image.notes ?? []).map(([severity, tag, text]) =>
    element("p", "note", element("span", `badge ${severity}`, tag), ` ${text}`),
  );
  const byTag = new Map();
  for (const box of boxes.filter((each) => each.kind.isMistake)) {
    const tag = box.kind.tags.at(-1);
    if (!byTag.has(tag)) byTag.set(tag, []);
    byTag.get(tag).push(box);
  }
  for (const [tag, own] of byTag) {
    const names =
      own.length > mostNames
        ? ""
        : `: ${own.map((box) => (box.kind.isLabel ? box.class.name : nameOf(box))).join("; ")}`;
    notes.push(element("p", "note", keyed(own[0].kind.colour, `${tag} (${number(own.length)})`), names));
  }
  return notes;
}

export function captionOfImage(image, boxes, wanted) {
  const count = counted(boxes.filter((box) => box.kind.isLabel).length, "box", "boxes");
  const notes = notesOf(image, wanted, NAMES_ON_A_TILE);
  if (image.notes?.length > NOTES_ON_A_TILE) {
    notes.splice(NOTES_ON_A_TILE, Infinity, element("p", "note", "Open it for more."));
  }
  return [element("code", "", image.path), image.split ? `${image.split}, ${count}` : count, ...notes];
}

export function captionOfBox(image, box, isAtInput) {
  const [across, down] = isAtInput ? image.input : sizeOf(image);
  const size = image.size[0] ? `, ${Math.round(box.width * across)}x${Math.round(box.height * down)}` : "";
  return [nameOf(box) + size, element("code", "", image.path)];
}
