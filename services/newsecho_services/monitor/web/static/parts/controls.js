// The controls that views share. Those that change the view do so through the address.

import { currentPlace, go, link } from "../address.js";
import { el } from "../dom.js";
import { number } from "../format.js";

// A heading that can be given the focus.
export const heading = (tag, id, ...children) => el(tag, { id, tabindex: -1 }, children);

// Links, of which one is current. `choices` has a label for each value.
export const tabs = (label, choices, current, linkTo) =>
  el(
    "div",
    { class: "tabs", key: label, role: "group", "aria-label": label },
    Object.entries(choices).map(
      ([value, text]) => text && el("a", { key: value, href: linkTo(value), "aria-current": value === current }, text),
    ),
  );

export const select = (label, choices, value, choose) =>
  el(
    "select",
    { key: label, "aria-label": label, value, onchange: ({ target }) => choose(target.value) },
    choices.map(([one, text]) => el("option", { key: one, value: one }, text)),
  );

// One search is one step of the history, however many keys it took.
export function searchBox(label, search) {
  const oninput = ({ target }) =>
    go(link({ search: target.value, offset: null }), { replace: Boolean(currentPlace().search && target.value) });
  return el("input", {
    id: "search",
    type: "search",
    placeholder: label,
    "aria-label": label,
    maxlength: 200,
    value: search,
    oninput,
  });
}

// Something that narrows the view, as a link that takes it away.
export const filter = (label, href) =>
  el(
    "a",
    { class: "filter", key: label, href, "aria-label": `Remove the filter: ${label}` },
    el("bdi", {}, label),
    " ×",
  );

// The way through a long list. `name` is the offset's name in the address, and `land` the id of the list's heading.
export function pager(place, { name = "offset", size, shown, next, total, land = "title", also = {} }) {
  const offset = Number(place[name]) || 0;
  if (!offset && next === null) return null;
  const step = (label, to) =>
    el("a", { key: label, class: "button", href: link({ ...also, [name]: to }), "data-land": land }, label);
  const range = shown
    ? `${number(offset + 1)}–${number(offset + shown)}${total ? ` of ${number(total)}` : ""}`
    : "No more";
  return el(
    "div",
    { class: "pager" },
    el("span", { class: "quiet" }, range),
    offset > 0 && step("Previous", Math.max(offset - size, 0)),
    next !== null && step("Next", next),
  );
}

// `submit` is given the fields' values by name.
export function form(submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)), event.target);
  };
  return el("form", { onsubmit }, children);
}

export const failed = (what, { error }) =>
  error && el("p", { key: what, class: "failure", role: "alert" }, `${what} ${error.message}`);

export const empty = (...children) => el("p", { class: "empty" }, children);
