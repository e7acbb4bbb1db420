// Trying any text against the news.

import { post } from "../api.js";
import { el } from "../dom.js";
import { percent } from "../format.js";
import { failed, form, heading } from "../parts/controls.js";
import { explained, WAYS } from "../parts/explanation.js";
import { badge } from "../parts/figures.js";
import { Action, redraw } from "../updates.js";

export const title = "Try a text";
export const timeless = true;

const TIMEOUT_MS = 30_000;
const REASONS = {
  matched: "It matches.",
  low_score: "No article is near enough.",
  no_candidate: "No article is near.",
  too_few_words: "It has too few words to tell.",
  unknown_words: "The model does not know these words.",
};

// What the fields hold, with its own try and answer. An edit starts a new one, so no answer outlives its text.
let draft = { text: "", lang: null, trying: new Action() };

function edit(changes) {
  draft = { text: draft.text, lang: draft.lang, ...changes, trying: new Action() };
  redraw();
}

function match(languages) {
  const mine = draft;
  mine.answer = null;
  mine.trying.run(async () => {
    mine.answer = await post("try", { text: mine.text, lang: (mine.lang ?? languages[0]) || null }, TIMEOUT_MS);
  });
}

export const load = async () => ({});

export function draw(_data, _place, { languages }) {
  const { text, lang, trying, answer } = draft;
  const verdict = answer && `${REASONS[answer.reason] ?? "No match."} A match needs ${percent(answer.threshold)}.`;
  return el(
    "section",
    { id: "try", class: "card narrow" },
    heading("h1", "title", title),
    form(
      () => match(languages),
      el(
        "label",
        { for: "try-text", class: "quiet" },
        "See which articles a post would match, and why. Nothing is kept.",
      ),
      el("textarea", {
        id: "try-text",
        rows: 4,
        maxlength: 25_000,
        required: true,
        dir: "auto",
        value: text,
        oninput: ({ target }) => edit({ text: target.value }),
      }),
      languages.length > 0 &&
        el(
          "label",
          { key: "language" },
          "Language ",
          el(
            "select",
            { value: lang ?? languages[0], onchange: ({ target }) => edit({ lang: target.value }) },
            [...languages, ""].map((code) => el("option", { value: code }, code || "other or unknown")),
          ),
        ),
      el("button", { class: "primary" }, "Match"),
    ),
    el("p", { id: "verdict", role: "status" }, trying.busy ? "Matching…" : verdict),
    failed("The text could not be tried.", trying),
    el("ol", { id: "candidates", class: "entries" }, answer?.candidates.map(drawCandidate)),
  );
}

function drawCandidate(candidate) {
  const { text, pairs, article } = explained(candidate.story_id, candidate);
  const verdict = candidate.matches ? badge("match") : el("span", {}, "no match");
  return el(
    "li",
    {},
    el(
      "div",
      { class: "byline" },
      verdict,
      el("span", {}, WAYS[candidate.via] ?? percent(Math.min(candidate.score, 0.99))),
    ),
    text,
    pairs,
    article,
  );
}
