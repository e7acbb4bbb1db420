// One story: its figures, timeline and articles, then its posts or its people.

import { link, periodOf, viewLink } from "../address.js";
import { storyPath } from "../api.js";
import { el, outLink } from "../dom.js";
import { count, duration, headline, number, outletName, when } from "../format.js";
import { timeline } from "../parts/charts.js";
import { compareButton } from "../parts/comparing.js";
import { empty, filter, heading, tabs } from "../parts/controls.js";
import {
  badge,
  estimateNote,
  expiredNote,
  figures,
  meter,
  note,
  ownFields,
  peopleSay,
  talkSize,
  totals,
} from "../parts/figures.js";
import { failure } from "../updates.js";
import { drawPeople, loadPeople, peopleChoice } from "./people.js";
import { drawPosts, loadPosts, postsChoice } from "./posts.js";

// What the address says of the story's posts or people, and of the whole story.
const LIST_RESET = { tab: null, sort: null, via: null, author: null, skip: null };
export const CLOSED = { story: null, article: null, only: null, ...LIST_RESET };

const WAYS = { text: "by text", link: "by link", reply: "by reply", quote: "by quote or repost" };
const ARTICLES_SHOWN = 5;

const scopeOf = (place) => ({ ...periodOf(place), article: place.article, outlet: place.only });

export async function loadStory(get, place) {
  const asked = get(storyPath(place.story), scopeOf(place));
  try {
    const [story, listed] = await Promise.all([
      asked,
      place.tab === "people"
        ? loadPeople(get, storyPath(place.story, "people"), place, scopeOf(place))
        : loadPosts(get, place, scopeOf(place)),
    ]);
    return { place, story, listed };
  } catch (error) {
    if (failure(error).status === 404) return { place, story: null };
    throw error;
  }
}

export const storyExports = ({ place }) => [
  [
    "This story's posts",
    "posts.csv",
    { story: place.story, ...scopeOf(place), ...(place.tab !== "people" && postsChoice(place)) },
  ],
  [
    "This story's people",
    "people.csv",
    { story: place.story, ...scopeOf(place), ...(place.tab === "people" && peopleChoice(place)) },
  ],
];

export function drawStory({ place, story, listed }, status) {
  if (!story) return drawMissing(place);
  // The story that leads the list is not yet in the address.
  const here = (changes) => link({ story: story.id, skip: null, ...changes });
  return el(
    "article",
    { id: "story", key: story.id, class: "card" },
    drawSummary(story, place, here, status),
    drawArticles(story, place, here),
    !isOnlyTalk(story) && drawLists(story, listed, { place, here, status }),
  );
}

// Empty lists would seem to deny the talk that is shown above them.
const isOnlyTalk = (story) => story.topic && !story.posts && !story.wrong;

function drawLists(story, listed, { place, here, status }) {
  return [
    el(
      "div",
      { class: "sections" },
      el("div", { class: "unseen" }, heading("h3", "listed", place.tab === "people" ? "People" : "Posts")),
      tabs("Posts or people", { "": "Posts", people: "People" }, place.tab ?? "", (tab) =>
        here({ ...LIST_RESET, tab }),
      ),
    ),
    expiredNote(story.period),
    place.tab === "people"
      ? drawPeople(listed, { counts: story, place, here, status, also: { story: story.id } })
      : drawPosts(listed, { story, place, here }),
  ];
}

const drawMissing = (place) =>
  el(
    "article",
    { id: "story", key: "missing", class: "card" },
    heading("h2", "story-title", "This story is not here"),
    empty(
      "It is older than the counts that are kept, it was withdrawn, or the address is from another monitor. ",
      (place.article || place.only) &&
        el("a", { href: link({ article: null, only: null }) }, "Look for the whole story"),
    ),
  );

