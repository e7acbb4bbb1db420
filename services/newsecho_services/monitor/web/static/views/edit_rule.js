// Adding a rule, changing it and removing it, beside what it would have raised.

import { go, viewLink } from "../address.js";
import { ApiError, post, rulePath, send } from "../api.js";
import { el } from "../dom.js";
import { between, count, number, span } from "../format.js";
import { failed, form, heading } from "../parts/controls.js";
import { Draft, listOf } from "../parts/fields.js";
import { note } from "../parts/figures.js";
import { failure, redraw } from "../updates.js";
import { drawAlert } from "./alerts.js";
import { settingsOf } from "./rules.js";

export const title = "Edit a rule";
export const under = "alerts";
export const timeless = true;

// The monitor stands still while it makes a preview, so one is asked for only at a pause in the typing.
const TYPING_PAUSE_MS = 400;
const SPANS = ["5m", "15m", "30m", "1h", "3h", "6h", "12h", "1d"];
const LISTS = ["outlets", "words", "without_words"];
const NUMBERS = ["min_authors", "min_posts", "spike"];
const TIMING = ["within", "spike", "baseline", "cooldown"];
// The settings that each kind has, besides those that all have.
const OWN = { story: [...TIMING, ...LISTS], watch: [...TIMING, "watches"], topic: ["words", "without_words"] };
const KINDS = [
  ["story", "Stories", "Posts about an article"],
  ["watch", "Watches", "Posts with a name or subject"],
  ["topic", "Topics", "Bursts with no article yet"],
];
const NEW = {
  ...{
    name: "",
    kind: "story",
    min_authors: 10,
    min_posts: 0,
    within: "15m",
    spike: 0,
    baseline: "6h",
    cooldown: "6h",
  },
  ...{ outlets: [], words: [], without_words: [], watches: [], paused: false },
};

let draft = null;

export async function load(get, place) {
  if (draft?.isOnShow) return draft;
  const [{ rules }, { watches }] = await Promise.all([get("rules"), get("watches")]);
  const rule = rules.find((one) => one.id === place.rule);
  if (place.rule && !rule) throw new ApiError(404, "There is no such rule.");
  const watch = watches.find((one) => one.id === place.watch);
  const values = rule
    ? settingsOf(rule)
    : { ...NEW, ...(watch && { name: watch.name, kind: "watch", watches: [watch.id] }) };
  for (const name of [...LISTS, ...NUMBERS]) values[name] = [values[name]].flat().join(", ");
  // A file gives its watches by name.
  values.watches = values.watches.map(
    (name) => watches.find((one) => one.name.toLowerCase() === name.toLowerCase())?.id ?? name,
  );
  draft = Object.assign(new Draft(values, previewSoon).orEarlier(draft), { rule, watches });
  previewSoon(draft, 0);
  return draft;
}

function bodyOf({ values }) {
  const valueOf = (name) =>
    LISTS.includes(name) ? listOf(values[name]) : NUMBERS.includes(name) ? Number(values[name]) : values[name];
  const names = ["name", "kind", "min_authors", "min_posts", "paused", ...OWN[values.kind]];
  return Object.fromEntries(names.map((name) => [name, valueOf(name)]));
}

function previewSoon(own, delay = TYPING_PAUSE_MS) {
  const body = { ...bodyOf(own), name: "new", paused: false };
  const asked = JSON.stringify(body);
  if (own.asked === asked) return;
  Object.assign(own, { asked, isStale: true });
  clearTimeout(own.timer);
  own.timer = setTimeout(async () => {
    const preview = await post("rules/preview", body).catch((error) => ({ error: failure(error) }));
    if (own.asked === asked) Object.assign(own, { preview, isStale: false });
    redraw();
  }, delay);
}

function leave({ watch }) {
  draft = null;
  go(viewLink(watch ? { view: "watch", watch } : { view: "rules" }), { replace: true });
}

