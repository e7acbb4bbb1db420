// The page. A view has a `title`, `load(get, place, status)` and `draw(data, place, status)`.
// It may have `exports(data, place, status)`, and is `timeless` if no period applies to it.
// One with no link in the header names the view that it is `under`.

import { restoreScroll } from "./address.js";
import { el, render } from "./dom.js";
import { header } from "./shell/header.js";
import { notices } from "./shell/notices.js";
import { signIn } from "./shell/sign_in.js";
import { toolbar } from "./shell/toolbar.js";
import { unseenAlerts } from "./shell/unseen_alerts.js";
import { start } from "./updates.js";
import * as alerts from "./views/alerts.js";
import * as compare from "./views/compare.js";
import * as editRule from "./views/edit_rule.js";
import * as editWatch from "./views/edit_watch.js";
import * as ours from "./views/ours.js";
import * as outlets from "./views/outlets.js";
import * as rules from "./views/rules.js";
import * as sources from "./views/sources.js";
import * as stories from "./views/stories.js";
import * as topics from "./views/topics.js";
import * as tryText from "./views/try.js";
import * as watch from "./views/watch.js";
import * as watches from "./views/watches.js";

const VIEWS = new Map(
  Object.entries({
    ...{ topics, watches, watch, "edit-watch": editWatch, outlets, ours, compare },
    ...{ alerts, rules, "edit-rule": editRule, try: tryText, sources },
  }),
);

function draw(state) {
  const { status, outage, shown, moving } = state;
  const root = document.getElementById("page");
  if (outage?.status === 401) return render(root, signIn());
  const unseen = unseenAlerts(status, shown?.view === alerts && !document.hidden);
  document.title = `${unseen ? `(${unseen}) ` : ""}${shown ? `${shown.view.title} · ` : ""}newsecho`;
  render(
    root,
    header(state, unseen),
    notices(state),
    el(
      "main",
      { "aria-busy": moving },
      shown && toolbar(shown, status),
      shown?.data &&
        el("div", { key: shown.view.title, class: "view" }, shown.view.draw(shown.data, shown.place, status)),
    ),
  );
}

// Gives the focus, and the top of the screen, to what has just been opened.
function arrive(from, to, land) {
  const returned = restoreScroll();
  if (!from) return;
  const opened = from.view !== to.view || from.story !== to.story;
  const dropped = !document.activeElement.checkVisibility() || document.activeElement === document.body;
  if (!land && !opened && !dropped) return;
  if (opened && !returned) scrollTo(0, 0);
  const ids = [land, to.story ? "story-title" : from.story && `row-${from.story}`, "title"];
  const target = ids.map((id) => document.getElementById(id)).find((one) => one?.checkVisibility());
  target?.focus({ preventScroll: true });
  if (!returned) target?.scrollIntoView({ block: "nearest" });
}

start({ viewAt: (place) => VIEWS.get(place.view) ?? stories, draw, arrive });
