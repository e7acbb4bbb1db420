// Saying which outlets are ours. The monitor keeps the choice, so it holds for every reader and for the report.

import { post } from "../api.js";
import { el } from "../dom.js";
import { Action, refresh } from "../updates.js";
import { failed, form } from "./controls.js";

const saving = new Action();

const save = (ours) =>
  saving.run(async () => {
    await post("settings", { ours });
    await refresh();
  });

const without = (names, name) => names.filter((one) => one !== name);

export const oursFailure = () => failed("The choice was not saved.", saving);

export function oursButton({ outlet, ours }, status) {
  // An outlet may be ours under another name, such as its site, which only the full list can take away.
  const disabled = ours && !status.ours.includes(outlet);
  const onclick = () => save(ours ? without(status.ours, outlet) : [...status.ours, outlet]);
  const title = disabled ? "Change this under Ours" : null;
  return el(
    "button",
    { class: "small toggle", "aria-pressed": ours, "aria-label": `Ours: ${outlet}`, disabled, title, onclick },
    "Ours",
  );
}

// The outlets that are ours, and a field to add one. `settings` is the API's answer.
export function oursEditor({ ours, outlets }) {
  const chip = (name) => {
    const onclick = () => {
      document.getElementById("our-outlet").focus();
      save(without(ours, name));
    };
    return el(
      "button",
      { key: name, class: "filter", type: "button", "aria-label": `Remove ${name}`, onclick },
      el("bdi", {}, name),
      " ×",
    );
  };
  const add = ({ outlet }, fields) => {
    save([...without(ours, outlet.trim()), outlet.trim()]);
    fields.reset();
  };
  return el(
    "div",
    { class: "our-outlets" },
    form(
      add,
      ours.map(chip),
      el(
        "span",
        { class: "adding" },
        el("input", {
          id: "our-outlet",
          name: "outlet",
          list: "known-outlets",
          required: true,
          autocomplete: "off",
          placeholder: "Outlet or site",
          "aria-label": "Our outlet",
        }),
        el("button", { class: ours.length ? null : "primary", key: "add" }, "Add"),
      ),
      el(
        "datalist",
        { id: "known-outlets" },
        outlets.filter((name) => name && !ours.includes(name)).map((name) => el("option", { key: name, value: name })),
      ),
    ),
    oursFailure(),
  );
}