export function draw(own, place) {
  const { rule, values, saving } = own;
  const isFixed = rule?.source === "file";
  const then = (method) => async () => {
    await send(method, rulePath(rule?.id), method === "DELETE" ? undefined : bodyOf(own));
    leave(place);
  };
  return el(
    "div",
    { key: own.key, class: "pair" },
    el(
      "section",
      { class: "card editor" },
      heading("h1", "title", isFixed ? "A rule from the file" : rule ? "Change the rule" : "Add a rule"),
      isFixed && note("You can try other settings here. To keep them, change the rules file and restart the monitor."),
      form(
        () => isFixed || saving.run(then(rule ? "PUT" : "POST")),
        own.input("name", "Name", null, { required: true, maxlength: 80, readonly: isFixed }),
        own.radios("kind", "It counts", KINDS),
        drawScope(own),
        drawCondition(own),
        values.paused && note("This rule is paused, and stays so until you resume it."),
        failed("The rule was not saved.", saving),
        el(
          "div",
          { class: "buttons-row" },
          !isFixed && el("button", { class: "primary" }, saving.busy ? "Saving…" : "Save"),
          el("button", { type: "button", key: "cancel", onclick: () => leave(place) }, isFixed ? "Back" : "Cancel"),
          rule?.source === "page" && own.removeButton("Remove this rule? Its alerts stay.", then("DELETE")),
        ),
      ),
    ),
    drawPreview(own),
  );
}

function drawScope(own) {
  const { kind } = own.values;
  if (kind === "watch") {
    const hint = own.watches.length
      ? "With none ticked, it covers every watch."
      : "There is no watch yet. It will cover all.";
    return own.checkboxes(
      "watches",
      "Which watches",
      hint,
      own.watches.map(({ id, name }) => [id, name]),
    );
  }
  const where = kind === "story" ? "article" : "topic";
  return [
    el(
      "div",
      { class: "entries-row" },
      own.input("words", `The ${where} has any of`, "Optional, with commas between."),
      own.input("without_words", "And none of", "Optional."),
    ),
    kind === "story" && [
      own.values.words.trim() &&
        note(
          "These are sought in the articles. To be told when people post them, ",
          el("a", { href: viewLink({ view: "edit-watch" }) }, "add a watch"),
          " and a rule for it.",
        ),
      own.input("outlets", "From any of these outlets", "Optional. Names or sites."),
    ],
  ];
}

function drawCondition(own) {
  const whole = (min) => ({ type: "number", min, max: 1_000_000, required: true });
  const times = (spike) => (Number(spike) ? `${number(Number(spike))} times` : "Any");
  return el(
    "div",
    { key: "condition", class: "entries-row thirds" },
    own.input("min_authors", "Authors, at least", null, whole(2)),
    own.input("min_posts", "Posts, at least", null, whole(0)),
    own.values.kind !== "topic" && [
      own.select("within", "Within", SPANS, span),
      own.select("spike", "Against the usual", ["0", "2", "3", "5", "10"], times),
      Number(own.values.spike) > 0 && own.select("baseline", "Usual over", SPANS.slice(3), span),
      own.select("cooldown", "Then rest for", SPANS.slice(1), span),
    ],
  );
}

function drawPreview({ preview, isStale }) {
  const { error, total, complete, alerts = [], from, to } = preview ?? {};
  const verdict = () =>
    error
      ? `This is not a rule yet: ${error.message}`
      : `It would have raised ${total ? `${complete ? "" : "at least "}${count(total, "alert")}` : "no alert"}.`;
  return el(
    "section",
    { id: "preview", class: "card", "aria-busy": isStale },
    el("h2", {}, "Preview"),
    el("p", { id: "verdict", role: "status" }, preview ? verdict() : "Checking…"),
    from && note(`Over the posts still kept: ${between(from, to)}. Nothing is sent for the past.`),
    el(
      "ol",
      { class: "entries" },
      alerts.map((alert) => drawAlert({ ...alert, rule: null })),
    ),
    total > alerts.length && note(`These are the latest ${alerts.length}.`),
  );
}
