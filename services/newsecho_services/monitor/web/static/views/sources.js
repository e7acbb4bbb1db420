// Where the posts and the news come from, and how each source is doing.

import { el } from "../dom.js";
import { number, when } from "../format.js";
import { empty, heading } from "../parts/controls.js";
import { figures, table } from "../parts/figures.js";
import { toneOf } from "../parts/health.js";

export const title = "Sources";
export const timeless = true;

const STATES = {
  starting: "Starting",
  ok: "Working",
  waiting: "Waiting",
  degraded: "Partly failing",
  stalled: "Stalled",
  failing: "Failing",
  ended: "Ended",
};

const COLUMNS = [
  { label: "Source", kind: "name", cell: drawSource },
  {
    label: "State",
    kind: "remark",
    cell: (source) => el("span", { class: `light ${toneOf(source)}` }, STATES[source.state] ?? source.state),
  },
  { label: "Read", cell: (source) => number(source.records) },
  { label: "Rejected", cell: (source) => number(source.rejected) },
  {
    label: "Last record",
    kind: "remark",
    cell: (source) => (source.last_record ? when(source.last_record) : "None yet"),
  },
];

// The status has it all.
export const load = async () => ({});

export const draw = (_data, _place, status) =>
  el(
    "section",
    { class: "card" },
    heading("h1", "title", title),
    figures(
      [number(status.articles), "articles to match against"],
      [number(status.posts_seen), "posts read since the start"],
      [number(status.posts_matched), "matched posts kept"],
    ),
    status.sources?.length
      ? table(title, COLUMNS, status.sources, (source) => ({ key: source.name }))
      : empty(
          status.live
            ? "No source reports to this monitor, so it cannot tell a quiet day from a broken feed."
            : "This is a replay, so nothing more is coming in.",
        ),
  );

function drawSource({ name, detail, last_error: error, retry_at, failing }) {
  const line = (...children) => el("span", { class: "byline" }, el("span", {}, children));
  return [
    el("bdi", {}, name),
    detail !== error?.message && detail && line(detail),
    error && line(`Last error, ${when(error.at)}: `, el("bdi", {}, error.message)),
    retry_at && line(`Next try: ${when(retry_at)}`),
    failing?.map((feed) => line(el("bdi", {}, feed.name), ": ", el("bdi", {}, feed.message))),
  ];
}
