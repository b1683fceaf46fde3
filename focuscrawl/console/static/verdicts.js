// A topic's verdict on a page: its score, and the terms behind it.

import { h } from "./dom.js";
import { explain, worded } from "./reasons.js";
import { score, t } from "./words.js";

const WITH_TERMS = ["keywords", "many_keywords", "learned_words"];

const partsOf = (reason) => (reason?.code === "both" ? reason.params.flatMap(partsOf) : reason ? [reason] : []);

export const termsIn = (reason) =>
  partsOf(reason).flatMap(({ code, params }) => (WITH_TERMS.includes(code) ? params[0].split(", ") : []));

export function scoreBar({ score: value, threshold, veto }) {
  const title = t("Score {score}; kept from {threshold}", { score: score(value), threshold: score(threshold) });
  return h("span.score", { title, "data-kept": value >= threshold && !veto },
    h("span.meter", { "--value": value, "--threshold": threshold }), h("b", score(value)));
}

export function grounds({ reason, veto, reason_code, veto_code }) {
  const line = (part) => {
    if (!WITH_TERMS.includes(part.code)) return h("p.dim", explain(worded(part)));
    const isKeyword = part.code !== "learned_words";
    return h("div.chips", h("small.dim", isKeyword ? t("Keywords") : t("Learned words")),
      termsIn(part).map((word) => h(isKeyword ? "span.chip.strong" : "span.chip", word)),
      part.params[1] && h("small.dim", `+${part.params[1]}`));
  };
  return h("div.grounds", partsOf(reason_code).map(line), veto && veto !== reason && h("p.bad", explain(veto, veto_code)));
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
