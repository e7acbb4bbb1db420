// Describing elements, and bringing the document into line with a description.
// Strings always become text nodes, so nothing that others wrote is ever read as HTML.

const SVG = "http://www.w3.org/2000/svg";

const described = (children) =>
  children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (typeof child === "object" ? child : { tag: "#text", text: String(child), attributes: {} }));

// An element. Attributes named `on…` are handlers, `style` is an object, and `key` tells an item from its siblings.
// Children that are null, false or empty are left out.
export const el = (tag, attributes = {}, ...children) => ({ tag, attributes, children: described(children) });

const drawn = new WeakMap();

const identity = ({ tag, attributes }) => `${tag} ${attributes.key ?? attributes.id ?? attributes.class ?? ""}`;

// Makes `parent` show `children`. Elements are changed in place, so they keep their focus, selection and scrolling.
export function render(parent, ...children) {
  const spare = Map.groupBy(
    [...parent.childNodes].filter((node) => drawn.has(node)),
    (node) => identity(drawn.get(node)),
  );
  const nodes = described(children).map((child) =>
    updated(spare.get(identity(child))?.shift() ?? created(child, parent), child),
  );
  for (const node of [...spare.values()].flat()) node.remove();
  // Moving an element takes its focus away, so the others move round it.
  const held = nodes.findIndex((node) => node.contains(document.activeElement));
  nodes.forEach((node, place) => {
    if (place === held) while (parent.childNodes[place] !== node) parent.append(parent.childNodes[place]);
    else if (parent.childNodes[place] !== node) parent.insertBefore(node, parent.childNodes[place] ?? null);
  });
}

function created({ tag }, parent) {
  if (tag === "#text") return document.createTextNode("");
  return tag === "svg" || parent.namespaceURI === SVG
    ? document.createElementNS(SVG, tag)
    : document.createElement(tag);
}

function updated(node, description) {
  const before = drawn.get(node)?.attributes ?? {};
  drawn.set(node, description);
  if (description.tag === "#text") {
    if (node.data !== description.text) node.data = description.text;
    return node;
  }
  render(node, description.children);
  // Only what the description changes is set, which leaves alone what the user has typed or opened.
  for (const name of Object.keys({ ...before, ...description.attributes })) {
    if (name !== "key" && before[name] !== description.attributes[name]) set(node, name, description.attributes[name]);
  }
  return node;
}

function set(node, name, value) {
  // A handler that returned false would cancel the event.
  if (name.startsWith("on")) node[name] = value && ((event) => void value(event));
  else if (name === "style") for (const property in value) node.style.setProperty(property, value[property]);
  else if (name === "value" && node.matches("input, select, textarea")) node.value = value ?? "";
  else if (value === null || value === undefined || (value === false && !name.startsWith("aria-")))
    node.removeAttribute(name);
  else node.setAttribute(name, value);
}

// A link to an address that others gave. Any but http and https stays text.
export const outLink = (url, ...children) =>
  /^https?:\/\//i.test(url ?? "")
    ? el("a", { class: "out", href: url, target: "_blank", rel: "noopener noreferrer", dir: "auto" }, children)
    : el("span", { dir: "auto" }, children);
