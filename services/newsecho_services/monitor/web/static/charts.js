// The sparkline and the timeline. Both are stretched to their box, and their labels are HTML.

import { count, duration, el, svg, when } from "./dom.js";

const frame = (name, width, label, ...children) =>
  svg("svg", { class: name, viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label }, children);

export function sparkline({ posts, step_seconds }) {
  const most = Math.max(...posts, 3);
  const steps = posts.length > 1 ? posts : [0, ...posts];
  const line = steps.map((value, place) => `${place},${96 - (92 * value) / most}`).join(" ");
  const last = steps.length - 1;
  return frame(
    "sparkline",
    last,
    `Posts every ${duration(step_seconds)}`,
    svg("polygon", { points: `0,100 ${line} ${last},100` }),
    svg("polyline", { points: line }),
  );
}

export function timeline({ start, step_seconds, posts, authors }) {
  const most = Math.max(...posts, 1);
  const timeAt = (place) => when(Date.parse(start) + 1000 * step_seconds * place);
  const bar = (name, place, value) =>
    svg("rect", { class: name, x: place + 0.1, width: 0.8, y: 100 - (100 * value) / most, height: (100 * value) / most });
  const bars = posts.map((value, place) =>
    svg(
      "g",
      {},
      svg("title", {}, `${timeAt(place)}: ${count(value, "post")}, ${count(authors[place], "author")}`),
      bar("posts", place, value),
      bar("authors", place, authors[place]),
    ),
  );
  return el(
    "figure",
    {},
    el(
      "figcaption",
      {},
      el("span", {}, `Peak: ${count(Math.max(...posts), "post")} in ${duration(step_seconds)}`),
      el("span", {}, el("span", { class: "key authors" }, "authors"), el("span", { class: "key posts" }, "more posts")),
    ),
    frame("timeline", posts.length, "Posts and authors over time", bars),
    el("div", { class: "axis" }, [0, posts.length / 2, posts.length].map((place) => el("span", {}, timeAt(place)))),
  );
}
