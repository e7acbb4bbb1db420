// Choosing the period. Dates go into the address as times, so that it means the same in every zone.

import { go, link } from "../address.js";
import { el } from "../dom.js";
import { between } from "../format.js";
import { select } from "../parts/controls.js";

const LAST = {
  "24h": "Last 24 hours",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  "90d": "Last 90 days",
  "365d": "Last 365 days",
};
const CLEARED = { last: null, from: null, to: null, offset: null, skip: null };

// The local date of a time, as a date field has it.
function dateOf(time) {
  const moment = new Date(time);
  return Number.isNaN(+moment) ? "" : new Date(moment - 60_000 * moment.getTimezoneOffset()).toISOString().slice(0, 10);
}

const plainDate = (text) => text?.match(/^\d{4}-\d\d-\d\d$/)?.[0];

function midnight(date, daysLater = 0) {
  const moment = new Date(`${date}T00:00`);
  moment.setDate(moment.getDate() + daysLater);
  return moment.toISOString().replace(".000", "");
}

const datesLink = (first, last) => link({ ...CLEARED, from: midnight(first), to: midnight(last, 1) });

export function periodPicker(place, period, status) {
  const custom = Boolean(place.from || place.to);
  const first = plainDate(place.from) ?? dateOf(place.from ?? period?.from ?? status.now);
  // A time ends the period before it, and a date after it.
  const last = plainDate(place.to) ?? dateOf(Date.parse(place.to ?? period?.to ?? status.now) - 1);
  const choices = [
    ["", place.view === "alerts" || !status.posts_from ? "All so far" : "Recent posts"],
    ...Object.entries({ ...LAST, ...(place.last && { [place.last]: LAST[place.last] ?? `Last ${place.last}` }) }),
    ["dates", "Choose dates…"],
  ];
  const choose = (value) => go(value === "dates" ? datesLink(first, last) : link({ ...CLEARED, last: value }));
  return el(
    "div",
    { class: "period" },
    select("Period", choices, custom ? "dates" : (place.last ?? ""), choose),
    custom && [dateField("From", first), dateField("To", last)],
    period?.from && period.to && el("span", { id: "period", class: "quiet" }, between(period.from, period.to)),
  );
}

// A date that crosses the other takes it along.
function chooseDate({ target }) {
  const fields = [...target.closest(".period").querySelectorAll("input")];
  if (!fields.every((field) => field.validity.valid)) return;
  const [first, last] = fields.map((field) => field.value);
  go(first <= last ? datesLink(first, last) : datesLink(target.value, target.value), { replace: true });
}

function dateField(label, value) {
  const choose = (event) => event.target.value !== value && chooseDate(event);
  // A field reports a change at each digit typed, and a date half typed would drag the other field with it.
  const onkeydown = (event) => (event.key === "Enter" ? choose(event) : (event.target.dataset.typing = "yes"));
  const onpointerdown = ({ target }) => delete target.dataset.typing;
  const onchange = (event) => event.target.dataset.typing || choose(event);
  const limits = { type: "date", required: true, min: "1970-01-02", max: "9998-12-31" };
  return el(
    "label",
    { key: label },
    `${label} `,
    el("input", { ...limits, value, onkeydown, onpointerdown, onchange, onblur: choose }),
  );
}
