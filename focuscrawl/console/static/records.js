// The records that site files have made of a crawl's pages.

import { download, get, poll } from "./api.js";
import { blank, button, card, h, listed, outward, pager, redraw, route, table, valueText } from "./dom.js";
import { explain } from "./reasons.js";
import { isRunning } from "./states.js";
import { t } from "./words.js";

const SIZE = 50;

export async function recordsView({ crawl, query, signal }) {
  const [gaps, body] = [h("div"), h("div")];
  const look = async () => redraw(body, await listed(query, SIZE, (offset) => get(crawl.api("records"), { offset, limit: SIZE })), listing);

  function listing({ total, records, offset }) {
    if (!total) {
      return blank(t("No records yet"), t("A site file turns the rows of a list or a table into records. Make one by clicking on a page."),
        h("a.button.primary", { href: route(["studio"], { crawl: crawl.name }) }, t("Open the rule studio")));
    }
    const names = [...new Set(records.flatMap(Object.keys))].filter((name) => !name.startsWith("_"));
    const columns = names.map((name) => [name, (record) => h("div.cell", linked(record[name]))]);
    const source = (record) => h("a", { href: crawl.link("page", { url: record._sources[0].url }) }, t("Source"));
    const save = (label, format) => button(label, () => download(crawl.api("export"), { format, records: true }), "small");
    return card(
      [t("{n} {record|records}", { n: total }), h("div.actions", save(t("Download CSV"), "csv"), save("JSON Lines", "jsonl"))],
      table([...columns, ["", source, "figure"]], records),
      pager(offset, SIZE, total, (to) => crawl.open("records", { offset: to })));
  }

  crawl.onUpdate = (status) => redraw(gaps, [gapsIn(status), status.failed > 0], ([causes, hasFailed]) => causes.length > 0 && h("div.notice.finding",
    h("div", h("b", t("These records may be incomplete.")), causes.map((cause) => h("p", cause))),
    hasFailed && h("a.button.small", { href: crawl.link("urls", { state: "failed" }) }, t("See why, and retry"))));
  crawl.onUpdate(crawl.status);
  await look();
  poll(signal, crawl.gap(2000), look);
  return h("div.stack", gaps, body);
}

function linked(value) {
  if (Array.isArray(value)) return value.map((one, place) => [place > 0 && ", ", linked(one)]);
  return typeof value === "string" && /^https?:\/\/\S+$/.test(value) ? outward(value) : valueText(value);
}

/** Why the crawl may lack records that its site has. */
function gapsIn(status) {
  if (!Object.keys(status.records).length && !status.options.site?.some((site) => site.records.length)) return [];
  if (isRunning(status) && !status.visits) return [t("The crawl is still running.")];
  const left = status.queued + status.to_retry;
  return [
    ...status.undone.filter(({ reason_code: { code } }) => code === "paging_left").map((cause) => explain("", cause.reason_code)),
    ...status.ailing_rules.map((rule) => explain("", rule.message_code)),
    ...status.unread.map((page) => explain("", page.reason_code)),
    status.failed > 0 && t("{n} {URL|URLs} failed.", { n: status.failed }),
    status.refused > 0 && t("{n} {URL|URLs} refused, by robots.txt or another rule.", { n: status.refused }),
    left > 0 && !isRunning(status) && t("{n} {URL|URLs} had yet to be fetched when the crawl stopped.", { n: left }),
  ].filter(Boolean).slice(0, 5);
}
