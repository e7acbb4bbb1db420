// Building elements. Strings always become text nodes, so nothing that others wrote is ever read as HTML.

export const byId = (id) => document.getElementById(id);

const filled = (node, attributes, children) => {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null && value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter((child) => child || child === 0));
  return node;
};

export const el = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A link to an address that a feed gave. Any but http and https stays text.
export const outLink = (url, ...children) =>
  /^https?:\/\//i.test(url ?? "")
    ? el("a", { href: url, target: "_blank", rel: "noopener noreferrer", dir: "auto" }, ...children)
    : el("span", { dir: "auto" }, ...children);

const drawn = new WeakMap();

// Makes `parent` show `items`. An item that has not changed keeps its element, and so its focus and selection.
export function show(parent, items, draw) {
  const before = drawn.get(parent) ?? new Map();
  const after = new Map(items.map((item) => [JSON.stringify(item), item]));
  for (const [key, item] of after) after.set(key, before.get(key) ?? draw(item));
  for (const [key, node] of before) if (!after.has(key)) node.remove();
  [...after.values()].forEach((node, place) => {
    if (parent.children[place] !== node) parent.insertBefore(node, parent.children[place] ?? null);
  });
  drawn.set(parent, after);
}

export function press(tabs, order) {
  for (const tab of tabs.children) tab.setAttribute("aria-pressed", tab.dataset.order === order);
}

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const when = (time) =>
  new Date(time).toLocaleString([], { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

export function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 86400 ? `${+(seconds / 3600).toFixed(1)} h` : count(Math.round(seconds / 86400), "day");
}
