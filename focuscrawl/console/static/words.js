// The interface's language. The English text is the key to the Chinese one.

import { CHINESE } from "./zh.js";

export const language = () =>
  localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

export const number = (value, digits = 0) =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export const percent = (share) => `${Math.round(share * 100)}%`;

/** Rounds down, so that a score below a threshold never looks equal to it. */
export const score = (value) => (Math.floor(value * 100 + 1e-9) / 100).toFixed(2);

export const moment = (iso) =>
  new Date(iso).toLocaleString(language(), { dateStyle: "medium", timeStyle: "short" });

/** t("{n} {page|pages}", { n: 2 }) */
export function t(text, values = {}) {
  const shown = (value) => (typeof value === "number" ? number(value) : value);
  return ((language() === "zh" && CHINESE[text]) || text).replace(
    /{(\w+)(?:\|(\w+))?}/g,
    (_, name, plural) => (plural ? (values.n === 1 ? name : plural) : shown(values[name])),
  );
}

export function languageName(code) {
  try {
    return new Intl.DisplayNames(language(), { type: "language" }).of(code);
  } catch {
    return code;
  }
}