function drawSummary(story, place, here, status) {
  const narrowed =
    place.only ?? (place.article && outletName(story.articles.find((one) => one.id === place.article)?.outlet));
  return el(
    "div",
    { id: "summary" },
    heading("h2", "story-title", outLink(story.url, headline(story.title))),
    el(
      "p",
      { class: "byline" },
      narrowed &&
        filter(
          place.only ? `Only ${narrowed}` : `Only this article of ${narrowed}`,
          here({ article: null, only: null }),
        ),
      story.first_post_at && el("span", {}, firstPost(story)),
      story.period.chosen &&
        !(place.last || place.from || place.to) &&
        el("span", {}, "An older story, shown over its whole life"),
      ownFields(story.extra),
      compareButton(place.compare, "story", story.id, "this story"),
    ),
    story.topic && drawTalk(story.topic),
    isOnlyTalk(story) ? note(whyOnlyTalk(story.period)) : drawFigures(story, status),
  );
}

const whyOnlyTalk = (period) =>
  `That talk is counted apart. No post is matched to the coverage ${period.chosen ? "in this period" : "yet"}.`;

const drawFigures = (story, status) => [
  totals(story, status),
  figures(...Object.entries(WAYS).map(([way, label]) => [number(story[`by_${way}`]), label])),
  timeline(story.id, story.timeline && { ...story.timeline, estimated: story.authors_estimated }),
  estimateNote([story]),
  peopleSay(story.words),
];

// Its posts may be too early to be matched, so it has figures of its own.
const drawTalk = (topic) =>
  el(
    "div",
    { class: "led ahead" },
    el("p", {}, el("strong", {}, `The talk led the news by ${duration(topic.led_by)}`)),
    el("p", {}, `${talkSize(topic)}, from ${when(topic.first_post_at)}. The most typical:`),
    el("blockquote", { class: "text", dir: "auto" }, topic.typical_post.text),
    el("a", { href: viewLink({ view: "topics", topic: topic.id }) }, "Read how it began"),
  );

// Of a post that is no longer kept, only the hour is known.
const firstPost = ({ first_post_at: time, period, authors_estimated: expired }) =>
  `First post${period.chosen ? " of the period" : ""}${expired ? " in the hour from" : ""} ${when(time)}`;

function drawArticles(story, place, here) {
  const most = Math.max(...story.articles.map((article) => article.posts), 1);
  const row = (article, index) =>
    el(
      "li",
      { key: article.id, "aria-current": article.id === place.article || article.outlet === place.only },
      el(
        "span",
        { class: "byline" },
        article.outlet
          ? el(
              "a",
              { class: "outlet", href: here({ only: article.outlet, article: null }), dir: "auto" },
              article.outlet,
            )
          : outletName(article.outlet),
        article.ours && badge("ours"),
        index === 0 && story.first_outlet && badge("first", "first"),
        article.published && el("span", {}, when(article.published)),
        article.behind_seconds > 0 && el("span", {}, `${duration(article.behind_seconds)} later`),
      ),
      el(
        "span",
        { class: "headline" },
        outLink(article.url, headline(article.title)),
        " ",
        ownFields(article.extra, story.extra),
      ),
      el(
        "a",
        { class: "credit", href: here({ article: article.id, only: null }) },
        el(
          "span",
          {},
          count(article.posts, "post"),
          article.by_link > 0 && el("span", { class: "quiet" }, `, ${number(article.by_link)} by link`),
        ),
        meter({ links: article.by_link / most, talk: (article.posts - article.by_link) / most }),
      ),
    );
  const rows = story.articles.map(row);
  const rest = rows.splice(ARTICLES_SHOWN);
  return [
    el("h3", {}, story.outlets.length > 1 ? `Carried by ${count(story.outlets.length, "outlet")}` : "Carried by"),
    el("ul", { class: "articles" }, rows),
    rest.length > 0 &&
      el(
        "details",
        { class: "rest" },
        el("summary", {}, count(rest.length, "more article")),
        el("ul", { class: "articles" }, rest),
      ),
    story.ambiguous > 0 && note(`Plus ${count(story.ambiguous, "post")} that could be about several of these reports.`),
  ];
}
