// Bursts of talk that no article covered when they began, and the posts of one.

import { link, periodOf, viewLink } from "../address.js";
import { el, outLink } from "../dom.js";
import { count, duration, headline, number, personName, when } from "../format.js";
import { sparkline, timeline } from "../parts/charts.js";
import { empty, heading, pager, tabs } from "../parts/controls.js";
import { badge, figures, note, talkSize } from "../parts/figures.js";
import { failure } from "../updates.js";

export const title = "Not in the news yet";

const PAGE = 20;

const topicPath = (id) => `topics/${encodeURIComponent(id)}`;
const choiceOf = (place) => ({ ...periodOf(place), show: place.show ?? "open" });

export async function load(get, place) {
  const paging = { limit: PAGE, offset: place.offset };
  if (!place.topic) return get("topics", { ...choiceOf(place), ...paging });
  try {
    return await get(topicPath(place.topic), paging);
  } catch (error) {
    if (failure(error).status === 404) return { topic: null };
    throw error;
  }
}

export function exports({ topic }, place) {
  if (!place.topic) return [["Listed topics", "topics.csv", choiceOf(place)]];
  return topic ? [["This topic's posts", `${topicPath(topic.id)}/posts.csv`, {}]] : [];
}

export const draw = (data, place) => (place.topic ? drawTopic(data, place) : drawList(data, place));

const name = (topic) => topic.words.slice(0, 5).join(", ") || "(no shared words)";

const copied = (topic) => topic.copied && badge("copy-paste", "alert");

const drawList = ({ topics, open, joined, total, next }, place) =>
  el(
    "section",
    { key: "list", class: "card" },
    el(
      "div",
      { class: "bar" },
      heading("h1", "title", title),
      tabs(
        "Which topics",
        { "": `No article (${number(open)})`, joined: `In the news since (${number(joined)})` },
        place.show ?? "",
        (show) => link({ show, offset: null }),
      ),
    ),
    note("Many people using the same uncommon words, far more than usual. Nobody has checked what they say."),
    el("ol", { id: "topics", class: "entries" }, topics.map(drawRow)),
    !total && empty(place.show ? "No topic has become news." : "No burst of talk is without an article."),
    pager(place, { size: PAGE, shown: topics.length, next, total }),
  );

const drawRow = (topic) =>
  el(
    "li",
    { key: topic.id },
    el(
      "div",
      {},
      el(
        "a",
        { class: "title", href: link({ topic: topic.id, offset: null }), "data-land": "title", dir: "auto" },
        name(topic),
      ),
      el("p", { class: "text", dir: "auto" }, topic.typical_post.text),
      el(
        "p",
        { class: "byline" },
        copied(topic),
        el("span", {}, talkSize(topic)),
        el("span", {}, `since ${when(topic.first_post_at)}`),
      ),
      outcome(topic),
    ),
    sparkline(topic.timeline),
  );

const outcome = (topic) =>
  topic.story_id &&
  el(
    "p",
    { class: "led" },
    topic.led_by > 0 ? `In the news ${duration(topic.led_by)} after the first post: ` : "Already in the news: ",
    el("a", { href: viewLink({ story: topic.story_id }), dir: "auto" }, headline(topic.title)),
  );

function drawTopic({ topic, posts, total, next }, place) {
  const back = el(
    "a",
    { class: "up", href: link({ topic: null, offset: null }), "data-land": "title" },
    "← All topics",
  );
  if (!topic) {
    const why = "It is older than the posts that are kept, or its posts were deleted.";
    return el("section", { class: "card" }, back, heading("h1", "title", "This topic is not here"), empty(why));
  }
  return el(
    "article",
    { id: "topic", key: topic.id, class: "card" },
    back,
    heading("h1", "title", el("bdi", {}, name(topic))),
    el(
      "p",
      { class: "byline" },
      !topic.story_id && badge("no article yet"),
      copied(topic),
      el("span", {}, `First post ${when(topic.first_post_at)}`),
      el("span", {}, `Detected ${when(topic.at)}`),
      topic.words.length > 0 &&
        el(
          "span",
          {},
          el("a", { href: viewLink({ view: "edit-watch", sentence: name(topic) }) }, "Watch this subject"),
        ),
    ),
    outcome(topic),
    figures([number(topic.posts), "posts"], [number(topic.authors), "authors"]),
    timeline(topic.id, topic.timeline),
    heading("h2", "listed", "Posts"),
    el(
      "ol",
      { id: "talk", class: "entries" },
      posts.map((post) => drawPost(post, topic)),
    ),
    pager(place, { size: PAGE, shown: posts.length, next, total, land: "listed" }),
  );
}

const drawPost = (post, topic) =>
  el(
    "li",
    { key: post.post_id },
    el(
      "div",
      { class: "byline" },
      post.author && el("bdi", { class: "author" }, personName(post)),
      outLink(post.permalink, when(post.created_at)),
      post.post_id === topic.typical_post_id && badge("most typical"),
    ),
    el("p", { class: "text", dir: "auto" }, post.text),
  );
