// A story's posts, a page at a time.

import { go, viewLink } from "../address.js";
import { storyPath } from "../api.js";
import { el, outLink } from "../dom.js";
import { count, duration, number, percent, personName, when } from "../format.js";
import { filter, pager, select, tabs } from "../parts/controls.js";
import { explained, WAYS } from "../parts/explanation.js";
import { badge, noPosts, reach } from "../parts/figures.js";
import { redraw } from "../updates.js";
import { markButtons, markOutcome } from "./marks.js";

const PAGE = 20;
const KINDS = { "": "All kinds", text: "By text", link: "Links", reply: "Replies", quote: "Quotes and reposts" };

// The page on show is pinned, so that no post moves under a reader who is about to mark it.
let pinned = {};
// The posts whose reasons are on show.
const explaining = new Set();

export const postsChoice = (place) => ({ order: place.sort ?? "top", via: place.via, author: place.author });

export async function loadPosts(get, place, scope) {
  const path = storyPath(place.story, "posts");
  const query = { ...scope, ...postsChoice(place), limit: PAGE };
  const list = JSON.stringify([path, query]);
  const offset = Number(place.skip) || 0;
  const before = pinned.list === list ? pinned : {};
  if (before.offset === offset && before.ids.length) {
    const fresh = await get(path, { ...query, as_of: before.as_of, ids: before.ids.join(",") });
    const posts = before.ids.flatMap((id) => fresh.posts.filter((post) => post.id === id));
    // Posts that have left the list have moved the rest of it up.
    const staying = posts.filter((post) => standsIn(post, place.story) !== (query.order === "wrong")).length;
    if (posts.length) return { ...fresh, posts, next: before.next === null ? null : offset + staying };
  }
  const page = await get(path, { ...query, offset, as_of: before.offset === offset ? null : before.as_of });
  pinned = { list, offset, as_of: page.as_of, next: page.next, ids: page.posts.map((post) => post.id) };
  return page;
}

const standsIn = (post, storyId) => post.counted && post.story_id === storyId;

export function drawPosts(page, { story, place, here }) {
  const { order } = postsChoice(place);
  const orders = {
    top: "Top",
    popular: "Most liked",
    latest: "Latest",
    earliest: "Earliest",
    doubtful: "Least sure",
    wrong: (story.wrong > 0 || order === "wrong") && `Marked wrong (${number(story.wrong)})`,
  };
  const showNew = () => {
    pinned = {};
    go(here({ sort: order === "wrong" ? order : "latest" }), { land: "listed" });
  };
  return [
    el(
      "div",
      { class: "bar" },
      tabs("Order of posts", orders, order, (sort) => here({ sort })),
      select("Kind of post", Object.entries(KINDS), place.via ?? "", (via) => go(here({ via }))),
      place.author && filter(`By ${personName(page.posts[0] ?? place)}`, here({ author: null })),
    ),
    page.new > 0 && el("button", { id: "newer", onclick: showNew }, `Show ${count(page.new, "new post")}`),
    el(
      "ol",
      { id: "posts", class: "entries" },
      page.posts.map((post) => drawPost(post, story, here)),
    ),
    !page.posts.length && noPosts(story),
    // The top posts leave out repeats, so they are fewer than the total.
    pager(place, {
      name: "skip",
      size: PAGE,
      shown: page.posts.length,
      next: page.next,
      total: order !== "top" && page.total,
      land: "listed",
      also: { story: story.id },
    }),
  ];
}

// A match's own lead is over the article that fits it best, and another outlet may have had the story sooner.
function leadBadge(post, story) {
  const behind = story.articles.find((one) => one.id === post.article.id)?.behind_seconds ?? 0;
  const lead = post.led_by - behind;
  return lead > 0 && badge(`${duration(lead)} before the news`);
}

function drawPost(post, story, here) {
  const { text, pairs, article } = explained(post.id, post);
  const open = explaining.has(post.id);
  const toggle = () => {
    if (!explaining.delete(post.id)) explaining.add(post.id);
    redraw();
  };
  const time = post.created_at ? when(post.created_at) : post.permalink && "Open the post";
  return el(
    "li",
    { key: post.id, "data-post": post.post_id, class: standsIn(post, story.id) ? null : "left" },
    el(
      "div",
      { class: "byline" },
      post.author && el("a", { class: "author", href: here({ author: post.author }), dir: "auto" }, personName(post)),
      time && outLink(post.permalink, time),
      leadBadge(post, story),
    ),
    post.text ? text : el("p", { class: "text quiet" }, post.quote_of ? "(a repost)" : "(no text)"),
    el(
      "div",
      { class: "byline" },
      el("span", {}, howMatched(post, story)),
      el("button", { class: "disclose", "aria-expanded": open, onclick: toggle }, "Why"),
      post.posted_by > 1 && el("span", {}, `posted by ${number(post.posted_by)}`),
      reach(post),
      markButtons(post),
    ),
    markOutcome(post, story),
    open &&
      el(
        "div",
        { class: "why" },
        post.via in WAYS && !post.moved_from && el("p", { class: "quiet" }, `The post ${WAYS[post.via]}:`),
        pairs,
        article,
      ),
  );
}

function howMatched(post, story) {
  if (!post.moved_from || post.story_id !== story.id)
    return WAYS[post.via] ?? `${percent(Math.min(post.score, 0.99))} sure`;
  return ["moved here from ", el("a", { href: viewLink({ story: post.moved_from.story_id }) }, "another story")];
}
