// How our stories did, and what we missed.

import { periodOf, viewLink } from "../address.js";
import { el } from "../dom.js";
import { count, duration, headline, number, outletName, percent, when } from "../format.js";
import { sparkline } from "../parts/charts.js";
import { empty, heading } from "../parts/controls.js";
import { authors, badge, change, estimateNote, figures, note, ownFields, table } from "../parts/figures.js";
import { oursEditor } from "../parts/our_outlets.js";

export const title = "Ours";

const SHOWN = 8;
const LISTS = {
  ours: { name: "Our stories", none: "We had no story in this period." },
  missed: { name: "Big stories that we have not covered", none: "We covered every story that had posts." },
  silent: { name: "Our stories with no reaction", none: "Each of our stories had posts." },
};

const choiceOf = (place, show) => ({ ...periodOf(place), show, order: "total" });

export async function load(get, place) {
  const [settings, overview] = await Promise.all([get("settings"), get("overview", periodOf(place))]);
  const lists =
    overview.ours &&
    (await Promise.all(Object.keys(LISTS).map((show) => get("stories", { ...choiceOf(place, show), limit: SHOWN }))));
  return { period: overview.period, settings, overview, lists };
}

export const exports = ({ lists }, place) => [
  ...(lists ? Object.entries(LISTS).map(([show, { name }]) => [name, "stories.csv", choiceOf(place, show)]) : []),
  ["All outlets", "outlets.csv", periodOf(place)],
];

export const draw = ({ settings, overview, lists }) => [
  el(
    "section",
    { class: "card" },
    el(
      "div",
      { class: "lead" },
      heading("h1", "title", lists ? "How we did" : "Which outlet is yours?"),
      oursEditor(settings),
    ),
    lists
      ? drawFigures(overview)
      : note("Name it to see how your stories did, which big stories you have not covered, and who published first."),
  ),
  lists && Object.keys(LISTS).map((show, place) => drawList(show, lists[place])),
];

const drawFigures = ({ ours, before }) => [
  figures(
    [number(ours.posts), "posts on our articles", before && change(ours.change, ours.posts_before, ours.posts)],
    [number(ours.by_link), "of them link to us"],
    [number(ours.shared), "more on shared stories"],
    [percent(ours.share), "share of all outlets"],
    [ours.rank ? `No. ${number(ours.rank)}` : "–", "among outlets"],
    [number(ours.first), "published first"],
  ),
  !ours.outlets.length && note("No article so far is from an outlet of that name."),
];

function drawList(show, { stories, total }) {
  const choice = { show, order: "total" };
  const name = (story) => [
    el("a", { href: viewLink({ ...choice, story: story.id }), dir: "auto" }, headline(story.title)),
    el(
      "span",
      { class: "byline" },
      (story.ours ?? story).published && el("span", {}, when((story.ours ?? story).published)),
      ownFields(story.extra),
    ),
  ];
  const columns = [
    { label: "Story", kind: "name", cell: name },
    show !== "silent" && { label: "Trend", kind: "trend", cell: (story) => sparkline(story.sparkline) },
    show !== "silent" && { label: "Posts", cell: (story) => el("strong", {}, number(story.posts)) },
    show === "ours" && {
      label: "On ours",
      hint: "Posts credited to our articles",
      cell: (story) => number(story.ours.posts),
    },
    show === "ours" && { label: "Links to us", cell: (story) => number(story.ours.by_link) },
    show === "missed" && { label: "Authors", cell: authors },
    show === "missed" && { label: "Outlets", cell: (story) => number(story.outlets.length) },
    { label: "Published first", kind: "remark", cell: whoWasFirst },
  ];
  return el(
    "section",
    { id: show, class: "card" },
    el(
      "div",
      { class: "lead" },
      el("h2", {}, LISTS[show].name),
      total > stories.length && el("a", { href: viewLink(choice) }, `All ${count(total, "story", "stories")}`),
    ),
    total ? table(LISTS[show].name, columns, stories, (story) => ({ key: story.id })) : empty(LISTS[show].none),
    show === "missed" && estimateNote(stories),
  );
}

function whoWasFirst({ outlets, first_outlet, ours }) {
  if (outlets.length < 2)
    return el("span", { class: "quiet" }, "Only ", ours ? "us" : el("bdi", {}, outletName(outlets[0])));
  if (ours?.first) return badge("We did", "first");
  if (!first_outlet) return el("span", { class: "quiet" }, "A tie, or not known");
  return [
    el("bdi", {}, first_outlet),
    ours?.behind_seconds > 0 && el("span", { class: "byline" }, `${duration(ours.behind_seconds)} before us`),
  ];
}
