// Whose articles travel.

import { link, periodOf, viewLink } from "../address.js";
import { el } from "../dom.js";
import { between, number, outletName, percent } from "../format.js";
import { timeline } from "../parts/charts.js";
import { compareButton } from "../parts/comparing.js";
import { empty, heading, pager, searchBox } from "../parts/controls.js";
import { authors, change, estimateNote, figures, meter, note, table } from "../parts/figures.js";
import { oursButton, oursFailure } from "../parts/our_outlets.js";

export const title = "Outlets";

const PAGE = 50;

const choiceOf = (place) => ({ ...periodOf(place), order: place.order ?? "posts", search: place.search });

export async function load(get, place) {
  const [overview, list] = await Promise.all([
    get("overview", periodOf(place)),
    get("outlets", { ...choiceOf(place), limit: PAGE, offset: place.offset }),
  ]);
  return { period: list.period, overview, list };
}

export const exports = (_, place) => [["These outlets", "outlets.csv", choiceOf(place)]];

export const draw = ({ overview, list }, place, status) => [
  el(
    "section",
    { class: "card" },
    heading("h1", "title", title),
    figures(
      [
        number(overview.posts),
        "posts",
        overview.before && change(overview.change, overview.before.posts, overview.posts),
      ],
      [authors(overview), "authors"],
      [number(overview.stories), "stories"],
      [number(list.posts), "for one outlet"],
      [number(list.ambiguous), "shared talk"],
    ),
    timeline("overview", overview.timeline),
  ),
  el(
    "section",
    { class: "card", key: "table" },
    el(
      "div",
      { class: "bar" },
      searchBox("Search outlets", place.search),
      el(
        "span",
        { class: "keys" },
        el("span", { class: "key links" }, "links"),
        el("span", { class: "key talk" }, "talk"),
        el("span", { class: "key shared" }, "shared talk"),
      ),
    ),
    oursFailure(),
    list.total
      ? table(title, columns(list, place, status), list.outlets, (row) => ({
          key: row.outlet,
          class: row.ours ? "ours" : null,
        }))
      : empty(place.search ? "No outlet has that name." : "No outlet had an article or a post in this period."),
    pager(place, { size: PAGE, shown: list.outlets.length, next: list.next, total: list.total }),
    note(
      "An outlet's posts are its links and the talk about its own articles. Shared talk is about a story that several outlets carried, and fits no one of them. ",
      list.before
        ? `The change is on ${between(list.before.from, list.before.to)}.`
        : "No change is shown, because the period before was not counted in full.",
    ),
    estimateNote([overview, ...list.outlets]),
  ),
];

function columns(list, place, status) {
  const sort = (order) => ({
    href: link({ order, offset: null }),
    chosen: order === choiceOf(place).order,
    ascending: order === "name",
  });
  const most = Math.max(...list.outlets.map((row) => row.posts + row.shared), 1);
  const name = (row) => [
    row.outlet
      ? el("a", { href: viewLink({ outlet: row.outlet, order: "total" }), dir: "auto" }, row.outlet)
      : outletName(row.outlet),
    meter({ links: row.by_link / most, talk: (row.posts - row.by_link) / most, shared: row.shared / most }),
  ];
  return [
    { label: "Outlet", kind: "name", sort: sort("name"), cell: name },
    { label: "Posts", sort: sort("posts"), cell: (row) => el("strong", {}, number(row.posts)) },
    list.before && {
      label: "Change",
      sort: sort("change"),
      cell: (row) => change(row.change, row.posts_before, row.posts),
    },
    { label: "Share", hint: "Of the posts credited to any outlet", cell: (row) => percent(row.share) },
    { label: "Authors", cell: authors },
    { label: "Links", hint: "Posts that link to it", sort: sort("links"), cell: (row) => number(row.by_link) },
    {
      label: "Talk",
      hint: "Posts about its own articles, with no link",
      cell: (row) => number(row.posts - row.by_link),
    },
    { label: "Shared talk", hint: "Posts about stories that it shares with others", cell: (row) => number(row.shared) },
    { label: "Stories", hint: "Stories that it began to cover in the period", cell: (row) => number(row.stories) },
    {
      label: "First",
      hint: "Shared stories that it published first",
      sort: sort("first"),
      cell: (row) => number(row.first),
    },
    {
      label: "Choose",
      kind: "buttons",
      cell: (row) =>
        row.outlet && [oursButton(row, status), compareButton(place.compare, "outlet", row.outlet, row.outlet)],
    },
  ];
}
