// A grid of any number of tiles, of which only those near the window exist.

const GAP = 12; // as in style.css
const ROWS = 4; // that are made and dropped together

export class Grid {
  /** `makeTile` takes an item's position and the width of a tile. */
  constructor(element, makeTile) {
    this.element = element;
    this.makeTile = makeTile;
    this.watcher = new IntersectionObserver((entries) => this.follow(entries), { rootMargin: "700px" });
    new ResizeObserver(() => {
      if (this.count !== undefined && element.clientWidth !== this.width) this.show(this.count, this.least);
    }).observe(element);
  }

  /** Lays out so many tiles, each at least `least` pixels wide. */
  show(count, least) {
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
  }

  fill(block) {
    if (block.firstChild) return;
    const start = Number(block.dataset.start);
    for (let index = start; index < Math.min(start + this.columns * ROWS, this.count); index++) {
      block.append(this.makeTile(index, this.tileWidth));
    }
    block.style.height = "";
  }

  focus(index) {
    const each = this.columns * ROWS;
    const block = this.element.children[Math.floor(index / each)];
    if (!block) return;
    this.fill(block);
    block.children[index % each].querySelector("button").focus();
  }
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function noteElement([severity, tag, text]) {
  return element("p", "note", element("span", `badge ${severity}`, tag), ` ${text}`);
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? noun : plural}`;
}
