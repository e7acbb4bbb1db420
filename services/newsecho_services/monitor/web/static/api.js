// Calls to the API. The token, if the page has one, lasts as long as the tab.

import { el } from "./dom.js";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const useToken = (token) => sessionStorage.setItem("token", token.replace(/[^ -~]/g, "?"));

async function call(path, query = {}, body = undefined) {
  const token = sessionStorage.getItem("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const response = await fetch(`api/${path}?${search}`, { method: body ? "POST" : "GET", headers, body });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

export const get = async (path, query) => (await call(path, query)).json();

export const post = async (path, body) => (await call(path, {}, JSON.stringify(body))).json();

export async function download(name, query) {
  const href = URL.createObjectURL(await (await call(name, query)).blob());
  el("a", { href, download: `newsecho-${name}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
