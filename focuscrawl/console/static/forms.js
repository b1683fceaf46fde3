// The inputs that several forms share, and what the user has typed into any form.

import { field, h } from "./dom.js";
import { t } from "./words.js";

export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
export const numberIn = (input) => (input.value === "" ? null : Number(input.value));

addEventListener("input", ({ target }) => (target.dataset.edited = ""), true);

export const isEdited = (input) => "edited" in input.dataset;

/** Those of `values` whose input, under the same key, the user has edited. */
export const edited = (inputs, values) => Object.fromEntries(Object.entries(values).filter(([key]) => isEdited(inputs[key])));

/** Sets an input as the user would. */
export function enter(input, value) {
  input[typeof value === "boolean" ? "checked" : "value"] = value;
  for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
}

/** Notes what is typed in `root`, and returns a function that types it again once that is redrawn. */
export function typedIn(root) {
  const inputs = () => {
    const all = [...root.querySelectorAll("input, textarea, select")];
    return new Map(all.map((input, place) => [input.name || `${place} of ${all.length}`, input]));
  };
  const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.value);
  const typed = [...inputs()].filter(([, input]) => isEdited(input)).map(([key, input]) => [key, valueOf(input)]);
  return () => {
    const fresh = inputs();
    for (const [key, value] of typed.filter(([name]) => fresh.has(name))) {
      const input = fresh.get(key);
      if (valueOf(input) !== value) enter(input, value);
      input.dataset.edited = "";
      input.closest("details:not(.menu)")?.setAttribute("open", "");
    }
  };
}

export const urlsInput = (name, rows = 3) => h("textarea", { name, rows, spellcheck: "false", placeholder: "https://example.org/" });

export const passwordInput = (required) => h("input", { type: "password", name: "password", required, autocomplete: "off" });

/** `read()` gives the login as the API takes it, or nothing if none is typed. */
export function loginInputs({ url, user, required = false }) {
  const inputs = [
    h("input", { name: "login", value: url, required, spellcheck: "false", placeholder: "https://example.org/login" }),
    h("input", { name: "user", value: user, required, autocomplete: "off" }),
    passwordInput(required),
  ];
  const isUsed = () => required || inputs.some((input) => input.value);
  return {
    fields: h("div.stack", { oninput: () => inputs.forEach((input) => (input.required = isUsed())) },
      field(t("Login page"), inputs[0]),
      h("div.columns", field(t("User name"), inputs[1]), field(t("Password"), inputs[2])),
      h("small.dim", t("Use an account that may only read. The password is never written to disk."))),
    read: () => isUsed() && { login: { url: inputs[0].value.trim(), user: inputs[1].value }, password: inputs[2].value },
  };
}

/** Inputs for the options that hold for a whole crawl. `read()` gives them as the API takes them. */
export function optionInputs(options) {
  const inputs = {
    max_pages: h("input", { type: "number", name: "max_pages", min: 1, max: 1e15, placeholder: t("No limit") }),
    delay: h("input", { type: "number", name: "delay", min: 0, max: 240, step: "any" }),
    scope: h("select", { name: "scope" }, h("option", { value: "web" }, t("Anywhere")), h("option", { value: "seeds" }, t("Only on the seeds’ sites"))),
  };
  /** Shows these options, in the inputs that the user has left alone. */
  const follow = ({ max_pages, delay = 1, scope = "web" }) => {
    for (const [key, value] of Object.entries({ max_pages, delay, scope })) {
      if (!isEdited(inputs[key]) && inputs[key].value !== String(value ?? "")) inputs[key].value = value ?? "";
    }
  };
  follow(options);
  return {
    inputs,
    follow,
    fields: h("div.columns",
      field(t("Budget"), inputs.max_pages, t("Pages to download in all")),
      field(t("Delay"), inputs.delay, t("Seconds between requests to a site")),
      field(t("Follow links"), inputs.scope)),
    read: () => ({
      max_pages: numberIn(inputs.max_pages),
      delay: numberIn(inputs.delay),
      scope: inputs.scope.value,
    }),
  };
}
