// A grid of any number of tiles, of which only those near the window exist.

const GAP = 12; // as in style.css
const ROWS = 4; // that are made and dropped together

export class Grid {
  /** `makeTile` takes an item's position and the width of a tile. */
  constructor(element, makeTile) {
    this.element = element;
    this.makeTile = makeTile;
    this.watcher = new IntersectionObserver((entries) => this.follow(entries), { rootMargin: "700px" });
    new ResizeObserver(() => this.resize()).observe(element);
    addEventListener("scroll", () => this.rememberPlace());
  }

  resize() {
    if (this.count === undefined || this.element.clientWidth === this.width) return;
    const { place } = this;
    this.show(this.count, this.least);
    if (!place) return;
    // The rows above must have their true height before the window moves.
    for (let index = place.index - 2 * this.columns * ROWS; index < place.index; index += this.columns * ROWS) {
      this.tileAt(index);
    }
    scrollBy(0, this.tileAt(place.index).getBoundingClientRect().top - place.top);
    this.place = place;
    this.placedAt = scrollY;
  }

  /** Notes the first tile in the window, once the grid's top has left that. */
  rememberPlace() {
    if (this.element.clientWidth !== this.width || scrollY === this.placedAt) return;
    this.place = null;
    if (this.element.getBoundingClientRect().top > 0) return;
    for (const tile of this.element.querySelectorAll(".tile")) {
      const { top } = tile.getBoundingClientRect();
      if (top < 0) continue;
      const block = tile.parentElement;
      this.place = { index: Number(block.dataset.start) + [...block.children].indexOf(tile), top };
      return;
    }
  }

  /** Lays out so many tiles, each at least `least` pixels wide. */
  show(count, least) {
    this.place = null;
    this.count = count;
    this.least = least;
    this.width = this.element.clientWidth;
    this.columns = Math.max(Math.floor((this.width + GAP) / (least + GAP)), 1);
    this.tileWidth = (this.width + GAP) / this.columns - GAP;
    this.watcher.disconnect();
    const blocks = document.createDocumentFragment();
    for (let start = 0; start < count; start += this.columns * ROWS) {
      const block = blocks.appendChild(document.createElement("div"));
      const rows = Math.min(Math.ceil((count - start) / this.columns), ROWS);
      block.className = "rows";
      block.dataset.start = start;
      block.style.gridTemplateColumns = `repeat(${this.columns}, minmax(0, 1fr))`;
      block.style.height = `${rows * (0.75 * this.tileWidth + 70)}px`;
      this.watcher.observe(block);
    }
    this.element.replaceChildren(blocks);
    if (count) this.fill(this.element.firstChild); // so that Tab finds a tile wherever the window is
  }

  follow(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) {
        this.fill(target);
      } else if (target.firstChild && target.previousSibling && !target.contains(document.activeElement)) {
        target.style.height = `${target.offsetHeight}px`;
        target.replaceChildren();
      }
    }
    this.rememberPlace();
  }

  fill(block) {
    if (block.firstChild) return;
    const start = Number(block.dataset.start);
    for (let index = start; index < Math.min(start + this.columns * ROWS, this.count); index++) {
      block.append(this.makeTile(index, this.tileWidth));
    }
    block.style.height = "";
  }

  tileAt(index) {
    const each = this.columns * ROWS;
    const block = this.element.children[Math.floor(index / each)];
    if (block) this.fill(block);
    return block?.children[index % each];
  }

  focus(index) {
    this.tileAt(index)?.querySelector("button").focus();
  }
}
