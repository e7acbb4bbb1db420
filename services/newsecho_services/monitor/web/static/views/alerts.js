// The stories, topics and watches that met a rule, latest first.

import { periodOf, viewLink } from "../address.js";
import { el } from "../dom.js";
import { count, duration, headline, number, when } from "../format.js";
import { empty, heading, pager, tabs } from "../parts/controls.js";
import { badge } from "../parts/figures.js";

export const title = "Alerts";

const PAGE = 50;

export const load = (get, place) => get("alerts", { ...periodOf(place), limit: PAGE, offset: place.offset });

export const exports = (_, place) => [["These alerts", "alerts.csv", periodOf(place)]];

// The way between the alerts and their rules.
export const alertTabs = (current) =>
  el(
    "div",
    { class: "sections" },
    tabs("Alerts or rules", { alerts: "Raised", rules: "Rules" }, current, (view) => viewLink({ view })),
  );

export const draw = ({ period, alerts, total, next }, place) =>
  el(
    "section",
    { class: "card" },
    heading("h1", "title", title),
    alertTabs("alerts"),
    el("ol", { id: "alerts", class: "entries" }, alerts.map(drawAlert)),
    !total && empty(period.chosen ? "No rule was met in this period." : "No rule has been met yet."),
    pager(place, { size: PAGE, shown: alerts.length, next, total }),
  );

function subjectOf({ topic_id: topic, watch_id: watch, story_id: story }) {
  return topic ? { view: "topics", topic } : watch ? { view: "watch", watch } : { story };
}

export function drawAlert(alert) {
  const span = duration((Date.parse(alert.span_end) - Date.parse(alert.span_start)) / 1000);
  const usually = alert.baseline === null ? "" : ` (usually ${number(alert.baseline)})`;
  return el(
    "li",
    { key: alert.id },
    el("div", { class: "byline" }, alert.rule && badge(alert.rule, "alert"), el("span", {}, when(alert.at))),
    el(
      "div",
      {},
      el("a", { class: "title", href: viewLink(subjectOf(alert)), dir: "auto" }, headline(alert.title)),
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
