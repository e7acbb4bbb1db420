// The page: asks for what is on show every two seconds. The part after # says what that is.

import { download, get, post, Refusal, useToken } from "./api.js";
import { sparkline } from "./charts.js";
import { byId, count, duration, el, percent, press, show, when } from "./dom.js";
import { explained } from "./explanation.js";
import { refreshStory, setUpStory, storyLink } from "./story.js";

const REFRESH_MS = 2000;
const FAILURE_SHOWN_MS = 20_000;
const RECENT_ALERT_MS = 6 * 3600 * 1000;
const REASONS = {
  matched: "It matches.",
  low_score: "No article is near enough.",
  no_candidate: "No article is near.",
  too_few_words: "It has too few words to tell.",
  unknown_words: "The model does not know these words.",
};

let order = "now";
// The story on show until one is chosen. It stays while it is listed, even if another overtakes it.
let leading = null;
let turn = 0;
let warning = null;
let failure = { until: 0 };

// Does something for the user, then brings the page up to date.
async function act(action = () => {}) {
  try {
    await action();
    await refresh();
    const notice = Date.now() < failure.until ? failure.cause : warning;
    Object.assign(byId("notice"), { textContent: notice ?? "", hidden: !notice });
  } catch (error) {
    // The next refresh would hide it before it was read.
    if (error.status === 503) failure = { cause: error.message, until: Date.now() + FAILURE_SHOWN_MS };
    const locked = error.status === 401;
    byId("sign-in").hidden = !locked;
    if (locked) document.querySelector("main").hidden = true;
    byId("notice").hidden = locked && !sessionStorage.getItem("token");
    const cause = error instanceof Refusal ? error.message : "newsecho is not answering. Trying again…";
    byId("notice").textContent = locked ? "That token is not right." : cause;
  }
}

async function refresh() {
  const mine = ++turn;
  const search = byId("search").value;
  const [status, list, { alerts }] = await Promise.all([get("status"), get("stories", { order, search }), get("alerts")]);
  if (mine !== turn) return;
  const place = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!list.stories.some((story) => story.id === leading)) leading = list.stories[0]?.id;
  const story = place.view ? null : (place.story ?? leading);
  byId("sign-in").hidden = true;
  Object.assign(document.querySelector("main"), { hidden: false, className: place.view || place.story ? "chosen" : "" });
  for (const view of ["try", "alerts"]) byId(view).hidden = place.view !== view;
  drawStatus(status);
  drawList(list, story, alerts.filter((alert) => Date.parse(status.now) - Date.parse(alert.at) < RECENT_ALERT_MS), status);
  show(byId("alert-list"), alerts, drawAlert);
  byId("alerts-note").textContent = alerts.length ? "" : "No story has met a rule yet.";
  try {
    if (story) await refreshStory(story, place.article ?? "");
    byId("story").hidden = !story;
  } catch (error) {
    if (error.status === 404) byId("story").hidden = true;
    throw error;
  }
}

function drawStatus(status) {
  warning = status.warning;
  const parts = [`${status.live ? "Live" : "Replay"}, ${when(status.now)}`, count(status.articles, "article")];
  byId("status").textContent = [...parts, count(status.posts_matched, "match", "matches")].join(" · ");
  Object.assign(byId("marks"), { textContent: `${count(status.marks, "mark")} (zip)`, disabled: !status.marks });
  byId("try-language").hidden = !status.languages.length;
  show(byId("try-lang"), [...status.languages, ""], (code) => el("option", { value: code }, code || "other or unknown"));
}

function drawList({ stories, total }, chosen, alerts, status) {
  const rows = stories.map(({ id, title, outlets, posts, authors, sparkline }) => {
    const alert = alerts.find((one) => one.story_id === id)?.rule;
    return { id, title, outlets, posts, authors, series: sparkline, alert, chosen: id === chosen };
  });
  show(byId("stories"), rows, drawRow);
  press(byId("story-order"), order);
  let note = total > stories.length ? `The first ${stories.length} of ${total.toLocaleString()}. Search to find the others.` : "";
  if (!total) note = byId("search").value ? "No story has those words." : `No match yet, in ${count(status.posts_seen, "post")}.`;
  byId("list-note").textContent = note;
}

const drawRow = (story) =>
  el(
    "li",
    {},
    el(
      "a",
      { href: storyLink(story.id), "aria-current": story.chosen },
      el("span", { class: "title", dir: "auto" }, story.title || "(no headline)"),
      sparkline(story.series),
      el(
        "span",
        { class: "byline" },
        story.alert && el("span", { class: "badge alert" }, story.alert),
        el("span", {}, `${count(story.posts, "post")}, ${count(story.authors, "author")}`),
        el("bdi", {}, story.outlets.length > 1 ? count(story.outlets.length, "outlet") : story.outlets[0]),
      ),
    ),
  );

function drawAlert(alert) {
  const span = duration((Date.parse(alert.span_end) - Date.parse(alert.span_start)) / 1000);
  const usually = alert.baseline === null ? "" : ` (usually ${alert.baseline})`;
  return el(
    "li",
    {},
    el("div", { class: "byline" }, el("span", { class: "badge alert" }, alert.rule), el("span", {}, when(alert.at))),
    el("p", { class: "text" }, el("a", { href: storyLink(alert.story_id), dir: "auto" }, alert.title || "(no headline)")),
    el("p", { class: "quiet" }, `${count(alert.authors, "author")} in ${span}${usually}`, alert.words.length > 0 && ", saying: ", el("bdi", {}, alert.words.join(", "))),
  );
}

async function tryText() {
  const { reason, threshold, candidates } = await post("try", { text: byId("try-text").value, lang: byId("try-lang").value || null });
  byId("verdict").textContent = `${REASONS[reason] ?? "No match."} A match needs ${percent(threshold)}.`;
  show(byId("candidates"), candidates, (one) => {
    const { text, pairs, article } = explained(one);
    const verdict = el("span", { class: one.matches ? "badge" : "" }, one.matches ? "match" : "no match");
    return el("li", {}, el("div", { class: "byline" }, verdict, el("span", {}, percent(one.score))), text, pairs, article);
  });
}

const onSubmit = (id, action) =>
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    act(action);
  });

setUpStory(act);
onSubmit("try-form", tryText);
onSubmit("sign-in", () => useToken(byId("token").value.trim()));
byId("search").oninput = () => act();
for (const tab of byId("story-order").children) tab.onclick = () => act(() => (order = tab.dataset.order));
for (const button of document.querySelectorAll("[data-download]")) {
  button.onclick = () => {
    byId("export").open = false;
    act(() => download(button.dataset.download));
  };
}
addEventListener("hashchange", () => act().then(() => scrollTo(0, 0)));

for (;;) {
  if (!document.hidden) await act();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
