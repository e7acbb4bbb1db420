// Keeping the page up to date. The status and the view are asked for apart, so that a slow view cannot hide a hang.

import { currentPlace, followAddress } from "./address.js";
import { ApiError, get } from "./api.js";

const REFRESH_MS = 2000;
// With the pause between two requests, this reports a hang within 8 seconds.
const STATUS_TIMEOUT_MS = 6000;
const VIEW_TIMEOUT_MS = 30_000;

export const state = {
  // The last answer about the status, and the error if the latest request had none.
  status: null,
  outage: null,
  // What is on show: `view`, `place`, and `data` or `error`. It stays until the next has been fetched.
  shown: null,
  // Whether the address has changed since.
  moving: true,
};

let page;
let loading = null;
let landing;
let drawing = false;

export function redraw() {
  // Removing the focused element calls its blur handler, which may ask for a drawing in the middle of this one.
  if (drawing) return queueMicrotask(redraw);
  drawing = true;
  try {
    page.draw(state);
  } finally {
    drawing = false;
  }
}

// A failure of the API as a value. Any other error is a fault of the page's own.
export function failure(error) {
  if (error instanceof ApiError) return error;
  throw error;
}

async function refreshStatus() {
  try {
    Object.assign(state, { status: await get("status", {}, AbortSignal.timeout(STATUS_TIMEOUT_MS)), outage: null });
  } catch (error) {
    state.outage = failure(error);
  }
  redraw();
}

async function refreshView() {
  if (!state.status) return;
  loading?.abort();
  const mine = (loading = new AbortController());
  const signal = AbortSignal.any([mine.signal, AbortSignal.timeout(VIEW_TIMEOUT_MS)]);
  const place = currentPlace();
  const shown = { view: page.viewAt(place), place };
  try {
    shown.data = await shown.view.load((path, query) => get(path, query, signal), place, state.status);
  } catch (error) {
    shown.error = failure(error);
  }
  if (loading !== mine) return;
  loading = null;
  const { shown: before, moving } = state;
  // What was there stays readable while the server is away.
  if (shown.error && !moving) shown.data = before.data;
  Object.assign(state, { shown, moving: false });
  redraw();
  if (moving) page.arrive(before?.place, place, landing);
}

// Brings everything up to date now, as after a change that the user has made.
export async function refresh() {
  await refreshStatus();
  await refreshView();
}

async function repeat(step) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    await step().catch(reportError);
  }
}

// `parts` has `viewAt(place)`, `draw(state)`, and `arrive(from, to, land)` for when a new address has been drawn.
export function start(parts) {
  page = parts;
  followAddress((land) => {
    landing = land;
    state.moving = true;
    redraw();
    refreshView();
  });
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
  refresh();
  // A hidden tab still shows new alerts in its title.
  repeat(refreshStatus);
  repeat(async () => document.hidden || loading || state.outage || refreshView());
}

// Something that the user asks for, which is `busy` while it runs and keeps its `error` until the next try.
export class Action {
  busy = false;
  error = null;

  async run(work) {
    if (this.busy) return;
    Object.assign(this, { busy: true, error: null });
    redraw();
    try {
      await work();
    } catch (error) {
      this.error = failure(error);
    } finally {
      this.busy = false;
      redraw();
    }
  }
}
