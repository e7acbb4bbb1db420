// Asking for the page's token.

import { hasToken, useToken } from "../api.js";
import { el } from "../dom.js";
import { form } from "../parts/controls.js";
import { refresh } from "../updates.js";

function open({ token }) {
  useToken(token.trim());
  refresh();
}

export const signIn = () =>
  el(
    "main",
    { id: "sign-in", class: "card" },
    el("h1", {}, "newsecho"),
    form(
      open,
      el("label", { for: "token" }, "This page needs its token."),
      el("input", { id: "token", name: "token", type: "password", autocomplete: "off", required: true }),
      el("button", { class: "primary" }, "Open"),
    ),
    el("p", { class: "failure", role: "alert" }, hasToken() && "That token is not right."),
  );
