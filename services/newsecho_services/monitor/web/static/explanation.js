// A post beside its article. Pointing at a word of either, or at a pair, lights up its partners.

import { el, outLink } from "./dom.js";

const CONTEXT = 70;

export function explained({ pieces, article, explanation }) {
  const linked = [];
  const light = (pairs) => {
    for (const [node, own] of linked) node.classList.toggle("lit", own.some((pair) => pairs.includes(pair)));
  };
  const link = (tag, attributes, pairs, text) => {
    const [on, off] = [() => light(pairs), () => light([])];
    const node = el(tag, { ...attributes, mouseenter: on, mouseleave: off, focus: on, blur: off, click: on }, text);
    linked.push([node, pairs]);
    return node;
  };
  const marked = (parts, side) =>
    parts.map(([text, words]) =>
      words.length ? link("mark", {}, explanation.filter((pair) => words.includes(pair[side])), text) : text,
    );
  const chip = (pair) =>
    link(
      "button",
      { class: "chip", title: `Carries ${Math.round(100 * pair.mass)}% of the post, over a distance of ${pair.cost.toFixed(2)}` },
      [pair],
      pair.post_word === pair.article_word ? pair.post_word : `${pair.post_word} → ${pair.article_word}`,
    );
  return {
    text: el("p", { class: "text", dir: "auto" }, marked(pieces, "post_word")),
    pairs: el("div", { class: "chips" }, explanation.map(chip)),
    article: el(
      "blockquote",
      {},
      el("strong", {}, outLink(article.url, marked(article.title_pieces, "article_word"))),
      article.outlet && el("bdi", { class: "quiet" }, ` · ${article.outlet}`),
      el("p", { dir: "auto" }, marked(upToLastWord(article.opening_pieces), "article_word")),
    ),
  };
}

// The opening is shown as far as the explanation reaches into it.
function upToLastWord(pieces) {
  const [text, words] = pieces.at(-1) ?? ["", []];
  if (words.length || text.length <= CONTEXT) return pieces;
  return [...pieces.slice(0, -1), [`${text.slice(0, CONTEXT).replace(/\s+\S*$/, "")}…`, []]];
}
