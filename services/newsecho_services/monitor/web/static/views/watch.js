// One watch: its figures, its posts or people, the stories that they were matched to, and its rules.

import { link, periodOf, viewLink } from "../address.js";
import { watchPath } from "../api.js";
import { el, outLink } from "../dom.js";
import { count, headline, number, personName, when } from "../format.js";
import { timeline } from "../parts/charts.js";
import { empty, filter, heading, pager, tabs } from "../parts/controls.js";
import { badge, estimateNote, expiredNote, meter, noPosts, note, peopleSay, reach, totals } from "../parts/figures.js";
import { failure } from "../updates.js";
import { drawPeople, loadPeople, peopleChoice } from "./people.js";
import { condition } from "./rules.js";

export const title = "Watch";
export const under = "watches";

const PAGE = 20;
const ALERTS_SHOWN = 3;
const ORDERS = { latest: "Latest", top: "Top", popular: "Most liked", earliest: "Earliest" };
const LISTS = { words: "Any of", all_words: "All of", without_words: "None of" };

const postsChoice = (place) => ({ order: place.sort ?? "latest", author: place.author });

export async function load(get, place) {
  if (!place.watch) return { watch: null };
  const path = (part) => watchPath(place.watch, part);
  try {
    const [watch, listed, { rules }, alerts] = await Promise.all([
      get(path(), periodOf(place)),
      place.tab === "people"
        ? loadPeople(get, path("people"), place, periodOf(place))
        : get(path("posts"), { ...periodOf(place), ...postsChoice(place), limit: PAGE, offset: place.skip }),
      get("rules"),
      get("alerts", { ...periodOf(place), watch: place.watch, limit: ALERTS_SHOWN }),
    ]);
    return { watch, listed, rules, alerts, period: watch.period };
  } catch (error) {
    if (failure(error).status === 404) return { watch: null };
    throw error;
  }
}

export function exports({ watch }, place) {
  const item = (part, choice) => [
    `This watch's ${part}`,
    watchPath(watch.id, `${part}.csv`),
    { ...periodOf(place), ...((place.tab ?? "posts") === part && choice(place)) },
  ];
  return watch ? [item("posts", postsChoice), item("people", peopleChoice)] : [];
}

// What a post must have.
export function subjectOf(watch) {
  const part = (label, words) =>
    words.length > 0 &&
    el(
      "span",
      { key: label, class: "words" },
      label,
      words.map((word) => el("bdi", {}, word)),
    );
  return el(
    "p",
    { class: "subject" },
    part("Names", watch.sentence_names),
    part("Enough of", watch.sentence_words),
    Object.entries(LISTS).map(([name, label]) => part(label, watch[name])),
  );
}

export function draw({ watch, listed, rules, alerts }, place, status) {
  const back = el("a", { class: "up", href: viewLink({ view: "watches" }) }, "← All watches");
  if (!watch) {
    const why = "It has been removed, or the address is from another monitor.";
    return el("section", { class: "card" }, back, heading("h1", "title", "This watch is not here"), empty(why));
  }
  const here = (changes) => link({ skip: null, ...changes });
  return [
    drawSummary(watch, back, status),
    el(
      "div",
      { class: "beside" },
      el("div", { class: "side" }, drawRules(watch, rules, alerts), drawStories(watch)),
      el(
        "section",
        { class: "card" },
        el(
          "div",
          { class: "sections" },
          el("div", { class: "unseen" }, heading("h2", "listed", place.tab === "people" ? "People" : "Posts")),
          tabs("Posts or people", { "": "Posts", people: "People" }, place.tab ?? "", (tab) =>
            here({ tab, sort: null, author: null }),
          ),
        ),
        expiredNote(watch.period),
        (place.tab === "people" ? drawPeople : drawPosts)(listed, { counts: watch, place, here, status }),
      ),
    ),
  ];
}

