// Figures, tables and badges.

import { el } from "../dom.js";
import { count, number, percent, when } from "../format.js";
import { empty } from "./controls.js";

const ESTIMATE = "An estimate, good to about 2%: the older posts themselves are no longer kept.";

// Each of `items` is a value, a label and perhaps a remark.
export const figures = (...items) =>
  el(
    "dl",
    { class: "figures" },
    items
      .filter(Boolean)
      .map(([value, label, remark]) =>
        el("div", { key: label }, el("dt", {}, label), el("dd", {}, value, remark && el("small", {}, " ", remark))),
      ),
  );

export const authors = (counts) =>
  counts.authors_estimated ? el("span", { title: ESTIMATE }, `≈${number(counts.authors)}`) : number(counts.authors);

// The main figures of a story or a watch.
export const totals = (counts, status) =>
  figures(
    [number(counts.posts), counts.posts === 1 ? "post" : "posts"],
    [authors(counts), counts.authors === 1 ? "author" : "authors"],
    status.dated && !counts.period.chosen && [number(counts.posts_last_hour), "posts in the last hour"],
  );

export const talkSize = (topic) => `${count(topic.posts, "post")} by ${count(topic.authors, "author")}`;

export const peopleSay = (words) =>
  words.length > 0 &&
  el(
    "p",
    { class: "words" },
    el("strong", {}, "People say"),
    words.map((word) => el("bdi", {}, word)),
  );

// A post's likes and reposts, and its author's followers, as far as they are known.
export const reach = (post) =>
  Object.entries({ like: post.likes, repost: post.reposts, follower: post.followers })
    .filter(([, value]) => value > 0)
    .map(([name, value]) => el("span", { key: name }, count(value, name)));

export const estimateNote = (rows) => rows.some((row) => row.authors_estimated) && note(`≈ ${ESTIMATE}`);

export const expiredNote = (period) =>
  period.posts_from &&
  note(
    `Posts are kept from ${when(period.posts_from)}. The counts cover the whole period; posts, people and words, the time since then.`,
  );

// Stands for an empty list of a story's posts or people. Its authors are estimated only if some posts have expired.
export const noPosts = (story) =>
  empty(story.authors_estimated ? "No such post of this period is kept." : "There are no such posts.");

export const note = (...children) => el("p", { class: "note" }, children);

// The change on the period before, which is null if that had no posts or was not counted.
export function change(ratio, before, now) {
  if (ratio === null) return before === 0 && now > 0 ? el("span", { class: "up" }, "new") : "–";
  const [tone, sign] = ratio > 0 ? ["up", "+"] : ratio < 0 ? ["down", "−"] : ["level", ""];
  return el("span", { class: tone, title: `From ${number(before)}` }, sign, percent(Math.abs(ratio)));
}

export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);

// An article's own fields, such as a fact check's verdict. Those that `known` has too are left out.
export const ownFields = (extra, known = {}) =>
  Object.entries(extra ?? {})
    .filter(([name, value]) => known[name] !== value)
    .map(([name, value]) =>
      el(
        "span",
        { class: "field", key: name, title: value },
        el("bdi", {}, name),
        ": ",
        el("strong", { dir: "auto" }, value),
      ),
    );

// A bar in parts, each a class and its share of the full width.
export const meter = (parts) =>
  el(
    "span",
    { class: "meter", "aria-hidden": true },
    Object.entries(parts).map(([name, share]) => el("span", { class: name, style: { width: `${100 * share}%` } })),
  );

// A column has a `label` and a `cell(row)`, and perhaps a `hint`, a `kind`, and a `sort` with `href`, `chosen` and `ascending`.
// The first names the row. On a phone each row becomes a card, whose cells repeat their labels.
export function table(label, columns, rows, attributesOf) {
  const shown = columns.filter(Boolean);
  const head = ({ label, hint, kind = "number", sort }) =>
    el(
      "th",
      {
        key: label,
        scope: "col",
        class: kind,
        title: hint,
        "aria-sort": sort?.chosen ? (sort.ascending ? "ascending" : "descending") : null,
      },
      sort ? el("a", { href: sort.href }, label) : label,
    );
  const line = (row) =>
    el(
      "tr",
      attributesOf(row),
      shown.map(({ label, cell, kind = "number" }, place) =>
        el(
          place ? "td" : "th",
          { key: label, scope: place ? null : "row", class: kind, "data-label": label },
          cell(row),
        ),
      ),
    );
  return el(
    "table",
    { class: "rows", "aria-label": label },
    el("thead", {}, el("tr", {}, shown.map(head))),
    el("tbody", {}, rows.map(line)),
  );
}
