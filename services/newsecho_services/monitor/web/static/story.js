// One story: its figures, timeline, articles and posts.

import { download, get, post } from "./api.js";
import { timeline } from "./charts.js";
import { byId, count, duration, el, outLink, percent, press, show, when } from "./dom.js";
import { explained } from "./explanation.js";

const PAGE = 20;
const MOST = 200;

// The posts on show are pinned, so that none moves under a reader who is about to mark it.
let shown = { story: null, article: "", order: "top", limit: PAGE, pinned: null };
const opened = new Set();
let act;

export function setUpStory(run) {
  act = run;
  const change = (changes) => act(() => (shown = { ...shown, pinned: null, ...changes }));
  for (const tab of byId("post-order").children) tab.onclick = () => change({ order: tab.dataset.order, limit: PAGE });
  byId("more").onclick = () => change({ limit: Math.min(shown.limit + PAGE, MOST) });
  byId("newer").onclick = () => change({ order: "latest" });
  byId("story-csv").onclick = () => act(() => download("posts.csv", { story: shown.story }));
}

export async function refreshStory(story, article) {
  if (story !== shown.story || article !== shown.article) {
    shown = { ...shown, story, article, limit: PAGE, pinned: null };
    opened.clear();
  }
  const asked = shown;
  const path = `stories/${encodeURIComponent(story)}`;
  const ids = asked.pinned?.posts.map((one) => one.id).join(",");
  const [summary, page] = await Promise.all([
    get(path, { article }),
    get(`${path}/posts`, { article, ids, order: asked.order, limit: asked.limit }),
  ]);
  if (asked !== shown) return;
  if (!ids) shown.pinned = page;
  const current = new Map(page.posts.map((one) => [one.id, one]));
  const posts = shown.pinned.posts.filter((one) => current.has(one.id));
  if (!posts.length) shown.pinned = null;
  const { repercussion, ...figures } = summary;
  show(byId("summary"), [{ ...figures, article }], drawSummary);
  // A mark changes the buttons in place, so that the keyboard keeps its position.
  show(byId("posts"), posts.map((one) => ({ ...current.get(one.id), posted_by: one.posted_by, right: null })), drawPost);
  posts.forEach((one, place) => {
    for (const button of byId("posts").children[place].querySelectorAll(".marks button")) {
      button.ariaPressed = button.value === String(current.get(one.id).right);
    }
  });
  press(byId("post-order"), shown.order);
  const newer = page.total - (shown.pinned ?? page).total;
  Object.assign(byId("newer"), { hidden: newer <= 0, textContent: `Show ${count(newer, "new post")}` });
  byId("more").hidden = page.posts.length < shown.limit || page.total <= shown.limit || shown.limit >= MOST;
}

export const storyLink = (story, article) => `#${new URLSearchParams({ story, ...(article && { article }) })}`;

function drawSummary(story) {
  const figure = (value, label) => el("div", {}, el("dt", {}, label), el("dd", {}, value));
  const share = (part) => (story.posts ? percent(part / story.posts) : "–");
  return el(
    "div",
    {},
    el("h2", {}, outLink(story.url, story.title || "(no headline)")),
    story.article && el("p", { class: "quiet" }, "One article's posts. ", el("a", { href: storyLink(story.id) }, "Show the whole story")),
    el(
      "dl",
      { class: "figures" },
      figure(story.posts.toLocaleString(), story.posts === 1 ? "post" : "posts"),
      figure(story.authors.toLocaleString(), story.authors === 1 ? "author" : "authors"),
      figure(story.posts_last_hour.toLocaleString(), "in the last hour"),
      figure(share(story.by_text), "by text"),
      figure(share(story.by_link), "by link"),
      figure(story.first_post_at ? when(story.first_post_at) : "–", "first post"),
    ),
    timeline(story.timeline),
    story.words.length > 0 && el("p", { class: "words" }, el("span", { class: "quiet" }, "People say"), story.words.map((word) => el("bdi", {}, word))),
    el("ul", { class: "articles", "aria-label": "Articles" }, story.articles.map((article) => drawArticle(story, article))),
    story.ambiguous > 0 &&
      el("p", { class: "quiet ambiguous" }, `Plus ${count(story.ambiguous, "post")} that could be about several of these reports.`),
  );
}

const drawArticle = (story, article) =>
  el(
    "li",
    { "aria-current": article.id === story.article },
    el("bdi", { class: "outlet" }, article.outlet),
    outLink(article.url, article.title),
    el("span", { class: "quiet" }, article.published && when(article.published)),
    article.posts ? el("a", { class: "tally", href: storyLink(story.id, article.id) }, count(article.posts, "post")) : el("span"),
  );

function drawPost(one) {
  const { text, pairs, article } = explained(one);
  const mark = ({ target }) => {
    const right = target.ariaPressed === "true" ? null : target.value === "true";
    act(() => post("marks", { post_id: one.post_id, article_id: one.article.id, right }));
  };
  const button = (value, label) => el("button", { class: label.toLowerCase(), value, click: mark }, label);
  // The first post shows its reasons without being asked.
  const open = opened.has(one.id) || shown.pinned.posts[0].id === one.id;
  const toggle = (event) => (event.target.open ? opened.add(one.id) : opened.delete(one.id));
  return el(
    "li",
    { "data-post": one.post_id },
    el(
      "div",
      { class: "byline" },
      one.author && el("bdi", { class: "author" }, one.author),
      el("span", {}, when(one.created_at)),
      el("span", {}, one.via === "link" ? "links to the article" : `${percent(Math.min(one.score, 0.99))} sure`),
      one.posted_by > 1 && el("span", {}, `posted by ${one.posted_by.toLocaleString()}`),
      one.led_by && el("span", { class: "badge" }, `${duration(one.led_by)} before the article`),
      el("span", { class: "marks", role: "group", "aria-label": "Is this match right?" }, button(true, "Right"), button(false, "Wrong")),
    ),
    text,
    el("details", { open: open ? "" : null, toggle }, el("summary", {}, "Why"), pairs, article),
  );
}
