// What all views of one crawl share: its name, state, controls and tabs.

import { download, get, keepLooking, post } from "./api.js";
import { blank, button, h, problem, redraw, route } from "./dom.js";
import { liveView } from "./live.js";
import { readerView } from "./reader.js";
import { recordsView } from "./records.js";
import { reviewView } from "./review.js";
import { searchView } from "./search.js";
import { settingsView } from "./settings.js";
import { isRunning, statePill } from "./states.js";
import { t } from "./words.js";

const VIEWS = new Map(Object.entries({
  live: liveView, review: reviewView, search: searchView, page: readerView, records: recordsView,
  settings: settingsView,
}));

export async function crawlView({ parts: [name, tab = "live"], query, signal }) {
  const [pill, controls] = [h("span"), h("div.actions")];
  const crawl = {
    name,
    api: (...more) => ["crawls", name, ...more],
    link: (view, parameters) => route(["c", name, view], parameters),
    gap: (busy) => () => (isRunning(crawl.status) ? busy : 3000),
    update(status) {
      crawl.status = status;
      redraw(pill, status.state, () => statePill(status));
      redraw(controls, [status.state, nextRun(status)], () => controlsOf(crawl));
    },
  };
  crawl.update(await get(crawl.api()));
  if (tab !== "live") keepLooking(signal, () => 3000, async () => crawl.update(await get(crawl.api())));

  const labels = {
    live: t("Live"), review: t("Review"), search: t("Search"), records: t("Records"), settings: t("Settings"),
  };
  const here = tab === "page" ? "search" : tab;
  const view = VIEWS.get(tab) ?? (async () => blank(t("There is no such page")));
  return [
    h("div.title", h("div.named", h("h1", name), pill), h("div.actions", controls, exportMenu(crawl))),
    h("nav.tabs", Object.entries(labels).map(([key, label]) =>
      h("a", { href: crawl.link(key), "aria-current": key === here && "page" }, label))),
    await view({ crawl, query, signal }).catch(problem),
  ];
}

/** The options that let a stopped crawl go on, or null if it has nothing to fetch. */
function nextRun({ options, fetched, kept, queued, to_retry: toRetry }) {
  if (!queued && !toRetry) return null;
  const more = {};
  if (fetched >= (options.max_pages ?? Infinity)) more.max_pages = Math.max(2 * fetched, 10);
  if (kept >= (options.max_kept ?? Infinity)) more.max_kept = Math.max(2 * kept, 10);
  return more;
}

function controlsOf(crawl) {
  const order = (label, name, kind, body) =>
    button(label, async () => crawl.update(await post(crawl.api(name), body)), kind);
  const { status } = crawl;
  if (isRunning(status)) {
    const first = status.state === "paused" ? order(t("Resume"), "resume", "primary") : order(t("Pause"), "pause");
    return [first, order(t("Stop"), "stop")];
  }
  const more = nextRun(status);
  const budget = more?.max_pages ?? more?.max_kept;
  return more && order(budget ? t("Continue to {n} pages", { n: budget }) : t("Continue"), "start", "primary", more);
}

function exportMenu(crawl) {
  const item = (label, format) => button(label, async () => {
    await download(crawl.api("export"), { format });
    menu.open = false;
  }, "quiet");
  const onfocusout = (event) => event.relatedTarget && !menu.contains(event.relatedTarget) && (menu.open = false);
  const menu = h("details.menu", { onfocusout }, h("summary.button", t("Download pages")),
    h("div.card", item(t("CSV, for spreadsheets"), "csv"), item("JSON Lines", "jsonl"), item("XML", "xml")));
  return menu;
}
