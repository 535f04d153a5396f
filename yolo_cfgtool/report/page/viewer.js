// Shows one image at its true resolution, with zoom.
import { cleared, drawBoxes, drawPicture, frameAround, sizeOf, WHOLE } from "./drawing.js";
import { noteElement } from "./grid.js";
import { whyNotFromDisk } from "./pictures.js";

const STEP = 1.5;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export function byId(id) {
  return document.getElementById(id);
}

export class Viewer {
  /** `page` gives the `items`, the `pictures`, an image's `boxesOf`, and whether boxes are coloured `byKind`. */
  constructor(page, onClose) {
    this.page = page;
    this.dialog = byId("viewer");
    this.stage = byId("stage");
    const actions = {
      previous: () => this.open(this.index - 1),
      next: () => this.open(this.index + 1),
      "zoom-in": () => this.zoom(STEP),
      "zoom-out": () => this.zoom(1 / STEP),
      fit: () => this.look(null),
      actual: () => this.zoom(sizeOf(this.image)[0] / this.frame.width),
      "show-boxes": () => this.draw(),
      "show-names": () => this.draw(),
      copy: () => this.copy(),
      close: () => this.dialog.close(),
    };
    for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
    this.dialog.addEventListener("close", () => onClose(this.index));
    this.dialog.addEventListener("keydown", (event) => this.press(event));
    this.followPointer();
    new ResizeObserver(() => this.dialog.open && (this.hasMoved ? this.draw() : this.look(this.box))).observe(
      this.stage,
    );
  }

  async open(index) {
    if (!this.page.items[index]) return;
    const { image, box } = this.page.items[index];
    Object.assign(this, { index, image, box, boxes: this.page.boxesOf(image), picture: null });
    byId("position").value = `${(index + 1).toLocaleString("en")} of ${this.page.items.length.toLocaleString("en")}`;
    byId("path").textContent = image.path;
    byId("notes").replaceChildren(...(image.notes ?? []).map(noteElement));
    if (!this.dialog.open) this.dialog.showModal();
    this.look(box);

    const small = await this.page.pictures.embedded(image);
    if (this.image === image) this.use(small, "Loading the file.");
    const full = await this.page.pictures.fromDisk(image);
    if (this.image !== image) return;
    const embedded = small ? ` This is the page's own picture of ${small.size.join("x")}.` : "";
    this.use(full ?? small, full ? "" : whyNotFromDisk(image) + embedded);
  }

  use(picture, remark) {
    this.picture = picture;
    const size = this.image.size[0] ? `, ${this.image.size.join("x")} pixels` : "";
    byId("source").textContent = `In ${this.image.split}${size}. ${remark}`;
    this.draw();
  }

  /** Puts a box into the middle, or else the whole image. */
  look(box) {
    this.frame = frameAround(this.image, box ?? WHOLE, this.stage.clientWidth, this.stage.clientHeight, box ? 3 : 1);
    this.hasMoved = false;
    this.draw();
  }

  zoom(wanted, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const frame = this.frame;
    const factor = Math.min(Math.max(wanted, 50 / frame.width), (100 * sizeOf(this.image)[0]) / frame.width);
    frame.width *= factor;
    frame.height *= factor;
    this.move((x - frame.x) * (1 - factor), (y - frame.y) * (1 - factor));
  }

  move(across, down) {
    this.frame.x += across;
    this.frame.y += down;
    this.hasMoved = true;
    this.draw();
  }

  draw() {
    const context = cleared(this.stage, this.stage.clientWidth, this.stage.clientHeight);
    if (this.picture) drawPicture(context, this.picture, this.frame);
    if (byId("show-boxes").checked) {
      const isStressed = (box) => !this.box || box.row === this.box.row;
      const style = { byKind: this.page.byKind, withNames: byId("show-names").checked, isStressed };
      drawBoxes(context, this.boxes, this.frame, style);
    }
    byId("zoom").value = `Zoom ${Math.round((100 * this.frame.width) / sizeOf(this.image)[0])}%`;
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const buttons = {
      ArrowLeft: "previous",
      ArrowRight: "next",
      "+": "zoom-in",
      "=": "zoom-in",
      "-": "zoom-out",
      0: "fit",
      1: "actual",
      b: "show-boxes",
      n: "show-names",
    };
    if (event.shiftKey && ARROWS[event.key]) {
      this.move(...ARROWS[event.key].map((step) => 80 * step));
    } else if (buttons[event.key]) {
      byId(buttons[event.key]).click();
    } else {
      return;
    }
    event.preventDefault();
  }

  followPointer() {
    const stage = this.stage;
    let last = null;
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoom(STEP ** -Math.max(Math.min(event.deltaY / 100, 1), -1), event.offsetX, event.offsetY);
    });
    stage.addEventListener("pointerdown", (event) => {
      stage.setPointerCapture(event.pointerId);
      last = event;
    });
    stage.addEventListener("pointermove", (event) => {
      if (!stage.hasPointerCapture(event.pointerId) || last.pointerId !== event.pointerId) return;
      this.move(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    });
  }

  /** The name stays selected, so that it can be copied by hand if the browser refuses. */
  copy() {
    getSelection().selectAllChildren(byId("path"));
    navigator.clipboard?.writeText(this.image.path).catch(() => {});
  }
}
