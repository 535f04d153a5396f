// Shows one image at its true resolution, with zoom.
import { withLabel } from "./boxes.js";
import { notesOf } from "./captions.js";
import { cleared, drawBoxes, drawPicture, frameAround, sizeOf, WHOLE } from "./drawing.js";
import { byId, keyed, number } from "./elements.js";
import { whyNotFromDisk } from "./pictures.js";

const STEP = 1.5;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const MOST_NAMES = 30; // of mistakes, that are shown unasked

export class Viewer {
  /** `page` gives the `items`, and their `pictures`, `boxes` and `filters`. */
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
    this.followHistory(onClose);
    this.dialog.addEventListener("keydown", (event) => this.press(event));
    this.followPointer();
    new ResizeObserver(() => this.dialog.open && (this.hasMoved ? this.draw() : this.look(this.box))).observe(
      this.stage,
    );
  }

  /** The open viewer is a step in the history, so that Back closes it. */
  followHistory(onClose) {
    history.replaceState(null, ""); // it is closed after a reload
    this.dialog.addEventListener("close", () => history.state && history.back());
    addEventListener("popstate", () => {
      if (history.state) {
        this.open(history.state.index);
      } else if (this.image) {
        this.image = null;
        this.dialog.close();
        setTimeout(() => onClose(this.index)); // once the browser has scrolled back
      }
    });
  }

  async open(index) {
    if (!this.page.items[index]) return;
    const { image, box } = this.page.items[index];
    const { boxes, filters, items } = this.page;
    const wanted = box ? [box] : filters.wantedOf(image);
    Object.assign(this, { index, image, box, wanted, boxes: boxes.of(image), picture: null });
    if (history.state) history.replaceState({ index }, "");
    else history.pushState({ index }, "");
    byId("position").value = `${number(index + 1)} of ${number(items.length)}`;
    byId("path").textContent = image.path;
    byId("notes").replaceChildren(...notesOf(image, wanted, MOST_NAMES));
    const classes = new Set(boxes.areScored ? [] : this.boxes.map((each) => each.class));
    byId("classes-in-view").replaceChildren(...[...classes].map((each) => keyed(each.colour, each.name)));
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
    const { split, size } = this.image;
    const facts = [split && `In ${split}`, size[0] && `${size.join("x")} pixels`].filter(Boolean);
    byId("source").textContent = `${facts.join(", ")}. ${remark}`;
    this.draw();
  }

  /** Puts a box into the middle, or else the whole image. */
  look(box) {
    const inView = box ? withLabel(box) : WHOLE;
    this.frame = frameAround(this.image, inView, this.stage.clientWidth, this.stage.clientHeight, box ? 3 : 1);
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
      const style = { byKind: this.page.boxes.areScored, named: this.chooseNamed() };
      drawBoxes(context, this.boxes, this.wanted, this.frame, style);
    }
    byId("zoom").value = `Zoom ${Math.round((100 * this.frame.width) / sizeOf(this.image)[0])}%`;
  }

  chooseNamed() {
    if (byId("show-names").checked) return this.wanted;
    const mistakes = this.wanted.filter((box) => box.kind.isMistake);
    return mistakes.length > MOST_NAMES ? [] : mistakes;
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
