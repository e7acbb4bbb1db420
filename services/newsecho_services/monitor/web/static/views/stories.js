// The list of stories, beside the one that is open.

import { go, link, periodOf } from "../address.js";
import { el } from "../dom.js";
import { count, headline, outletName } from "../format.js";
import { sparkline } from "../parts/charts.js";
import { empty, filter, heading, pager, searchBox, select, tabs } from "../parts/controls.js";
import { authors, badge, estimateNote, ownFields, talkSize } from "../parts/figures.js";
import { waitingFor } from "../parts/health.js";
import { CLOSED, drawStory, loadStory, storyExports } from "./story.js";

export const title = "Stories";

const PAGE = 40;
const FIELDS_SHOWN = 2;
// As in the style sheets: a phone shows no story until one is chosen.
const PHONE = matchMedia("(max-width: 54rem)");
const RECENT_ALERTS = { last: "6h", limit: 200 };
const SHOWN = { "": "All stories", ours: "Our stories", silent: "No reaction", missed: "Not covered" };

// The story on show until one is chosen. It stays while it is listed, even if another overtakes it.
let leading = {};

// What is spreading now says little about a longer period, and nothing about posts with no times.
const orderOf = (place, status) =>
  place.order ?? (status.dated && !(place.last || place.from || place.to) ? "now" : "total");

const choiceOf = (place) => ({ ...periodOf(place), search: place.search, show: place.show, outlet: place.outlet });

export async function load(get, place, status) {
  const query = { ...choiceOf(place), order: orderOf(place, status), limit: PAGE, offset: place.offset };
  const listing = get("stories", query);
  const opening = async () => {
    const id = place.story ?? (PHONE.matches ? null : leaderOf((await listing).stories, JSON.stringify(query)));
    return id && loadStory(get, { ...place, story: id });
  };
  const [list, recent, open] = await Promise.all([
    listing,
    status.alerts > 0 && get("alerts", RECENT_ALERTS),
    opening(),
  ]);
  return { period: list.period, list, alerts: recent.alerts ?? [], open };
}

function leaderOf(stories, query) {
  if (query !== leading.query || !stories.some((story) => story.id === leading.id))
    leading = { query, id: stories[0]?.id };
  return leading.id;
}

export const exports = ({ open }, place, status) => [
  ...(open?.story ? storyExports(open) : []),
  ["Listed stories", "stories.csv", { ...choiceOf(place), order: orderOf(place, status) }],
  ["Posts of the listed stories", "posts.csv", choiceOf(place)],
];

export function draw({ list, alerts, open }, place, status) {
  const row = (story) =>
    drawRow(
      story,
      story.id === open?.place.story,
      alerts.find((alert) => alert.story_id === story.id),
    );
  return el(
    "div",
    { id: "desk", class: place.story ? "opened" : null },
    el(
      "section",
      { id: "list", "aria-labelledby": "title", "data-scrolls": true },
      el("div", { class: "unseen" }, heading("h1", "title", title)),
      drawChoices(place, status),
      el("ol", { id: "stories" }, list.stories.map(row)),
      !list.total && empty(whyEmpty(place, list.period, status)),
      estimateNote(list.stories),
      pager(place, { size: PAGE, shown: list.stories.length, next: list.next, total: list.total }),
    ),
    open &&
      el(
        "section",
        { id: "pane", "aria-label": "Story" },
        el("a", { class: "back", href: link(CLOSED) }, "← All stories"),
        drawStory(open, status),
      ),
  );
}

function drawChoices(place, status) {
  const orders = { now: status.dated && "Spreading now", total: "Most posts" };
  return el(
    "div",
    { class: "bar" },
    searchBox("Search stories", place.search),
    status.ours.length > 0 &&
      select("Which stories", Object.entries(SHOWN), place.show ?? "", (show) => go(link({ show, offset: null }))),
    tabs("Order of stories", orders, orderOf(place, status), (order) => link({ order, offset: null })),
    place.outlet && filter(`Carried by ${place.outlet}`, link({ outlet: null, offset: null })),
  );
}

const size = (one) => [count(one.posts, "post"), ", ", authors(one), one.authors === 1 ? " author" : " authors"];

const drawRow = (story, isOpen, alert) =>
  el(
    "li",
    { key: story.id },
    el(
      "a",
      {
        id: `row-${story.id}`,
        href: link({ ...CLOSED, story: story.id }),
        "aria-current": isOpen,
        "data-land": "story-title",
      },
      el("span", { class: "title", dir: "auto" }, headline(story.title)),
      sparkline(story.sparkline),
      el(
        "span",
        { class: "byline" },
        alert && badge(alert.rule, "alert"),
        story.ours && badge("ours"),
        (story.posts > 0 || !story.topic) && el("span", {}, size(story)),
        story.topic && el("span", {}, `Talk came first: ${talkSize(story.topic)}`),
        el("bdi", {}, story.outlets.length > 1 ? count(story.outlets.length, "outlet") : outletName(story.outlets[0])),
        ownFields(story.extra).slice(0, FIELDS_SHOWN),
      ),
    ),
  );

function whyEmpty(place, period, status) {
  if (place.search) return "No story has those words.";
  if (place.show || place.outlet) return "No story is of that kind.";
  if (period.chosen) return "No story had posts in this period.";
  return `No match yet, in ${count(status.posts_seen, "post")} and ${count(status.articles, "article")}. ${waitingFor(status)}`;
}
