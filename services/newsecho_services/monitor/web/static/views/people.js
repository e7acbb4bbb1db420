// Who drove a story or a watch.

import { el, outLink } from "../dom.js";
import { number, personName, when } from "../format.js";
import { pager, tabs } from "../parts/controls.js";
import { noPosts, note, table } from "../parts/figures.js";

const PAGE = 20;

export const peopleChoice = (place) => ({ order: place.sort ?? "drew" });

export const loadPeople = (get, path, place, scope) =>
  get(path, { ...scope, ...peopleChoice(place), limit: PAGE, offset: place.skip });

// `counts` are the story's or the watch's, and `also` is what a link to another page of the list must say.
export function drawPeople({ people, total, next }, { counts, place, here, status, also }) {
  const orders = {
    drew: "Drew the most",
    earliest: status.dated && "Earliest",
    followers: "Most followers",
    posts: "Most posts",
  };
  const figure = (label, name) => ({ label, cell: (person) => (person[name] === null ? "–" : number(person[name])) });
  const who = (person) => [
    person.author
      ? el(
          "a",
          {
            class: "author",
            href: here({ tab: null, sort: "earliest", author: person.author }),
            dir: "auto",
            "data-land": "listed",
          },
          personName(person),
        )
      : (personName(person) ?? "(no author)"),
    el(
      "span",
      { class: "byline" },
      person.first_post_at && el("span", {}, `from ${when(person.first_post_at)}`),
      person.permalink && outLink(person.permalink, "Open the post"),
    ),
  ];
  const columns = [
    { label: "Author", kind: "name", cell: who },
    ...["Posts", "Replies", "Quotes", "Reposts", "Likes", "Followers"].map((label) =>
      figure(label, label.toLowerCase()),
    ),
  ];
  return [
    el(
      "div",
      { class: "bar" },
      tabs("Order of people", orders, peopleChoice(place).order, (sort) => here({ sort })),
    ),
    people.length
      ? table("People", columns, people, (person) => ({ key: person.author ?? person.post_id }))
      : noPosts(counts),
    pager(place, {
      name: "skip",
      size: PAGE,
      shown: people.length,
      next,
      total,
      land: "listed",
      also,
    }),
    people.length > 0 &&
      note(
        "Replies and quotes are those that others made among these posts. Likes and followers are as the network gave them with the post, and so are reposts, unless more were seen here.",
      ),
  ];
}
