// What all views of one crawl share: its name, state, controls and tabs.

import { download, get, poll } from "./api.js";
import { changesView } from "./changes.js";
import { blank, h, problem, redraw, route } from "./dom.js";
import { liveView } from "./live.js";
import { askDelete, askRename } from "./manage.js";
import { menu, menuItem } from "./overlays.js";
import { readerView } from "./reader.js";
import { recordsView } from "./records.js";
import { reviewView } from "./review.js";
import { askLogin, runButtons, waysOn } from "./runs.js";
import { searchView } from "./search.js";
import { settingsView } from "./settings.js";
import { isRunning, recordCount, standing, statePill } from "./states.js";
import { urlsView } from "./urls.js";
import { t } from "./words.js";

const VIEWS = new Map(Object.entries({
  live: liveView, review: reviewView, search: searchView, page: readerView, records: recordsView,
  changes: changesView, urls: urlsView, settings: settingsView,
}));

export async function crawlView({ parts: [name, tab = "live"], query, signal, draft }) {
  const [pill, controls, downloads] = [h("span"), h("div.actions"), h("div")];
  const crawl = {
    name,
    api: (...more) => ["crawls", name, ...more],
    link: (view, parameters) => route(["c", name, view], parameters),
    open: (view, parameters) => (location.hash = crawl.link(view, parameters)),
    gap: (busy) => () => (isRunning(crawl.status) ? busy : 3000),
    onUpdate: () => {},
    update(status) {
      crawl.status = status;
      redraw(pill, standing(status), () => statePill(status));
      redraw(controls, waysOn(status), (ways) => runButtons(crawl, ways));
      redraw(downloads, recordCount(status) > 0, (hasRecords) => exportMenu(crawl, hasRecords));
      crawl.onUpdate(status);
    },
  };
  crawl.update(await get(crawl.api()));
  if (tab !== "live") poll(signal, crawl.gap(1500), async () => crawl.update(await get(crawl.api())));

  const labels = {
    live: t("Live"), review: t("Review"), search: t("Search"), records: t("Records"), changes: t("Changes"),
    urls: t("URLs"), settings: t("Settings"),
  };
  const here = tab === "page" ? "search" : tab;
  const view = VIEWS.get(tab) ?? (async () => blank(t("There is no such page")));
  const more = menu(t("More"), menuItem(t("Log in"), () => askLogin(crawl)), menuItem(t("Rename"), () => askRename(crawl)),
    menuItem(t("Delete"), () => askDelete(crawl)));
  return [
    h("div.title", h("div.named", h("h1", name), pill), h("div.actions.controls", controls, downloads, more)),
    h("nav.tabs", Object.entries(labels).map(([key, label]) =>
      h("a", { href: crawl.link(key), "aria-current": key === here && "page" }, label))),
    await view({ crawl, query, signal, draft }).catch(problem),
  ];
}

/** Records come first: a crawl that has them was made for them. */
function exportMenu(crawl, hasRecords) {
  const types = { "": t("All kept pages"), article: t("Only articles"), thread: t("Only threads") };
  const type = h("select.small", { "aria-label": t("Which pages") }, Object.entries(types).map(([value, label]) => h("option", { value }, label)));
  const item = (label, query) => menuItem(label, () => download(crawl.api("export"), query()));
  const records = (label, format) => item(label, () => ({ format, records: true }));
  const pages = (label, format) => item(label, () => ({ format, type: type.value }));
  return menu(t("Download"),
    hasRecords && [records(t("Records as CSV"), "csv"), records(t("Records as JSON Lines"), "jsonl"), records(t("Records as XML"), "xml"), h("hr")],
    type, pages(t("Pages as CSV"), "csv"), pages(t("Pages as JSON Lines"), "jsonl"), pages(t("Pages as XML"), "xml"),
    pages(t("Pages as Markdown (zip)"), "markdown"));
}
