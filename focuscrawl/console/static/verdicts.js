// A topic's verdict on a page: its score, and the terms behind it.

import { h } from "./dom.js";
import { explain } from "./reasons.js";
import { score, t } from "./words.js";

const TERMS = /^(matches|learned words) (.+?)(?: and (\d+) more)?$/s;

const partsOf = (reason) => (reason ?? "").split("; ").filter(Boolean);

export const termsIn = (reason) =>
  partsOf(reason).flatMap((part) => TERMS.exec(part)?.[2].split(", ") ?? []);

export function scoreBar({ score: value, threshold, veto }) {
  const title = t("Score {score}; kept from {threshold}", { score: score(value), threshold: score(threshold) });
  return h("span.score", { title, "data-kept": value >= threshold && !veto },
    h("span.meter", { "--value": value, "--threshold": threshold }), h("b", score(value)));
}

export function grounds({ reason, veto }) {
  const line = (part) => {
    const found = TERMS.exec(part);
    if (!found) return h("p.dim", explain(part));
    const isKeyword = found[1] === "matches";
    return h("div.chips", h("small.dim", isKeyword ? t("Keywords") : t("Learned words")),
      found[2].split(", ").map((word) => h(isKeyword ? "span.chip.strong" : "span.chip", word)),
      found[3] && h("small.dim", `+${found[3]}`));
  };
  return h("div.grounds", partsOf(reason).map(line), veto && veto !== reason && h("p.bad", explain(veto)));
}

/** The text as paragraphs, with the terms marked. */
export function paragraphs(text, terms = []) {
  const patterns = [...terms].sort((a, b) => b.length - a.length).filter(Boolean).map((term) => {
    const literal = term.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    if (!/^\w.*\w$/.test(term)) return literal;
    // Other forms of the word are marked too.
    return `\\b${literal.replace(/(?<=.{3})[iy]$/, "[iy]")}(?:e|s|es|ed|ing|er|ers|al|ic|ion|ions)?\\b`;
  });
  const finder = patterns.length ? new RegExp(`(${patterns.join("|")})`, "gi") : null;
  return text.split("\n").filter(Boolean).map((line) =>
    h("p", finder ? line.split(finder).map((piece, place) => (place % 2 ? h("mark", piece) : piece)) : line));
}
