// Marking a post Right or Wrong, and moving it to the story that it is about.

import { viewLink } from "../address.js";
import { get, post as send } from "../api.js";
import { el } from "../dom.js";
import { count, headline } from "../format.js";
import { empty, failed } from "../parts/controls.js";
import { Action, failure, redraw, refresh } from "../updates.js";

const MOST_OFFERED = 6;

// The latest save of each post that has been marked on this page.
const saves = new Map();
// The post whose story is being chosen: its `id`, the `search`, and the `stories` offered or an `error`.
let moving = {};

function save(post, right, moveTo) {
  if (!saves.has(post.id)) saves.set(post.id, new Action());
  saves.get(post.id).run(async () => {
    await send("marks", { post_id: post.post_id, article_id: post.article.id, right, move_to: moveTo });
    if (moving.id === post.id) stopMoving();
    await refresh();
  });
}

export function markButtons(post) {
  const button = (right, label) => {
    const pressed = post.right === right && !post.moved_from;
    const onclick = () => save(post, pressed ? null : right);
    return el("button", { class: `small toggle ${label.toLowerCase()}`, "aria-pressed": pressed, onclick }, label);
  };
  const open = moving.id === post.id;
  return el(
    "span",
    { class: "marks", role: "group", "aria-label": "Is this match right?", "aria-busy": saves.get(post.id)?.busy },
    post.moved_from
      ? el("button", { class: "small toggle wrong", onclick: () => save(post, null) }, "Undo the move")
      : [button(true, "Right"), button(false, "Wrong")],
    el(
      "button",
      {
        id: `move-${post.id}`,
        class: "small",
        "aria-expanded": open,
        onclick: () => (open ? stopMoving() : startMoving(post)),
      },
      "Move…",
    ),
  );
}

// What the mark did, why it failed, or the choice of a story.
export function markOutcome(post, story) {
  const saving = saves.get(post.id) ?? {};
  return [
    failed(saving.error?.status === 0 ? "The mark may not have been saved." : "The mark was not saved.", saving),
    el("p", { class: "outcome", role: "status" }, outcome(post, story)),
    moving.id === post.id && drawChoice(post),
  ];
}

function outcome(post, story) {
  if (post.story_id !== story.id) {
    return [
      "Moved to ",
      el("a", { href: viewLink({ story: post.story_id }), dir: "auto" }, headline(post.article.title)),
    ];
  }
  if (post.counted) return null;
  return post.right === false
    ? "Marked wrong. It and its copies are out of the counts and of future alerts."
    : "Not counted: it copies or answers a post that is marked wrong.";
}

function startMoving(post) {
  offer(post, "");
  document.getElementById("move-search").focus();
}

function stopMoving() {
  document.getElementById(`move-${moving.id}`)?.focus();
  moving = {};
  redraw();
}

async function offer(post, search) {
  const mine = (moving = { id: post.id, search, stories: moving.id === post.id ? moving.stories : null });
  redraw();
  try {
    const [near, { stories }] = await Promise.all([
      nearest(search || post.text),
      get("stories", { search, limit: MOST_OFFERED + 1 }),
    ]);
    const found = [...near.filter((story) => story.matches || !search), ...stories];
    const distinct = new Map(found.map((story) => [story.id, story]));
    distinct.delete(post.story_id);
    mine.stories = [...distinct.values()].slice(0, MOST_OFFERED);
  } catch (error) {
    mine.error = failure(error);
  }
  redraw();
}

// These include stories that have no posts yet, which the list leaves out.
async function nearest(text) {
  const { candidates } = await send("try", { text });
  return candidates.map(({ story_id, article, matches }) => ({
    id: story_id,
    article_id: article.id,
    title: article.title,
    matches,
  }));
}

function drawChoice(post) {
  const option = (story) =>
    el(
      "li",
      { key: story.id },
      el(
        "button",
        { onclick: () => save(post, false, story.article_id) },
        el("bdi", {}, headline(story.title)),
        story.posts > 0 && [" ", el("span", { class: "quiet" }, count(story.posts, "post"))],
      ),
    );
  return el(
    "div",
    { class: "mover", onkeydown: (event) => event.key === "Escape" && stopMoving() },
    el("label", { for: "move-search" }, "Which story is it about?"),
    el("input", {
      id: "move-search",
      type: "search",
      placeholder: "Search headlines",
      maxlength: 200,
      oninput: ({ target }) => offer(post, target.value),
    }),
    failed("The stories could not be listed.", moving),
    moving.stories?.length
      ? el("ul", {}, moving.stories.map(option))
      : !moving.error && empty(moving.stories ? "No other story was found." : "Looking…"),
  );
}
