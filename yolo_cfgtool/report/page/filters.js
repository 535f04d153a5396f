// Which images and boxes are shown, and in what order. The filters live in the address, so that Back restores them.
import { sizeOf } from "./drawing.js";
import { byId } from "./elements.js";

export class Filters {
  constructor(form, boxes, onChange) {
    this.form = form;
    this.boxes = boxes;
    this.onChange = onChange;
    this.controls = [...form.elements].filter((control) => control.name);
    form.addEventListener("submit", (event) => event.preventDefault());
    for (const control of this.controls) control.addEventListener("input", () => this.followControl(control));
    document.addEventListener("click", (event) => this.followLink(event));
    addEventListener("popstate", () => location.hash !== this.hash && this.readAddress());
    addEventListener("pageshow", () => this.readAddress());
  }

  followControl(control) {
    if (!control.validity.valid) return;
    history.replaceState(null, "", addressWith([[control.name, control.value]]));
    this.apply();
    const isInGallery = this.form.contains(control) && byId("gallery").getBoundingClientRect().top < 0;
    if (isInGallery) byId("gallery").scrollIntoView();
  }

  /** A link changes the filters that it names, and leaves the others. */
  followLink(event) {
    const link = event.target.closest("a[href^='#']");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    history.pushState(null, "", addressWith(new URLSearchParams(link.hash.slice(1))));
    this.readAddress();
    byId("gallery").scrollIntoView();
  }

  readAddress() {
    const wanted = new URLSearchParams(location.hash.slice(1));
    for (const control of this.controls) {
      control.value = wanted.get(control.name) ?? control.defaultValue ?? "";
      if (control.selectedIndex < 0) control.value = "";
    }
    this.apply();
  }

  apply() {
    this.hash = location.hash;
    this.chosen = Object.fromEntries(new FormData(this.form));
    this.chosen.name = this.chosen.name.trim().normalize().toLowerCase().replaceAll("\\", "/");
    this.onChange(this.chosen);
  }

  /** An evaluation's problems are kinds of box. An audit's are about a whole image. */
  wants(box) {
    const { chosen } = this;
    const classes = [box.class.id, box.label?.class.id];
    if (chosen.class && chosen.class !== "none" && !classes.includes(Number(chosen.class))) return false;
    if (chosen.predicted && (box.kind.isLabel || box.class.id !== Number(chosen.predicted))) return false;
    if (!chosen.problem || !this.boxes.areScored) return true;
    return chosen.problem === "any" ? box.kind.isMistake : box.kind.tags.includes(chosen.problem);
  }

  wantedOf(image) {
    return this.boxes.of(image).filter((box) => this.wants(box));
  }

  passes(image) {
    const { chosen } = this;
    if (chosen.split && image.split !== chosen.split) return false;
    if (chosen.name && !image.path.normalize().toLowerCase().includes(chosen.name)) return false;
    if (chosen.class === "none" && this.boxes.of(image).some((box) => box.kind.isLabel)) return false;
    if (chosen.problem && !this.boxes.areScored) {
      if (!image.notes?.some(([, tag]) => [tag, "any"].includes(chosen.problem))) return false;
    }
    const needsBox = (chosen.class && chosen.class !== "none") || chosen.predicted;
    return !(needsBox || (chosen.problem && this.boxes.areScored)) || this.wantedOf(image).length > 0;
  }

  /** An item is an image, or one of its boxes. */
  sorted(items) {
    const { order } = this.chosen;
    if (order === "name") {
      const collator = new Intl.Collator("en", { numeric: true });
      return items.sort((one, other) => collator.compare(one.image.path, other.image.path));
    }
    if (!order && !this.boxes.areScored) return items;
    for (const item of items) item.rank = this.rank(item);
    return items.sort((one, other) => one.rank - other.rank);
  }

  rank({ image, box }) {
    const boxes = box ? [box] : this.wantedOf(image);
    const [across, down] = image.input ?? sizeOf(image);
    const areas = boxes.map((each) => each.width * each.height * across * down);
    switch (this.chosen.order) {
      case "smallest":
        return areas.reduce((least, area) => Math.min(least, area), Number.MAX_VALUE);
      case "largest":
        return -areas.reduce((most, area) => Math.max(most, area), 0);
      case "most":
        return box ? -image.count : -boxes.length;
      default: // the most mistakes, or the surest
        return -boxes.filter((each) => each.kind.isMistake).length - (box?.kind.isMistake ? box.score : 0);
    }
  }
}

function addressWith(changes) {
  const values = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of changes) {
    if (value) values.set(name, value);
    else values.delete(name);
  }
  return `#${values}`;
}
