// The name, the links to the views, and whether posts and news are coming in.

import { viewLink } from "../address.js";
import { el } from "../dom.js";
import { when } from "../format.js";
import { overall } from "../parts/health.js";

export function header({ status, outage, shown }, unseen) {
  const here = shown?.view.under ?? shown?.place.view ?? "";
  const tab = (view, ...label) =>
    el("a", { href: viewLink({ view }), "aria-current": view === here ? "page" : null }, label);
  const compared = shown?.place.compare.length;
  return el(
    "header",
    {},
    el("a", { class: "brand", href: "#" }, el("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "newsecho"),
    el(
      "nav",
      { "aria-label": "Views" },
      tab("", "Stories"),
      tab("topics", "Topics"),
      tab("watches", "Watches"),
      tab("outlets", "Outlets"),
      tab("ours", "Ours"),
      tab("compare", "Compare", compared > 0 && el("span", { class: "tally" }, compared)),
      tab(
        "alerts",
        "Alerts",
        unseen > 0 && el("span", { class: "tally new" }, unseen, el("span", { class: "unseen" }, " new")),
      ),
      tab("try", el("span", {}, "Try", el("span", { class: "wide" }, " a text"))),
    ),
    (status || outage) && health(status, outage),
  );
}

function health(status, outage) {
  const [label, tone] = outage ? ["Not answering", "bad"] : overall(status);
  return el(
    "a",
    { id: "status", href: viewLink({ view: "sources" }), title: "Show the sources" },
    el("span", { class: `light ${tone}` }, label),
    status?.dated && el("span", { class: "quiet wide" }, when(status.now)),
  );
}
