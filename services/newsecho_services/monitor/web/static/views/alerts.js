// The stories and topics that met a rule, latest first.

import { periodOf, viewLink } from "../address.js";
import { el } from "../dom.js";
import { count, duration, headline, number, when } from "../format.js";
import { empty, heading, pager } from "../parts/controls.js";
import { badge } from "../parts/figures.js";

export const title = "Alerts";

const PAGE = 50;

export const load = (get, place) => get("alerts", { ...periodOf(place), limit: PAGE, offset: place.offset });

export const exports = (_, place) => [["These alerts", "alerts.csv", periodOf(place)]];

export const draw = ({ period, alerts, total, next }, place) =>
  el(
    "section",
    { class: "card" },
    heading("h1", "title", title),
    el("ol", { id: "alerts", class: "entries" }, alerts.map(drawAlert)),
    !total && empty(period.chosen ? "No story met a rule in this period." : "No story has met a rule yet."),
    pager(place, { size: PAGE, shown: alerts.length, next, total }),
  );

function drawAlert(alert) {
  const span = duration((Date.parse(alert.span_end) - Date.parse(alert.span_start)) / 1000);
  const subject = alert.topic_id ? { view: "topics", topic: alert.topic_id } : { story: alert.story_id };
  const usually = alert.baseline === null ? "" : ` (usually ${number(alert.baseline)})`;
  return el(
    "li",
    { key: alert.id },
    el("div", { class: "byline" }, badge(alert.rule, "alert"), el("span", {}, when(alert.at))),
    el(
      "div",
      {},
      el("a", { class: "title", href: viewLink(subject), dir: "auto" }, headline(alert.title)),
      el(
        "p",
        { class: "byline" },
        el("span", {}, `${count(alert.authors, "author")} in ${span}${usually}`),
        el("bdi", {}, alert.outlets.length > 2 ? count(alert.outlets.length, "outlet") : alert.outlets.join(", ")),
        alert.words.length > 0 && el("span", {}, "saying ", el("bdi", {}, alert.words.join(", "))),
      ),
    ),
  );
}
