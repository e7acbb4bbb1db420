// What the state of the sources means for the reader.

const OVERALL = {
  live: ["Live", "good"],
  starting: ["Starting", "idle"],
  degraded: ["Partly live", "doubtful"],
  down: ["Not receiving", "bad"],
  ended: ["Input ended", "doubtful"],
};

// A label and a tone. Only sources that are known to work are called live.
export function overall({ live, sources_state }) {
  return live ? (OVERALL[sources_state] ?? ["Running", "idle"]) : ["Replay", "idle"];
}

export function toneOf({ state, kind }) {
  if (state === "ok") return "good";
  if (state === "failing" || state === "stalled") return "bad";
  return state === "starting" || (state === "ended" && kind === "file") ? "idle" : "doubtful";
}

export const waitingFor = ({ waiting_for: kinds }) => (kinds?.length ? `Waiting for ${kinds.join(" and ")}.` : "");

// A sentence for each source that needs attention.
export const troubles = ({ sources = [] }) =>
  sources
    .filter((source) => source.carries !== "text" && ["bad", "doubtful"].includes(toneOf(source)))
    .map((source) => {
      const error = source.state === "failing" && source.last_error?.message;
      return `${source.name}: ${(error || source.detail || source.state).replace(/\.$/, "")}.`;
    });
