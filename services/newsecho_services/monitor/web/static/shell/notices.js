// What the reader must know before trusting the figures.

import { viewLink } from "../address.js";
import { el } from "../dom.js";
import { count, when } from "../format.js";
import { overall, troubles, waitingFor } from "../parts/health.js";

const notice = (key, tone, ...children) => el("p", { key, class: `notice ${tone}` }, children);

export function notices({ status, outage, shown }) {
  return el(
    "div",
    { id: "notices", role: "status" },
    outage ? outageNotice(outage, status) : [status && sourcesNotice(status), shown?.error && viewNotice(shown)],
    status?.warning && notice("warning", "doubtful", status.warning),
    status?.undated_posts > 0 && notice("undated", "idle", undated(status)),
  );
}

function outageNotice(outage, status) {
  const age = status?.dated ? ` What you see is from ${when(status.now)}.` : "";
  return notice("outage", "bad", el("strong", {}, outage.message), ` Trying again.${age}`);
}

function sourcesNotice(status) {
  const [waiting, [cause, ...others]] = [waitingFor(status), troubles(status)];
  if (!status.live || !(waiting || cause)) return null;
  const [label, tone] = overall(status);
  return notice(
    "sources",
    tone,
    el("strong", {}, waiting || `${label}.`),
    ` ${cause ?? ""} `,
    others.length > 0 && `${count(others.length, "more source needs", "more sources need")} attention. `,
    el("a", { href: viewLink({ view: "sources" }) }, "See the sources"),
  );
}

const viewNotice = ({ error, data }) =>
  notice(
    "view",
    "bad",
    `This view could not be ${data ? "updated" : "shown"}. ${error.message} `,
    !data && el("a", { href: "#" }, "Start again"),
  );

const undated = ({ dated, undated_posts }) =>
  dated
    ? `No time is known for ${count(undated_posts, "post")}. They count in the totals, but in no chart, date range or alert.`
    : "These posts have no times, so there are no charts, date ranges or alerts.";
