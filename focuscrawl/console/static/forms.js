// The inputs that the forms for a new crawl and for a crawl's settings share.

import { field, h } from "./dom.js";
import { t } from "./words.js";

export const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
export const numberIn = (input) => (input.value === "" ? null : Number(input.value));

export function seedsInput() {
  return h("textarea", { rows: 3, spellcheck: "false", placeholder: "https://example.org/" });
}

/** Inputs for the options that hold for a whole crawl. `read()` gives them as the API takes them. */
export function optionInputs(options) {
  const inputs = {
    max_pages: h("input", { type: "number", min: 1, value: options.max_pages, placeholder: t("No limit") }),
    delay: h("input", { type: "number", min: 0, max: 240, step: "any", value: options.delay ?? 1 }),
    scope: h("select", h("option", { value: "web" }, t("Anywhere")),
      h("option", { value: "seeds", selected: options.scope === "seeds" }, t("Only on the seeds’ sites"))),
  };
  return {
    inputs,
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
