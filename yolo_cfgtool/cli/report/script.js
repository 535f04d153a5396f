const filters = document.querySelector("#filters");
const dialog = document.querySelector("dialog");
const cards = [...document.querySelectorAll(".cards .card")];

function applyFilters() {
  const chosen = [...filters.querySelectorAll("select")].filter((select) => select.value);
  const passes = (item) =>
    chosen.every(({ name, value }) => !(name in item.dataset) || item.dataset[name].split(" ").includes(value));
  for (const item of [...cards, ...document.querySelectorAll(".class-row")]) {
    item.hidden = !passes(item);
  }
  const chosenClass = filters.elements.classes.value;
  for (const boxes of document.querySelectorAll(".cards .boxes")) {
    boxes.classList.toggle("faded", chosenClass !== "" && boxes.dataset.class !== chosenClass);
  }
  filters.querySelector("output").value = `${cards.filter((card) => !card.hidden).length} of ${cards.length} shown`;
}

function enlarge(card) {
  dialog.querySelector("div").replaceChildren(card.cloneNode(true));
  dialog.showModal();
}

for (const card of cards) {
  card.addEventListener("click", () => enlarge(card));
  card.addEventListener("keydown", (event) => {
    if (event.key === "Enter") {
      event.preventDefault(); // or it would press the dialog's button too
      enlarge(card);
    }
  });
}
dialog.addEventListener("click", () => dialog.close());
filters.addEventListener("change", applyFilters);
applyFilters();
