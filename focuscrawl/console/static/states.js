// The states of a crawl and of a URL, in words.

import { h } from "./dom.js";
import { t } from "./words.js";

export const isRunning = (status) => ["running", "paused"].includes(status.state);
export const isWaiting = (status) => status.state_code.code === "run_awaiting";
/** Most sites bar a corner or two, which is not worth a word. */
export const isMostlyRefused = (status) => status.fetched > 0 && status.refused >= status.fetched;
export const recordCount = (status) => Object.values(status.records).reduce((sum, count) => sum + count, 0);

export const pill = ([text, tone]) => h("span.pill", { "data-tone": tone }, text);
export const statePill = (status) => pill(standing(status));

/** Green is only for a crawl that has done all that was asked, and has something to show. */
export function standing(status) {
  const isEmpty = !status.kept && !recordCount(status);
  const done = (text) => (isEmpty ? [t("Nothing kept"), "warn"] : [text, status.undone.length ? "warn" : "good"]);
  const lack = status.failed ? t("Finished, {n} failed", { n: status.failed })
    : isMostlyRefused(status) && t("Finished, {n} refused", { n: status.refused });
  const finished = () => (lack && !isEmpty ? [lack, "warn"] : done(t("Finished")));
  const running = () => (isWaiting(status) ? [t("Waiting for a site"), "warn"]
    : [status.watch ? t("On a schedule") : status.visits ? t("Recrawling") : t("Running"), "live"]);
  return {
    running: running(),
    paused: [t("Paused"), "warn"],
    finished: finished(),
    recrawled: finished(),
    unfinished: [t("Not finished"), status.fetched ? "warn" : "bad"],
    max_pages: done(t("Budget reached")),
    max_kept: done(t("Budget reached")),
    topic_pages: done(t("Budget reached")),
    max_time: [t("Time is up"), "plain"],
    min_harvest: [t("Topic exhausted"), "plain"],
    killed: [t("Cut off"), "bad"],
    error: [t("Stopped by an error"), "bad"],
    new: [t("Not begun"), "plain"],
  }[status.state] ?? [t("Stopped"), "plain"];
}

/** A URL's state, as `why` gives it. */
export const urlStanding = (state) => ({
  kept: [t("Kept"), "good"], duplicate: [t("Duplicate"), "good"], dropped: [t("Dropped"), "plain"],
  redirected: [t("Redirected"), "plain"], unknown: [t("No page"), "plain"], queued: [t("Queued"), "warn"],
  "in progress": [t("In progress"), "live"], waiting: [t("To be retried"), "warn"], failed: [t("Failed"), "bad"],
  refused: [t("Refused"), "bad"], "out of scope": [t("Out of scope"), "plain"], fetched: [t("Fetched"), "good"],
  gone: [t("Gone"), "bad"], archived: [t("Archived"), "good"],
}[state] ?? [state, "plain"]);

/** The crawl's topics as the API takes them. Keywords alone make a topic that is named `topic`. */
export function topicsOf({ options }) {
  const inline = options.keywords?.length ? [{ name: "topic", keywords: options.keywords }] : [];
  return [...(options.topic ?? []), ...inline];
}

export const topicName = (name) => (name === "topic" ? t("topic") : name);

/** What a topic is about: its keywords, or else how many example pages stand for them. */
export function topicWords({ keywords, examples = [], example_texts: texts = [] }) {
  const n = examples.length + texts.length;
  return [...keywords, ...(n ? [t("{n} example {page|pages}", { n })] : [])];
}
