// What is chosen for the comparison. In the address, each is `story:ID` or `outlet:NAME`.

import { currentPlace, go, link } from "../address.js";
import { el } from "../dom.js";

export const MOST_COMPARED = 5;

export const compared = (kind, id) => `${kind}:${id}`;

export function compareQuery(chosen) {
  const of = (kind) => chosen.filter((one) => one.startsWith(`${kind}:`)).map((one) => one.slice(kind.length + 1));
  return { story: of("story"), outlet: of("outlet") };
}

// Adds a story or an outlet to `chosen`, or takes it out.
export function compareButton(chosen, kind, id, name) {
  const item = compared(kind, id);
  const pressed = chosen.includes(item);
  const full = !pressed && chosen.length >= MOST_COMPARED;
  const onclick = () => {
    // A second press may come before the first has been drawn.
    const others = currentPlace().compare.filter((one) => one !== item);
    go(link({ compare: pressed ? others : [...others, item].slice(0, MOST_COMPARED) }), { replace: true });
  };
  const title = full ? `${MOST_COMPARED} at most can be compared` : null;
  return el(
    "button",
    { class: "small toggle", "aria-pressed": pressed, "aria-label": `Compare ${name}`, disabled: full, title, onclick },
    "Compare",
  );
}
