// Words the crawler's reasons, each a code with parameters, from the crawler's own catalogue.

import { language, moment, t } from "./words.js";

let catalogue;

export async function loadCatalogue(get) {
  catalogue ??= await get(["messages"], { flags: false });
}

/** Python's formats, as far as the catalogue uses them: d, ",d", g, ".2f" and "+.2f". */
function formatted(value, format) {
  if (typeof value === "object") return worded(value);
  if (/^\d{4}-\d\d-\d\dT[\d:]{8}Z$/.test(value)) return moment(value);
  if (value === "'topic'") return `'${t("topic")}'`;
  if (format.includes(",")) return value.toLocaleString("en");
  const sign = format.includes("+") && value >= 0 ? "+" : "";
  return format.endsWith(".2f") ? sign + value.toFixed(2) : value;
}

/** A few reasons have an English word as their first parameter. */
function translated({ code, params }) {
  if (!["listing", "cut_listing", "rule_link"].includes(code)) return params;
  const words = { sitemap: t("sitemap"), feed: t("feed"), next: t("next"), detail: t("detail") };
  return [words[params[0]] ?? params[0], ...params.slice(1)];
}

export const worded = (reason) =>
  catalogue[language()][reason.code].replace(/{(\d)([^}]*)}/g, (_, place, format) => formatted(translated(reason)[place], format));

/** Whether a reason has one of these codes, at any depth. */
export const mentions = (reason, ...codes) =>
  codes.includes(reason.code) || reason.params.some((part) => part?.code && mentions(part, ...codes));

/** A reason as a sentence. Its English `text` serves where there is no code, or no catalogue yet. */
export function explain(text, reason) {
  const words = reason && catalogue ? worded(reason) : text;
  return language() === "zh" ? words : words.replace(/^[a-z](?=[a-z]*[ ,])/, (first) => first.toUpperCase());
}
