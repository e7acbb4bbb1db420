// Charts of posts over time. Each is stretched to its box, so its labels are HTML.

import { el } from "../dom.js";
import { between, count, day, duration, hour, number } from "../format.js";
import { redraw } from "../updates.js";

const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const TICK_SPANS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4, 7, 14, 28, 56, 91].map((days) => days * DAY),
];
const MOST_TICKS = 7;
// A label further along than this would run off the chart.
const LAST_TICK = 0.9;

// The step that the reader pointed at. It is kept as a time, because the steps shift as time passes.
let picked = {};

const canvas = (name, width, ...children) =>
  el("svg", { class: name, viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", "aria-hidden": true }, children);

export function sparkline(series) {
  if (!series) return null;
  const most = Math.max(...series.posts, 3);
  const steps = series.posts.length > 1 ? series.posts : [0, ...series.posts];
  const line = steps.map((value, place) => `${place},${96 - (92 * value) / most}`).join(" ");
  const last = steps.length - 1;
  return canvas(
    "sparkline",
    last,
    el("polygon", { points: `0,100 ${line} ${last},100` }),
    el("polyline", { points: line }),
  );
}

// Bars of posts, with the distinct authors among them if the series has those.
export function timeline(name, series) {
  if (!series?.posts.some(Boolean)) return null;
  const { posts, authors } = series;
  const frame = frameOf(name, series, posts);
  const bar = (kind, value, place) =>
    value > 0 &&
    el("rect", { class: kind, x: place + 0.1, width: 0.8, y: frame.y(value), height: 100 - frame.y(value) });
  const bars = posts.map((value, place) => [
    bar(authors ? "posts" : "authors", value, place),
    bar("authors", authors?.[place], place),
  ]);
  const people = authors?.[frame.at] ? `, ${series.estimated ? "≈" : ""}${count(authors[frame.at], "author")}` : "";
  const reading = `${count(posts[frame.at], "post")}${people}`;
  return el(
    "figure",
    { class: "chart" },
    el(
      "figcaption",
      {},
      el("span", { class: "reading" }, el("strong", {}, frame.isPeak && "Peak: ", reading), " ", frame.span),
      authors &&
        el(
          "span",
          {},
          el("span", { class: "key authors" }, "authors"),
          el("span", { class: "key posts" }, "more posts"),
        ),
    ),
    plot(frame, reading, el("rect", { class: "cursor", x: frame.at, width: 1, y: 0, height: 100 }), bars),
  );
}

// A line for each of `series`, which share their steps. `describe(one)` names a line in the legend.
export function lines(name, { series, ...steps }, describe) {
  if (!steps.start || !series.some((one) => one.posts.some(Boolean))) return null;
  const frame = frameOf(
    name,
    steps,
    series[0].posts.map((_, place) => Math.max(...series.map((one) => one.posts[place]))),
  );
  const line = ({ posts }, index) => {
    const points = posts.map((value, place) => `${place + 0.5},${frame.y(value)}`);
    // A round cap on a line of no length is a dot that the stretching leaves round.
    const dot = el("path", { class: "dot", d: `M${points[frame.at]}h0.0001` });
    return el("g", { class: `series-${index}` }, el("polyline", { points: points.join(" ") }), dot);
  };
  const key = (one, index) =>
    el(
      "tr",
      { key: `${one.kind} ${one.id}` },
      el("th", { scope: "row" }, el("div", {}, swatch(index), describe(one))),
      [one.posts[frame.at], one.total].map((value) => el("td", {}, number(value))),
    );
  const head = el(
    "tr",
    {},
    ["Posts", "At the mark", "In all"].map((label) => el("th", { scope: "col" }, label)),
  );
  return el(
    "figure",
    { class: "chart tall" },
    plot(
      frame,
      series.map(({ label, posts }) => `${label}: ${count(posts[frame.at], "post")}`).join("; "),
      el("path", { class: "cursor", d: `M${frame.at + 0.5},0v100` }),
      series.map(line).reverse(),
    ),
    el(
      "table",
      { class: "legend" },
      el("caption", {}, `The mark is at ${frame.span}`),
      el("thead", {}, head),
      el("tbody", {}, series.map(key)),
    ),
  );
}

const swatch = (index) => canvas(`swatch series-${index}`, 1, el("polyline", { points: "0,50 1,50" }));

// The scales, and the step that is read out: the one pointed at, or else the highest.
function frameOf(name, { start, step_seconds: step }, heights) {
  const timeAt = (place) => Date.parse(start) + 1000 * step * place;
  const peak = Math.max(...heights);
  const pointed = picked.name === name ? Math.floor((picked.time - timeAt(0)) / 1000 / step) : -1;
  const at = pointed in heights ? pointed : heights.indexOf(peak);
  const top = roundTop(peak);
  const pick = (place) => {
    const within = Math.min(Math.max(place, 0), heights.length - 1);
    if (within === at) return;
    picked = { name, time: timeAt(within) };
    redraw();
  };
  const span = between(timeAt(at), timeAt(at + 1));
  return {
    length: heights.length,
    step,
    timeAt,
    at,
    pick,
    top,
    span,
    isPeak: heights[at] === peak,
    y: (value) => 100 - (100 * value) / top,
  };
}

// The least round number that is not under `peak` and has a whole half.
function roundTop(peak) {
  const power = 10 ** Math.floor(Math.log10(peak));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10]
    .map((factor) => factor * power)
    .find((top) => top >= peak && top % 2 === 0);
}

// A mouse, a finger or the arrow keys choose a step.
function plot(frame, reading, ...marks) {
  const { length, at, pick, top } = frame;
  const point = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    pick(Math.floor(((clientX - left) / width) * length));
  };
  const onkeydown = (event) => {
    const place = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: length - 1 }[event.key];
    if (place === undefined) return;
    event.preventDefault();
    pick(place);
  };
  const slider = {
    role: "slider",
    tabindex: 0,
    "aria-label": `Posts every ${duration(frame.step)}`,
    "aria-valuemin": 0,
    "aria-valuemax": length - 1,
    "aria-valuenow": at,
    "aria-valuetext": `${frame.span}: ${reading}`,
  };
  return el(
    "div",
    { class: "frame" },
    el(
      "div",
      { class: "scale", "aria-hidden": true },
      [top, top / 2, 0].map((value) => el("span", {}, number(value))),
    ),
    el(
      "div",
      { class: "plot", ...slider, onpointerdown: point, onpointermove: point, onkeydown },
      canvas("drawing", length, marks),
    ),
    el("div", { class: "axis", "aria-hidden": true }, ticks(frame)),
  );
}

// Labels at round local times, which need not be where a step starts.
function ticks({ length, step, timeAt }) {
  const [start, end] = [timeAt(0), timeAt(length)];
  const span =
    TICK_SPANS.find((one) => (length * step) / one <= MOST_TICKS) ??
    DAY * Math.ceil((length * step) / DAY / MOST_TICKS);
  const first = new Date(start);
  const firstDate = first.getDate() + (span >= DAY && first.getHours() + first.getMinutes() > 0 ? 1 : 0);
  const labels = [];
  // By the calendar, so that a change of the clocks leaves them on the hour.
  for (let seconds = 0; ; seconds += span) {
    const time = new Date(first.getFullYear(), first.getMonth(), firstDate, 0, 0, seconds);
    const share = (time - start) / (end - start);
    if (share > LAST_TICK) return labels;
    if (share >= 0) labels.push(el("span", { style: { left: `${100 * share}%` } }, (seconds % DAY ? hour : day)(time)));
  }
}
