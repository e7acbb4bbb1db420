// Who drove a story.

import { storyPath } from "../api.js";
import { el, outLink } from "../dom.js";
import { number, personName, when } from "../format.js";
import { pager, tabs } from "../parts/controls.js";
import { noPosts, note, table } from "../parts/figures.js";

const PAGE = 20;

export const peopleChoice = (place) => ({ order: place.sort ?? "drew" });

export const loadPeople = (get, place, scope) =>
  get(storyPath(place.story, "people"), { ...scope, ...peopleChoice(place), limit: PAGE, offset: place.skip });

export function drawPeople({ people, total, next }, { story, place, here, status }) {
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
      : noPosts(story),
    pager(place, {
      name: "skip",
      size: PAGE,
      shown: people.length,
      next,
      total,
      land: "listed",
      also: { story: story.id },
    }),
    people.length > 0 &&
      note(
        "Replies and quotes are those that others made in this story. Likes and followers are as the network gave them with the post, and so are reposts, unless more were seen here.",
      ),
  ];
}
