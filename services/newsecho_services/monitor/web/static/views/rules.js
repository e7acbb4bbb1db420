// The alert rules, each in a sentence.

import { viewLink } from "../address.js";
import { rulePath, send } from "../api.js";
import { el } from "../dom.js";
import { count, number, span, when } from "../format.js";
import { empty, failed, heading } from "../parts/controls.js";
import { badge, note } from "../parts/figures.js";
import { Action, refresh } from "../updates.js";
import { alertTabs } from "./alerts.js";

export const title = "Rules";
export const under = "alerts";
export const timeless = true;

const ONLY_SHOWN = ["id", "source", "problem", "watch_names", "alerts", "last_alert_at"];
const SOURCES = { file: "from the rules file", default: "default" };

const pausing = new Action();

export const load = (get) => get("rules");

// A listed rule as the API takes it back.
export const settingsOf = (rule) =>
  Object.fromEntries(Object.entries(rule).filter(([name]) => !ONLY_SHOWN.includes(name)));

export function condition(rule) {
  const enough = `${count(rule.min_authors, "author")}${rule.min_posts ? ` and ${count(rule.min_posts, "post")}` : ""}`;
  if (rule.kind === "topic") return `${enough} in all, with no article yet.`;
  const spike = rule.spike ? `, and ${number(rule.spike)} times the usual of the last ${span(rule.baseline)}` : "";
  return `${enough} within ${span(rule.within)}${spike}. Then it rests for ${span(rule.cooldown)}.`;
}

function scope(rule) {
  const some = (lead, items) => (items.length ? ` ${lead} ${items.map((item) => `“${item}”`).join(" or ")}` : "");
  if (rule.kind === "watch") {
    return rule.watches.length
      ? some("The watch", rule.watch_names.length ? rule.watch_names : rule.watches)
      : "Any watch";
  }
  const filters = [some("from", rule.outlets), some("with", rule.words), some("without", rule.without_words)];
  return `Any ${rule.kind}${filters.filter(Boolean).join(",")}`;
}

export const draw = ({ rules }) =>
  el(
    "section",
    { class: "card" },
    el(
      "div",
      { class: "bar" },
      heading("h1", "title", "Alerts"),
      el("a", { class: "button primary", href: viewLink({ view: "edit-rule" }) }, "Add a rule"),
    ),
    alertTabs("rules"),
    failed("The rule was not changed.", pausing),
    el("ul", { id: "rules", class: "entries" }, rules.map(drawRule)),
    !rules.length && empty("There is no rule, so no alert is raised."),
    note("Alerts go to the webhooks and mail addresses that the monitor was started with, which the page never sees."),
  );

function drawRule(rule) {
  const pause = () =>
    pausing.run(async () => {
      await send("PUT", rulePath(rule.id), { ...settingsOf(rule), paused: !rule.paused });
      await refresh();
    });
  const [toggle, open] = [rule.paused ? "Resume" : "Pause", rule.source === "file" ? "Preview" : "Change"];
  const [state, tone] = rule.paused ? ["Paused", "idle"] : rule.problem ? ["Not in force", "doubtful"] : ["On", "good"];
  return el(
    "li",
    { key: rule.id },
    el(
      "div",
      {},
      el("h2", { dir: "auto" }, rule.name),
      el(
        "p",
        { class: "byline" },
        el("span", { class: `light ${tone}` }, state),
        SOURCES[rule.source] && badge(SOURCES[rule.source], "idle"),
      ),
    ),
    el(
      "div",
      {},
      el("p", {}, el("strong", {}, scope(rule))),
      el("p", {}, condition(rule)),
      rule.problem && el("p", { class: "outcome" }, rule.problem),
      el(
        "p",
        { class: "byline" },
        rule.alerts ? `${count(rule.alerts, "alert")}, the latest on ${when(rule.last_alert_at)}` : "No alert yet",
      ),
    ),
    el(
      "div",
      { class: "buttons-row" },
      rule.source !== "file" && el("button", { "aria-label": `${toggle} ${rule.name}`, onclick: pause }, toggle),
      el(
        "a",
        { class: "button", "aria-label": `${open} ${rule.name}`, href: viewLink({ view: "edit-rule", rule: rule.id }) },
        open,
      ),
    ),
  );
}
