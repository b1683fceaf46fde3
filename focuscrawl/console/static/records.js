// The records that site files have made of a crawl's pages.

import { download, get, keepLooking } from "./api.js";
import { blank, button, card, h, pager, redraw, route, table, valueText } from "./dom.js";
import { t } from "./words.js";

const SIZE = 50;

export async function recordsView({ crawl, query, signal }) {
  const offset = Number(query.get("offset")) || 0;
  const body = h("div");
  const look = async () => redraw(body, await get(crawl.api("records"), { offset, limit: SIZE }), listing);

  function listing({ total, records }) {
    if (!total) {
      return blank(t("No records yet"), t("A site file turns the rows of a list or a table into records. Make one by clicking on a page."),
        h("a.button.primary", { href: route(["studio"], { crawl: crawl.name }) }, t("Open the rule studio")));
    }
    const names = [...new Set(records.flatMap(Object.keys))].filter((name) => !name.startsWith("_"));
    const columns = names.map((name) => [name, (record) => h("div.cell", valueText(record[name]))]);
    const source = (record) => h("a", { href: crawl.link("page", { url: record._sources[0].url }) }, t("Source"));
    const save = (label, format) => button(label, () => download(crawl.api("export"), { format, records: true }), "small");
    return card(
      [t("{n} {record|records}", { n: total }), h("div.actions", save(t("Download CSV"), "csv"), save("JSON Lines", "jsonl"))],
      table([...columns, ["", source, "figure"]], records),
      pager(offset, SIZE, total, (to) => (location.hash = crawl.link("records", { offset: to }))));
  }

  await look();
  keepLooking(signal, crawl.gap(2000), look);
  return body;
}
