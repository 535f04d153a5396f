// The parts of an evaluation's summary that follow the threshold, and the sorting of its table.
import { byId, element, number } from "./elements.js";

const FEW_CLASSES = 12; // which keep their order in the matrix
const MOST_CLASSES = 40;

export class Summary {
  constructor(data, boxes) {
    this.data = data;
    this.boxes = boxes;
    const [slider, field] = [byId("slider"), byId("threshold")];
    slider.addEventListener("input", () => {
      field.value = slider.value;
      field.dispatchEvent(new Event("input"));
    });
    for (const heading of byId("classes").querySelectorAll("th:has(button)")) {
      heading.addEventListener("click", () => sortBy(heading));
    }
  }

  show(threshold) {
    const { tags, classes } = this.count();
    byId("slider").value = threshold;
    for (const place of document.querySelectorAll(".threshold")) place.textContent = threshold.toFixed(3);
    for (const link of document.querySelectorAll("[data-tag]")) link.textContent = number(tags[link.dataset.tag] ?? 0);
    const byClassId = new Map(classes.map((counts) => [counts.class.id, counts]));
    for (const place of document.querySelectorAll("[data-class]")) {
      showRates(place, byClassId.get(Number(place.dataset.class)) ?? {});
    }
    showMatrix(classes);
  }

  /** Counts the boxes with each tag, and those of each class. */
  count() {
    const tags = {};
    const classes = new Map();
    for (const each of this.data.classes) {
      const counts = { labels: 0, predictions: 0, right: 0, missed: 0, background: 0, confusions: 0 };
      classes.set(each, { class: each, takenFor: new Map(), ...counts });
    }
    for (const image of this.data.images) {
      for (const box of this.boxes.of(image)) {
        const { key, isLabel } = box.kind;
        const own = classes.get(box.class);
        for (const tag of box.kind.tags) tags[tag] = (tags[tag] ?? 0) + 1;
        if (key === "label" || key === "missed") own.labels++;
        if (!isLabel) own.predictions++;
        if (key === "right" || key === "missed") own[key]++;
        if (box.kind.tags.includes("background")) own.background++;
        if (key === "class") {
          const meant = classes.get(box.label.class);
          meant.takenFor.set(own, (meant.takenFor.get(own) ?? 0) + 1);
          meant.confusions++;
          own.confusions++;
        }
      }
    }
    return { tags, classes: [...classes.values()] };
  }
}

/** `place` is a class's row of the table, or the dot on its curve. */
function showRates(place, { right, predictions, labels }) {
  const [precision, recall] = [right / predictions, right / labels];
  if (place.tagName === "TR") {
    place.querySelector(".precision").textContent = predictions ? precision.toFixed(3) : "-";
    place.querySelector(".recall").textContent = labels ? recall.toFixed(3) : "-";
  } else {
    place.setAttribute("visibility", predictions ? "visible" : "hidden");
    place.setAttribute("cx", 100 * (recall || 0));
    place.setAttribute("cy", 100 - 100 * (precision || 0));
  }
}

function showMatrix(all) {
  if (all.length > FEW_CLASSES) all.sort((one, other) => other.confusions - one.confusions);
  const classes = all.slice(0, MOST_CLASSES);
  const headings = [...classes.map((counts) => counts.class.name), "missed"];
  const rows = [element("tr", "", element("th", ""), ...headings.map((name) => heading(name, "col")))];
  for (const meant of classes) {
    const cells = classes.map((taken) =>
      taken === meant
        ? cell(meant.right, meant.labels, "right", meant)
        : cell(meant.takenFor.get(taken), meant.labels, "wrong class", meant, taken),
    );
    const missed = cell(meant.missed, meant.labels, "missed", meant);
    rows.push(element("tr", "", heading(meant.class.name, "row"), ...cells, missed));
  }
  const lastCells = classes.map((taken) => cell(taken.background, taken.predictions, "background", taken));
  rows.push(element("tr", "", heading("background", "row"), ...lastCells, element("td", "")));
  byId("matrix").replaceChildren(...rows);
  byId("matrix").classList.toggle("many", classes.length > 5);
  byId("some-classes").textContent =
    all.length > classes.length ? `These are the ${MOST_CLASSES} most confused of ${number(all.length)} classes.` : "";
}

function heading(name, scope) {
  const made = element("th", "", element("span", "", name));
  made.scope = scope;
  made.title = name;
  return made;
}

function cell(count, whole, problem, meant, taken) {
  if (!count) return element("td", "");
  const link = element("a", "", number(count));
  link.href = `#${new URLSearchParams({ problem, class: meant.class.id, predicted: taken?.class.id ?? "" })}`;
  link.title = taken ? `${meant.class.name} taken for ${taken.class.name}` : `${meant.class.name}: ${problem}`;
  const made = element("td", problem === "right" ? "right" : "wrong", link);
  made.style.setProperty("--share", `${10 + 50 * Math.sqrt(Math.min(count / whole, 1))}%`);
  return made;
}

/** Sorts a table by one column: upwards, or downwards if it is sorted upwards already. */
function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const textOf = (row) => row.cells[heading.cellIndex].textContent.trim();
  const numberOf = (row) => Number.parseFloat(textOf(row).replaceAll(",", "")) || 0;
  const collator = new Intl.Collator("en", { numeric: true });
  const compare = heading.cellIndex
    ? (one, other) => numberOf(one) - numberOf(other)
    : (one, other) => collator.compare(textOf(one), textOf(other));
  body.append(...[...body.rows].sort((one, other) => sign * compare(one, other)));
}
