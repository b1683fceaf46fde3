// A crawl's URLs by state, and another try for those that gave no page.

import { get, poll, post } from "./api.js";
import { blank, button, card, h, problem, put, redraw, segments, shownUrl, table, toast } from "./dom.js";
import { explain } from "./reasons.js";
import { begin, largerBudgets } from "./runs.js";
import { isRunning } from "./states.js";
import { t } from "./words.js";

const SIZE = 50;

export async function urlsView({ crawl, query, signal }) {
  const states = {
    done: t("Fetched"), queued: t("Queued"), to_retry: t("To be retried"), failed: t("Failed"), refused: t("Refused"),
    out_of_scope: t("Out of scope"),
  };
  const fallback = ["failed", "to_retry", "refused"].find((state) => crawl.status[state]) ?? (crawl.status.fetched ? "done" : "queued");
  const asked = { state: query.get("state") ?? fallback, host: query.get("host") };
  const [choices, body] = [h("div.lists"), h("div")];
  const starts = [null]; // of the batches up to the one that is shown
  const counts = (status) => Object.keys(states).map((state) => status[state] ?? null);
  let seen;

  async function look() {
    seen = JSON.stringify([counts(crawl.status), crawl.status.fetched]);
    const batch = await get(crawl.api("urls"), { ...asked, limit: SIZE, after: starts.at(-1) });
    if (!batch.urls.length && starts.length > 1) return turn(null);
    return redraw(body, [batch, starts.length], () => (batch.urls.length ? listing(batch)
      : blank(t("No URLs here"), asked.host ? t("No URL of this host is in this state.") : t("Try one of the other lists."))));
  }

  function turn(next) {
    if (next) starts.push(next);
    else starts.pop();
    return look();
  }

  const step = (label, next, isPossible) => Object.assign(button(label, () => turn(next)), { disabled: !isPossible });
  const listing = ({ urls, next }) => card(
    [states[asked.state] ?? asked.state, ["failed", "to_retry", "refused"].includes(asked.state) && button(t("Retry these"), retry, "small")],
    table([
      [t("URL"), ({ url }) => h("a", { href: crawl.link("page", { url }) }, shownUrl(url)), "main"],
      [t("Why"), (row) => explain(row.reason, row.reason_code), "wrap"],
    ], urls),
    (next || starts.length > 1) && h("nav.pager", step(t("Previous"), null, starts.length > 1), step(t("Next"), next, next)));

  async function retry() {
    const { queued } = await post(crawl.api("retry"), { state: asked.state, host: asked.host || null });
    crawl.update(await get(crawl.api()));
    const isSpent = !isRunning(crawl.status) && Object.keys(largerBudgets(crawl.status)).length > 0;
    if (queued && !isSpent && !isRunning(crawl.status)) await begin(crawl, "start");
    if (!queued) toast(t("None was queued: the crawl’s rules keep them out."), "bad");
    else toast(isSpent ? t("{n} queued again. The budget is spent, so continue with a larger one.", { n: queued }) : t("{n} queued again.", { n: queued }));
    await look();
  }

  crawl.onUpdate = (status) => redraw(choices, counts(status), (all) => segments(Object.entries(states).map(([state, label], place) =>
    [label, all[place], crawl.link("urls", { ...asked, state }), state === asked.state])));
  crawl.onUpdate(crawl.status);
  await look().catch((error) => put(body, problem(error)));
  poll(signal, crawl.gap(2000), async () => body.drawn && seen !== JSON.stringify([counts(crawl.status), crawl.status.fetched]) && look());
  const host = h("input.small", { type: "search", name: "host", value: asked.host, placeholder: "example.org", "aria-label": t("Host") });
  const onsubmit = (event) => {
    event.preventDefault();
    crawl.open("urls", { ...asked, host: host.value.trim() });
  };
  return h("div.stack", h("div.spread", choices, h("form.inline", { onsubmit }, host, h("button.small", t("Narrow")))), body);
}
