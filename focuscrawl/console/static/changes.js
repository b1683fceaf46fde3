// What recrawls have found: the pages that are new, changed or gone.

import { download, get, poll } from "./api.js";
import { blank, button, card, h, listed, pager, redraw, segments, shownUrl, table } from "./dom.js";
import { askRecrawl } from "./runs.js";
import { isRunning, isWaiting, pill } from "./states.js";
import { moment, t } from "./words.js";

const SIZE = 50;

export async function changesView({ crawl, query, signal }) {
  const asked = { recrawl: query.get("recrawl"), kind: query.get("kind") };
  const body = h("div.stack");
  const kinds = {
    new: [t("New"), "good"], changed: [t("Changed"), "warn"], gone: [t("Gone"), "bad"],
    unkept: [t("No longer kept"), "plain"], updated: [t("Details updated"), "plain"],
  };
  const totalOf = ({ counts }, kind = asked.kind) => (kind ? counts[kind] ?? 0 : Object.values(counts).reduce((sum, n) => sum + n, 0));

  async function look() {
    const answer = await listed(query, SIZE, (offset) => get(crawl.api("changes"), { ...asked, offset, limit: SIZE }), totalOf);
    const { status } = crawl;
    redraw(body, [answer, isRunning(status), status.fetched > 0, progress(status)], ([changes]) => content(changes));
  }

  function content(changes) {
    if (!changes.recrawls.length) {
      return blank(t("Not recrawled yet"), t("A recrawl visits the pages again, now or on a schedule. What is new, changed or gone then appears here."),
        !isRunning(crawl.status) && crawl.status.fetched > 0 && button(t("Recrawl"), () => askRecrawl(crawl), "primary"));
    }
    const since = h("select.small", { "aria-label": t("Since"), onchange: () => crawl.open("changes", { recrawl: since.value }) },
      changes.recrawls.map((when, value) => h("option", { value, selected: value === Number(asked.recrawl) }, t("Since {when}", { when: moment(when) }))));
    const choice = (kind, label) => [label, totalOf(changes, kind), crawl.link("changes", { ...asked, kind }), kind === asked.kind];
    const shown = Object.keys(kinds).filter((kind, place) => place < 3 || changes.counts[kind]);
    const save = (label, more) => button(label, () => download(crawl.api("export"), { format: "csv", ...more }), "small");
    return [
      h("div.spread", segments([choice(null, t("All")), ...shown.map((kind) => choice(kind, kinds[kind][0]))]), h("div.actions", since)),
      progress(crawl.status) && h("p.dim", progress(crawl.status)),
      changes.records > 0 && card([t("{n} {record|records} changed", { n: changes.records }),
        save(t("Download the changed records"), { records: true, since: changes.record_cursor })]),
      totalOf(changes) ? card([t("{n} {page|pages}", { n: totalOf(changes) }), save(t("Download all changes"), { since: changes.cursor })],
        pageTable(changes.pages), pager(changes.offset, SIZE, totalOf(changes), (offset) => crawl.open("changes", { ...asked, offset })))
        : blank(t("No pages here"), isRunning(crawl.status) ? t("They appear as the crawl finds them.") : t("No such change was found.")),
    ];
  }

  const pageTable = (pages) => table([
    [t("Page"), ({ url, title, kind }) => [
      h("a", { href: crawl.link("page", { url, compare: kind === "changed" ? 1 : null }) }, title || t("Untitled")),
      h("small.dim", shownUrl(url)),
    ], "main"],
    [t("Change"), ({ kind }) => pill(kinds[kind]), "figure"],
    [t("Fetched at"), (page) => moment(page.fetched_at), "figure wide"],
  ], pages);

  await look();
  poll(signal, crawl.gap(1500), look);
  return body;
}

const nextVisit = (status) => status.watch && isRunning(status) && status.next_visit_at && moment(status.next_visit_at);

/** A visit that has failed shows no change, which must not pass for "unchanged". */
function progress(status) {
  const { visits } = status;
  const [all, missed] = [Object.values(visits ?? {}).reduce((sum, n) => sum + n, 0), (visits?.failed ?? 0) + (visits?.blocked ?? 0)];
  return [
    visits && t("The last recrawl has made {n} {visit|visits}.", { n: all }),
    missed > 0 && t("{n} of them gave no page.", { n: missed }),
    visits?.missing && t("{n} found the page missing; it counts as gone if the next one does too.", { n: visits.missing }),
    visits && isWaiting(status) && t("It is waiting for a site that does not answer."),
    visits && !isRunning(status) && status.state !== "recrawled" && !status.watch && t("It is not finished, so more may have changed."),
    nextVisit(status) && t("The next is due {when}.", { when: nextVisit(status) }),
  ].filter(Boolean).join(" ");
}
