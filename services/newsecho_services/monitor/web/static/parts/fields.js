// The fields of a form that keeps what is typed in a draft, so that no redrawing loses it.

import { el } from "../dom.js";
import { Action, redraw, state } from "../updates.js";
import { failed } from "./controls.js";

// A comma within a number is part of it.
export const listOf = (text) =>
  text
    .split(/,(?!\d)/)
    .map((item) => item.trim())
    .filter(Boolean);

// `values` has the text of each field, by name. `changed` is called after each edit.
export class Draft {
  saving = new Action();
  removing = new Action();

  constructor(values, changed = () => {}) {
    Object.assign(this, { values, changed, address: location.hash, key: JSON.stringify([location.hash, values]) });
  }

  get isOnShow() {
    return state.shown?.data === this && this.address === location.hash;
  }

  // Whoever comes back to a form finds what they typed, unless what it started from has changed since.
  orEarlier(earlier) {
    return earlier?.key === this.key ? earlier : this;
  }

  set(name, value) {
    this.values = { ...this.values, [name]: value };
    this.saving.error = null;
    this.changed(this);
    redraw();
  }

  input(name, label, hint, attributes = {}) {
    const own = { autocomplete: "off", dir: "auto", ...attributes };
    return this.#field(name, label, hint, "input", own);
  }

  // `choices` has a label for each value. A value from elsewhere, such as the API, is added to them.
  select(name, label, choices, labelOf, hint) {
    const all = new Set([...choices, this.values[name]]);
    const options = [...all].map((value) => el("option", { key: value, value }, labelOf(value)));
    return this.#field(name, label, hint, "select", {}, options);
  }

  // Each of `choices` is a value, a label and a hint.
  radios(name, legend, choices) {
    const radio = ([value, label, hint]) =>
      el(
        "label",
        { key: value, class: "option" },
        el("input", {
          type: "radio",
          name,
          checked: this.values[name] === value,
          onchange: () => this.set(name, value),
        }),
        el("span", {}, el("strong", {}, label), el("span", { class: "hint" }, hint)),
      );
    return el("fieldset", { key: name, class: "options" }, el("legend", {}, legend), choices.map(radio));
  }

  // The value is a list. Each of `choices` is an item and its label.
  checkboxes(name, legend, hint, choices) {
    const chosen = this.values[name];
    const box = ([value, label]) => {
      const onchange = ({ target }) =>
        this.set(name, target.checked ? [...chosen, value] : chosen.filter((one) => one !== value));
      const input = el("input", { type: "checkbox", checked: chosen.includes(value), onchange });
      return el("label", { key: value, class: "tick" }, input, el("bdi", {}, label));
    };
    return el("fieldset", { key: name }, el("legend", {}, legend), choices.map(box), el("p", { class: "hint" }, hint));
  }

  // A button that asks before it calls `remove`.
  removeButton(question, remove) {
    const ask = (isAsking) => () => {
      [this.isAsking, this.removing.error] = [isAsking, null];
      redraw();
      document.getElementById(isAsking ? "keep" : "remove").focus();
    };
    if (!this.isAsking) return el("button", { id: "remove", type: "button", onclick: ask(true) }, "Remove…");
    return el(
      "div",
      { class: "confirm", role: "group", "aria-label": question },
      el("p", {}, question),
      el("button", { type: "button", class: "danger", onclick: () => this.removing.run(remove) }, "Remove"),
      el("button", { id: "keep", type: "button", onclick: ask(false) }, "Keep"),
      failed("It was not removed.", this.removing),
    );
  }

  #field(name, label, hint, tag, attributes, children) {
    const id = `field-${name}`;
    const oninput = ({ target }) => this.set(name, target.value);
    const described = hint && `${id}-hint`;
    return el(
      "div",
      { key: name, class: "entry" },
      el("label", { for: id }, label),
      el(tag, { id, value: this.values[name], oninput, "aria-describedby": described, ...attributes }, children),
      hint && el("p", { id: described, class: "hint" }, hint),
    );
  }
}
