// Numbers, times and names as text. Times are in the browser's zone.

export const number = (value) => value.toLocaleString();

export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${number(Math.round(100 * share))}%`;
}

const DAY = { day: "numeric", month: "short" };
const HOUR = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const [inFull, asDay, asHour] = [{ ...DAY, ...HOUR, year: "numeric", timeZoneName: "short" }, DAY, HOUR].map(
  (options) => new Intl.DateTimeFormat([], options),
);

export const when = (time) => inFull.format(new Date(time));

export const between = (start, end) => inFull.formatRange(new Date(start), new Date(end));

export const day = (time) => asDay.format(new Date(time));

export const hour = (time) => asHour.format(new Date(time));

export function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)} s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)} min`;
  return seconds < 86400 ? `${+(seconds / 3600).toFixed(1)} h` : count(Math.round(seconds / 86400), "day");
}

const UNITS = { s: "second", m: "minute", h: "hour", d: "day", w: "week" };

// A length of time as a rule has it, such as 15m.
export const span = (text) => count(parseFloat(text), UNITS[text.trim().at(-1).toLowerCase()]);

export const headline = (title) => title || "(no headline)";

export const outletName = (outlet) => outlet || "(no outlet)";

export const personName = ({ handle, author }) => (handle ? `@${handle}` : author);
