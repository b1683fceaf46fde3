// A crawl's state in words.

import { h } from "./dom.js";
import { t } from "./words.js";

export const isRunning = (status) => ["running", "paused"].includes(status.state);

export function statePill({ state }) {
  const [text, tone] = {
    running: [t("Running"), "live"],
    paused: [t("Paused"), "warn"],
    finished: [t("Finished"), "good"],
    recrawled: [t("Finished"), "good"],
    max_pages: [t("Budget reached"), "good"],
    max_kept: [t("Budget reached"), "good"],
    topic_pages: [t("Budget reached"), "good"],
    max_time: [t("Time is up"), "plain"],
    min_harvest: [t("Topic exhausted"), "plain"],
    killed: [t("Cut off"), "bad"],
    error: [t("Stopped by an error"), "bad"],
    new: [t("Not begun"), "plain"],
  }[state] ?? [t("Stopped"), "plain"];
  return h("span.pill", { "data-tone": tone }, text);
}

/** What to do about a crawl that has ended badly, if it has. */
export function adviceFor(status) {
  if (status.state === "killed") return t("The last run ended abruptly. Nothing that it stored is lost, and it can continue.");
  if (status.state === "error") return t("The last run ended with an error. The warnings below say which.");
  if (isRunning(status) || status.kept || Object.keys(status.records).length || status.ailing_rules.length) return null;
  if (status.fetched) return t("Nothing was kept. Try other keywords, in the language of the pages, or seeds nearer the topic.");
  return t("No page was downloaded. The hosts and warnings below say why.");
}

/** The crawl's topics as the API takes them. Keywords alone make a topic that is named `topic`. */
export function topicsOf({ options }) {
  const inline = options.keywords?.length ? [{ name: "topic", keywords: options.keywords }] : [];
  return [...(options.topic ?? []), ...inline];
}
