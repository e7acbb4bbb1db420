// Calls to the API. The token, if the page has one, lasts as long as the tab.

import { encoded } from "./address.js";

const SAVE_TIMEOUT_MS = 8000;

// The server's refusal, or with a `status` of 0 its silence. The message can be shown as it is.
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const hasToken = () => Boolean(sessionStorage.getItem("token"));

export const useToken = (token) => sessionStorage.setItem("token", token.replace(/[^ -~]/g, "?"));

async function call(path, query, options, read = (response) => response.json()) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  let response;
  try {
    response = await fetch(`api/${path}?${encoded(query)}`, { headers, ...options });
    if (response.ok) return await read(response);
  } catch {
    throw new ApiError(0, "newsecho is not answering.");
  }
  // A proxy's errors are not JSON.
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error ?? `The server answered HTTP ${response.status}.`);
}

export const get = (path, query = {}, signal = undefined) => call(path, query, { signal });

export const send = (method, path, body, timeout = SAVE_TIMEOUT_MS) =>
  call(path, {}, { method, body: JSON.stringify(body), signal: AbortSignal.timeout(timeout) });

export const post = (...request) => send("POST", ...request);

// Saves an answer as a file. A plain link could not carry the token.
export async function download(path, query) {
  const read = async (response) => [await response.blob(), response.headers.get("Content-Disposition")];
  const [file, disposition] = await call(path, query, {}, read);
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), {
    href,
    download: disposition?.match(/filename="(.+)"/)?.[1] ?? path,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const pathIn = (list) => (id, part) => [list, id && encodeURIComponent(id), part].filter(Boolean).join("/");

export const [storyPath, watchPath, rulePath] = ["stories", "watches", "rules"].map(pathIn);
