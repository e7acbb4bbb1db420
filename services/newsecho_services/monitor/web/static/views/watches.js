// The subjects that users watch.

import { periodOf, viewLink } from "../address.js";
import { el } from "../dom.js";
import { count, number, when } from "../format.js";
import { sparkline } from "../parts/charts.js";
import { empty, heading } from "../parts/controls.js";
import { authors, estimateNote, note, table } from "../parts/figures.js";
import { subjectOf } from "./watch.js";

export const title = "Watches";

export const load = (get, place) => get("watches", periodOf(place));

export const exports = ({ watches }, place) =>
  watches.length ? [["These watches", "watches.csv", periodOf(place)]] : [];

const named = (watch) => [
  el("a", { class: "title", href: viewLink({ view: "watch", watch: watch.id }), dir: "auto" }, watch.name),
  subjectOf(watch),
];

export function draw({ watches, period }, _place, status) {
  const columns = [
    { label: "Watch", kind: "name", cell: named },
    { label: "Posts", cell: (watch) => number(watch.posts) },
    { label: "Authors", cell: authors },
    status.dated && !period.chosen && { label: "Last hour", cell: (watch) => number(watch.posts_last_hour) },
    status.dated && { label: "Trend", kind: "trend", cell: (watch) => sparkline(watch.sparkline) },
    status.dated && {
      label: "Latest post",
      kind: "remark",
      cell: (watch) => (watch.last_post_at ? when(watch.last_post_at) : "–"),
    },
  ];
  return el(
    "section",
    { id: "watches", class: "card" },
    el(
      "div",
      { class: "bar" },
      heading("h1", "title", title),
      el("a", { class: "button primary", href: viewLink({ view: "edit-watch" }) }, "Add a watch"),
    ),
    note("Posts on a subject that you name, whether or not there is an article about it."),
    watches.length
      ? table(count(watches.length, "watch", "watches"), columns, watches, (watch) => ({ key: watch.id }))
      : empty("Nothing is watched yet. Add a person, a place or an event, and it starts with the posts still held."),
    estimateNote(watches),
  );
}
