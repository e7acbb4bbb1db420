// Adding a watch, changing it and removing it.

import { go, viewLink } from "../address.js";
import { send, watchPath } from "../api.js";
import { el } from "../dom.js";
import { failed, form, heading } from "../parts/controls.js";
import { Draft, listOf } from "../parts/fields.js";
import { note } from "../parts/figures.js";

export const title = "Edit a watch";
export const under = "watches";
export const timeless = true;

// A new watch reads all the posts that are held before it answers.
const TIMEOUT_MS = 120_000;
const LISTS = ["words", "all_words", "without_words"];
const WAYS = [
  ["words", "Words", "For a name, a place or a hashtag. Posts must have them."],
  ["sentence", "A sentence", "For an event. Posts must have enough of its words, and its names decide."],
];

let draft = null;

export async function load(get, place) {
  if (draft?.isOnShow) return draft;
  const watch = place.watch ? await get(watchPath(place.watch)) : { name: "", sentence: place.sentence ?? "" };
  const lists = Object.fromEntries(LISTS.map((name) => [name, watch[name]?.join(", ") ?? ""]));
  const way = watch.sentence ? "sentence" : "words";
  draft = new Draft({ name: watch.name, sentence: watch.sentence, way, ...lists }).orEarlier(draft);
  // The API can give a watch both.
  return Object.assign(draft, { hasBoth: Boolean(watch.sentence && lists.words) });
}

function leave(href) {
  draft = null;
  go(href, { replace: true });
}

function save({ values, saving, hasBoth }, id) {
  const bySentence = values.way === "sentence";
  const body = {
    name: values.name,
    sentence: bySentence ? values.sentence : "",
    ...Object.fromEntries(LISTS.map((name) => [name, listOf(values[name])])),
    ...(bySentence && !hasBoth && { words: [] }),
  };
  saving.run(async () => {
    const watch = await send(id ? "PUT" : "POST", watchPath(id), body, TIMEOUT_MS);
    leave(viewLink({ view: "watch", watch: watch.id }));
  });
}

export function draw(own, { watch: id }) {
  const bySentence = own.values.way === "sentence";
  const remove = async () => {
    await send("DELETE", watchPath(id));
    leave(viewLink({ view: "watches" }));
  };
  const cancel = () => leave(viewLink(id ? { view: "watch", watch: id } : { view: "watches" }));
  const sentence = { required: true, maxlength: 300, placeholder: "The water outage in Marlow Cross" };
  return el(
    "section",
    { key: own.key, class: "card narrow editor" },
    heading("h1", "title", id ? "Change the watch" : "Add a watch"),
    form(
      () => save(own, id),
      own.radios("way", "Give the subject as", WAYS),
      bySentence &&
        own.input("sentence", "Sentence", "In people's own words and language, with capitals on names.", sentence),
      (!bySentence || own.hasBoth) &&
        own.input(
          "words",
          "Any of these",
          "Words or phrases, with commas between. Case, accents and plurals do not matter.",
          {
            placeholder: "Harbour Bridge, #EastwickBridge",
            required: !bySentence && !own.values.all_words.trim(),
          },
        ),
      el(
        "div",
        { class: "entries-row" },
        own.input("all_words", "All of these", "Optional. A post must have every one."),
        own.input("without_words", "None of these", "Optional. A post that has one is left out."),
      ),
      own.input("name", "Name", "Optional. It appears in lists and alerts.", { maxlength: 80 }),
      id && note("A new subject is counted anew, from the posts still held. A new name changes nothing else."),
      failed("The watch was not saved.", own.saving),
      el(
        "div",
        { class: "buttons-row" },
        el("button", { class: "primary" }, own.saving.busy ? "Reading the posts…" : id ? "Save" : "Start watching"),
        el("button", { type: "button", key: "cancel", onclick: cancel }, "Cancel"),
        id && own.removeButton("Remove this watch, its counts, and the rules that are for it alone?", remove),
      ),
    ),
  );
}
