// Loads the picture of an image: from the page itself, or from the file on disk.

const KEPT = 80; // pictures from disk, which may be large

// What each EXIF orientation does to the unit square, and the orientation that undoes it.
const TURNS = {
  1: [1, 0, 0, 1, 0, 0],
  2: [-1, 0, 0, 1, 1, 0],
  3: [-1, 0, 0, -1, 1, 1],
  4: [1, 0, 0, -1, 0, 1],
  5: [0, 1, 1, 0, 0, 0],
  6: [0, 1, -1, 0, 1, 0],
  7: [0, -1, -1, 0, 1, 1],
  8: [0, -1, 1, 0, 0, 1],
};
const UNDOING = { 6: 8, 8: 6 };

function load(source) {
  return new Promise((resolve) => {
    const element = new Image();
    element.onload = () => resolve(element);
    element.onerror = () => resolve(null);
    element.src = source;
  });
}

/** A picture is an element, its size once it is turned, and the matrix that turns it. */
function pictureOf(element, orientation) {
  const sides = [element.naturalWidth, element.naturalHeight];
  return { element, size: orientation > 4 ? sides.reverse() : sides, turn: TURNS[orientation] };
}

export class Pictures {
  constructor(data, onMissing) {
    this.data = data;
    this.onMissing = onMissing;
    this.recent = new Map();
  }

  async embedded(image) {
    const element = image.picture && (await load(image.picture));
    return element ? pictureOf(element, 1) : null;
  }

  fromDisk(image) {
    const picture = this.recent.get(image) ?? this.read(image);
    this.recent.delete(image);
    this.recent.set(image, picture);
    if (this.recent.size > KEPT) this.recent.delete(this.recent.keys().next().value);
    return picture;
  }

  async read(image) {
    if (image.whyNotFromDisk) return null;
    const element = await load(image.url ?? image.path.split("/").map(encodeURIComponent).join("/"));
    const picture = element && pictureOf(element, await this.turnLeft(image));
    // Boxes on a file that has been replaced would mislead.
    if (picture?.size.every((side, axis) => side === image.size[axis])) return picture;
    this.onMissing();
    return null;
  }

  /** Browsers turn some formats by themselves, whatever the trainer does. */
  async turnLeft(image) {
    if (!image.orientation) return 1;
    const probe = this.data.probes[image.format];
    const browserTurns = Boolean(probe) && (await load(probe))?.naturalWidth === 2;
    if (browserTurns === this.data.turnsPhotos) return 1;
    return browserTurns ? (UNDOING[image.orientation] ?? image.orientation) : image.orientation;
  }
}

/** Says why an image cannot be shown from disk. */
export function whyNotFromDisk(image) {
  return image.whyNotFromDisk ?? "The file cannot be loaded from disk, or has changed.";
}
