// Up to five stories or outlets in one chart.

import { link, periodOf, viewLink } from "../address.js";
import { el } from "../dom.js";
import { count, headline } from "../format.js";
import { lines } from "../parts/charts.js";
import { compareButton, compared, compareQuery, MOST_COMPARED } from "../parts/comparing.js";
import { empty, heading, searchBox, tabs } from "../parts/controls.js";
import { note } from "../parts/figures.js";
import { failure } from "../updates.js";

export const title = "Compare";

const OFFERED = 8;

async function largest(get, place, search) {
  const query = { ...periodOf(place), search, limit: OFFERED };
  const [{ period, stories }, { outlets }] = await Promise.all([
    get("stories", { ...query, order: "total" }),
    get("outlets", query),
  ]);
  return {
    period,
    story: stories.map(({ id, title, posts }) => ({ id, label: headline(title), posts })),
    outlet: outlets.filter((row) => row.outlet).map(({ outlet, posts }) => ({ id: outlet, label: outlet, posts })),
  };
}

export async function load(get, place) {
  const { period, ...offers } = await largest(get, place, place.search);
  const kind = place.top === "outlet" ? "outlet" : "story";
  // A search narrows what is offered, and leaves the chart alone.
  const leading = place.search && !place.compare.length ? await largest(get, place) : offers;
  const chosen = place.compare.length
    ? place.compare
    : leading[kind].slice(0, MOST_COMPARED).map(({ id }) => compared(kind, id));
  const data = { period, offers, kind, query: { ...periodOf(place), ...compareQuery(chosen) } };
  try {
    return { ...data, chart: chosen.length > 0 && (await get("compare", data.query)) };
  } catch (error) {
    // The choice must stay within reach, or a story that has expired could never be taken out of it.
    if (![400, 404].includes(failure(error).status)) throw error;
    return { ...data, refusal: error.message };
  }
}

export const exports = ({ chart, query }) => (chart ? [["This chart", "compare.csv", query]] : []);

export function draw({ offers, kind, chart, refusal }, place, status) {
  const readyMade = { story: "Largest stories", outlet: "Largest outlets" };
  const noChart = status.dated
    ? "There are no posts to compare in this period."
    : "Posts with no times cannot be charted.";
  return [
    el(
      "section",
      { class: "card" },
      el(
        "div",
        { class: "lead" },
        heading("h1", "title", title),
        tabs("Ready-made comparisons", readyMade, place.compare.length ? null : kind, (top) =>
          link({ top, compare: [], search: null }),
        ),
      ),
      (chart && lines("compare", chart, (one) => drawChosen(one, place))) || empty(refusal ?? noChart),
      chart &&
        chart.series.some((one) => one.kind === "outlet") &&
        note("An outlet's line has the posts credited to its own articles, and no shared talk."),
    ),
    el(
      "section",
      { class: "card", key: "offers" },
      el(
        "div",
        { class: "lead" },
        el("h2", {}, `Choose up to ${MOST_COMPARED}`),
        searchBox("Search stories and outlets", place.search),
      ),
      el(
        "div",
        { class: "columns" },
        drawOffers("Stories", "story", offers.story, place),
        drawOffers("Outlets", "outlet", offers.outlet, place),
      ),
    ),
  ];
}

const nameOf = (kind, { id, label }) => el("a", { href: viewLink({ [kind]: id }), dir: "auto" }, label);

function drawChosen(one, place) {
  const others = place.compare.filter((item) => item !== compared(one.kind, one.id));
  const remove = el(
    "a",
    { class: "remove", href: link({ compare: others }), "aria-label": `Remove ${one.label}` },
    "×",
  );
  return [nameOf(one.kind, one), place.compare.length > 0 && remove];
}

const drawOffer = (kind, offer, place) =>
  el(
    "li",
    { key: offer.id },
    el("span", {}, nameOf(kind, offer), " ", el("span", { class: "quiet" }, count(offer.posts, "post"))),
    compareButton(place.compare, kind, offer.id, offer.label),
  );

const drawOffers = (name, kind, offers, place) =>
  el(
    "div",
    { id: `offered-${kind}` },
    el("h3", {}, name),
    offers.length
      ? el(
          "ul",
          { class: "choices" },
          offers.map((offer) => drawOffer(kind, offer, place)),
        )
      : empty("None was found."),
  );