const drawSummary = (watch, back, status) =>
  el(
    "article",
    { id: "watch", key: watch.id, class: "card" },
    back,
    el(
      "div",
      { class: "bar" },
      heading("h1", "title", el("bdi", {}, watch.name)),
      el("a", { class: "button", href: viewLink({ view: "edit-watch", watch: watch.id }) }, "Change"),
    ),
    subjectOf(watch),
    totals(watch, status),
    timeline(watch.id, watch.timeline && { ...watch.timeline, estimated: watch.authors_estimated }),
    estimateNote([watch]),
    watch.since > watch.period.from &&
      watch.first_post_at < watch.since &&
      note(`It has every post from ${when(watch.since)}, and earlier ones only if they were in a story or a topic.`),
    peopleSay(watch.people_say),
  );

function drawRules(watch, rules, { alerts, total }) {
  const own = rules.filter(
    (rule) => rule.kind === "watch" && (!rule.watches.length || rule.watch_names.includes(watch.name)),
  );
  const drawRule = (rule) =>
    el(
      "li",
      { key: rule.id },
      el("a", { href: viewLink({ view: "edit-rule", rule: rule.id }), dir: "auto" }, rule.name),
      " ",
      (rule.paused || rule.problem) && badge(rule.paused ? "paused" : "not in force", "idle"),
      el("p", { class: "hint" }, condition(rule)),
    );
  const drawAlert = (alert) =>
    el("li", { key: alert.id, class: "byline" }, badge(count(alert.authors, "author"), "alert"), when(alert.at));
  return el(
    "section",
    { id: "watch-alerts", class: "card" },
    el("h2", {}, "Alerts"),
    own.length ? el("ul", { key: "rules" }, own.map(drawRule)) : note("No rule tells you when this takes off."),
    total > 0 && el("ul", { key: "alerts" }, alerts.map(drawAlert)),
    total > alerts.length && note(`And ${count(total - alerts.length, "earlier alert")}.`),
    el("a", { class: "button", href: viewLink({ view: "edit-rule", watch: watch.id }) }, "Add a rule"),
  );
}

function drawStories({ stories, unmatched }) {
  const most = Math.max(unmatched, ...stories.map((story) => story.posts));
  const row = (key, label, posts, kind) =>
    el("li", { key }, label, el("p", { class: "hint" }, count(posts, "post")), meter({ [kind]: posts / most }));
  const drawStory = ({ id, title, posts }) =>
    row(id, el("a", { href: viewLink({ story: id }), dir: "auto" }, headline(title)), posts, "links");
  return (
    most > 0 &&
    el(
      "section",
      { id: "watch-stories", class: "card" },
      el("h2", {}, "In the news"),
      el("ul", {}, stories.map(drawStory), unmatched > 0 && row("", "Matched to no article", unmatched, "shared")),
    )
  );
}

const drawPosts = ({ posts, total, next }, { counts, place, here }) => [
  el(
    "div",
    { class: "bar" },
    tabs("Order of posts", ORDERS, postsChoice(place).order, (sort) => here({ sort })),
    place.author && filter(`By ${personName(posts[0] ?? place)}`, here({ author: null })),
  ),
  el(
    "ol",
    { id: "watched", class: "entries" },
    posts.map((post) => drawPost(post, here)),
  ),
  !posts.length && noPosts(counts),
  pager(place, { name: "skip", size: PAGE, shown: posts.length, next, total, land: "listed" }),
];

function drawPost(post, here) {
  const time = post.created_at ? when(post.created_at) : post.permalink && "Open the post";
  return el(
    "li",
    { key: post.post_id },
    el(
      "div",
      { class: "byline" },
      post.author && el("a", { class: "author", href: here({ author: post.author }), dir: "auto" }, personName(post)),
      time && outLink(post.permalink, time),
      reach(post),
    ),
    el(
      "p",
      { class: "text", dir: "auto" },
      post.pieces.map(([text, sought]) => (sought.length ? el("mark", {}, text) : text)),
    ),
    post.story_id &&
      el(
        "p",
        { class: "byline" },
        el(
          "span",
          {},
          "About ",
          el("a", { href: viewLink({ story: post.story_id }), dir: "auto" }, headline(post.title)),
        ),
      ),
  );
}
