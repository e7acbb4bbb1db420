// The period, the exports of the view, and the report.

import { periodOf } from "../address.js";
import { download } from "../api.js";
import { el } from "../dom.js";
import { count } from "../format.js";
import { failed } from "../parts/controls.js";
import { Action } from "../updates.js";
import { periodPicker } from "./period.js";

const exporting = new Action();
const reporting = new Action();

export function toolbar({ view, place, data }, status) {
  if (view.timeless) return null;
  const report = () =>
    reporting.run(() =>
      download("report", { ...periodOf(place), timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
    );
  return el(
    "div",
    { class: "toolbar" },
    status.dated && periodPicker(place, data?.period, status),
    el(
      "div",
      { class: "actions" },
      exportMenu(data ? view.exports(data, place, status) : [], status),
      el(
        "button",
        { class: "primary", title: "This period as one file, to send or print", onclick: report },
        reporting.busy ? "Preparing…" : "Report",
      ),
    ),
    failed("The export failed.", exporting),
    failed("The report failed.", reporting),
  );
}

// Each of `exports` is a label, a path and a query.
function exportMenu(exports, status) {
  if (!exports.length && !status.marks) return null;
  const close = (menu) => {
    menu.open = false;
    menu.firstChild.focus();
  };
  const item = ([label, path, query]) => {
    const onclick = ({ target }) => {
      close(target.closest("details"));
      exporting.run(() => download(path, query));
    };
    return el(
      "button",
      { key: label, onclick },
      label,
      el("span", { class: "quiet" }, path.endsWith(".csv") ? " CSV" : " zip"),
    );
  };
  return el(
    "details",
    { id: "export", onkeydown: (event) => event.key === "Escape" && close(event.currentTarget) },
    el("summary", { class: "button" }, exporting.busy ? "Exporting…" : "Export"),
    el(
      "div",
      { class: "menu" },
      exports.map(item),
      status.marks > 0 && item([count(status.marks, "mark"), "marks.zip", {}]),
    ),
  );
}

for (const kind of ["pointerdown", "focusin"]) {
  addEventListener(kind, ({ target }) => {
    const menu = document.getElementById("export");
    if (menu?.open && !menu.contains(target)) menu.open = false;
  });
}
