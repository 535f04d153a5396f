// The boxes that the page holds, as data.py packs them, and what each is at a threshold.

const NUMBERS = 7; // of a packed box
const [CLASS, X, Y, WIDTH, HEIGHT, KIND, SCORE] = Array(NUMBERS).keys();
const HIDDEN = -1; // in place of a kind

function unpacked(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes.buffer;
}

export class Boxes {
  constructor(data) {
    this.data = data;
    this.packed = new Int16Array(unpacked(data.boxes));
    this.areScored = "meantLabels" in data;
    this.meantLabels = new Int32Array(unpacked(data.meantLabels ?? ""));
    this.kinds = new Int8Array(this.packed.length / NUMBERS).map((_, row) => this.packed[row * NUMBERS + KIND]);
    let count = 0;
    for (const image of data.images) {
      image.first = count;
      count += image.count;
    }
  }

  /** Hides the predictions under a threshold. A label that none of the others claims is missed. */
  setThreshold(threshold) {
    const { kinds } = this.data;
    const [label, missed] = ["label", "missed"].map((key) => kinds.findIndex((kind) => kind.key === key));
    const lowest = Math.round(threshold * 1000);
    // An image's labels come before its predictions.
    for (let row = 0; row < this.kinds.length; row++) {
      const kind = this.packed[row * NUMBERS + KIND];
      if (kind === label) {
        this.kinds[row] = missed;
      } else if (!kinds[kind].isLabel && this.packed[row * NUMBERS + SCORE] < lowest) {
        this.kinds[row] = HIDDEN;
      } else {
        this.kinds[row] = kind;
        if (kinds[kind].claimsLabel) this.kinds[this.meantLabels[row]] = label;
      }
    }
  }

  of(image) {
    const boxes = [];
    for (let row = image.first; row < image.first + image.count; row++) {
      if (this.kinds[row] !== HIDDEN) boxes.push(this.at(row));
    }
    return boxes;
  }

  at(row) {
    const { packed, data } = this;
    const start = row * NUMBERS;
    return {
      row,
      class: data.classes[packed[start + CLASS]],
      x: packed[start + X] / data.unit,
      y: packed[start + Y] / data.unit,
      width: packed[start + WIDTH] / data.unit,
      height: packed[start + HEIGHT] / data.unit,
      kind: data.kinds[this.kinds[row]],
      score: packed[start + SCORE] / 1000,
      label: this.meantLabels[row] >= 0 ? this.at(this.meantLabels[row]) : null,
    };
  }
}

/** Returns the box that holds a prediction and the label that it means. */
export function withLabel(box) {
  const both = [box, box.label ?? box];
  const left = Math.min(...both.map((each) => each.x - each.width / 2));
  const right = Math.max(...both.map((each) => each.x + each.width / 2));
  const top = Math.min(...both.map((each) => each.y - each.height / 2));
  const bottom = Math.max(...both.map((each) => each.y + each.height / 2));
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}
