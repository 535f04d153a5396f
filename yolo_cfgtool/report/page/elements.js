// Small helpers for the document. Text only ever goes in as text.

export function byId(id) {
  return document.getElementById(id);
}

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Returns a name with a square of its colour before it. */
export function keyed(colour, text) {
  const key = element("span", "key", text);
  key.style.setProperty("--colour", colour);
  return key;
}

export function number(value) {
  return value.toLocaleString("en");
}

export function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}
