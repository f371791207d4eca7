// Builds elements. Text always goes in as text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

const drawn = new WeakMap();

/** Fills `parent` with `make(data)`, unless it shows that data already. */
export function redraw(parent, data, make) {
  const key = JSON.stringify(data);
  if (drawn.get(parent) === key) return;
  drawn.set(parent, key);
  parent.replaceChildren(...[make(data)].flat());
}

/** Gives `parent` a child for each item. Children last, so that no click falls between two. */
export function keepChildren(parent, items, keyOf, make, update) {
  const keys = items.map(keyOf).map(String);
  const existing = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  if (keys.join() !== [...existing.keys()].join()) {
    parent.replaceChildren(...items.map((item, index) => existing.get(keys[index]) ?? make(item)));
  }
  items.forEach((item, index) => {
    parent.children[index].dataset.key = keys[index];
    update(parent.children[index], item);
  });
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** With at most `places` decimals, and a real minus sign. */
export function number(value, places = 1) {
  return value === null ? "?" : String(Number(value.toFixed(places))).replace("-", "−");
}
