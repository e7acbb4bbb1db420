// A post beside its article. Pointing at a word of either, or at a pair, lights up its partners.

import { el, outLink } from "../dom.js";
import { percent } from "../format.js";
import { redraw } from "../updates.js";
import { ownFields } from "./figures.js";

const CONTEXT = 70;

// How a post that was not matched by its text came to its article.
export const WAYS = {
  link: "links to the article",
  reply: "replies to a post about it",
  quote: "quotes a post about it",
};

let lit = { owner: null, pairs: [] };

// `owner` tells this explanation from the others on the page.
export function explained(owner, { pieces, article, explanation }) {
  const light = (pairs) => () => {
    lit = { owner, pairs };
    redraw();
  };
  const linked = (pairs) => ({
    "data-lit": lit.owner === owner && pairs.some((pair) => lit.pairs.includes(pair)),
    ...{
      onmouseenter: light(pairs),
      onfocus: light(pairs),
      onclick: light(pairs),
      onmouseleave: light([]),
      onblur: light([]),
    },
  });
  const marked = (parts, side) =>
    parts.map(([text, words]) => {
      const pairs = [...explanation.keys()].filter((place) => words.includes(explanation[place][side]));
      return pairs.length ? el("mark", linked(pairs), text) : text;
    });
  const chip = (pair, place) =>
    el(
      "button",
      {
        class: "chip",
        title: `Carries ${percent(pair.mass)} of the post, over a distance of ${pair.cost.toFixed(2)}`,
        ...linked([place]),
      },
      pair.post_word === pair.article_word ? pair.post_word : `${pair.post_word} → ${pair.article_word}`,
    );
  return {
    text: el("p", { class: "text", dir: "auto" }, marked(pieces, "post_word")),
    pairs: explanation.length > 0 && el("div", { class: "chips" }, explanation.map(chip)),
    article: el(
      "blockquote",
      {},
      el("strong", {}, outLink(article.url, marked(article.title_pieces, "article_word"))),
      article.outlet && el("span", { class: "quiet" }, " · ", el("bdi", {}, article.outlet)),
      el("p", { dir: "auto" }, marked(upToLastWord(article.opening_pieces), "article_word")),
      el("p", { class: "byline" }, ownFields(article.extra)),
    ),
  };
}

// The opening is shown as far as the explanation reaches into it.
function upToLastWord(pieces) {
  const [text, words] = pieces.at(-1) ?? ["", []];
  if (words.length || text.length <= CONTEXT) return pieces;
  return [...pieces.slice(0, -1), [`${text.slice(0, CONTEXT).replace(/\s+\S*$/, "")}…`, []]];
}
