// Look through the verdicts, and correct them with one key.

import { get, keepLooking, post } from "./api.js";
import { blank, button, h, outward, problem, put, shownUrl, toast } from "./dom.js";
import { explain } from "./reasons.js";
import { isRunning } from "./states.js";
import { grounds, paragraphs, scoreBar, termsIn } from "./verdicts.js";
import { t } from "./words.js";

const EXCERPT = 6000;

export async function reviewView({ crawl, query, signal }) {
  const topics = Object.keys(crawl.status.topics);
  if (!topics.length) {
    return blank(t("There is nothing to review"), t("This crawl has no topic, so it keeps every page."),
      h("a.button", { href: crawl.link("settings") }, t("Add a topic")));
  }
  const asked = { show: query.get("show") ?? "unsure", topic: query.get("topic") ?? topics[0] };
  const [body, list, more, detail] = [h("div"), h("ol.pages"), h("div"), h("section.card.detail")];
  let [pages, place, sending] = [[], 0, Promise.resolve()];

  async function load(before) {
    let answer = { pages: [], next: before };
    do answer = await get(crawl.api("pages"), { ...asked, before: answer.next });
    while (!answer.pages.length && answer.next && !signal.aborted);
    const first = before ? pages.length : 0;
    pages = before ? [...pages, ...answer.pages] : answer.pages;
    if (!pages.length) return put(body, nothing(asked.show, isRunning(crawl.status)));
    put(list, pages.map((page, at) => (page.row = h("li", { onclick: () => choose(at) }, rowOf(page)))));
    put(more, answer.next && button(t("Show older pages"), () => load(answer.next), "quiet"));
    if (!before) put(body, h("div.review", h("div.card.list", list, more), detail));
    return choose(Math.min(first, pages.length - 1));
  }

  async function choose(at) {
    const page = pages[at];
    if (!page) return;
    pages[place]?.row.removeAttribute("aria-current");
    place = at;
    page.row.setAttribute("aria-current", "true");
    const box = list.parentElement;
    box.scrollTop = Math.min(Math.max(box.scrollTop, page.row.offsetTop + page.row.offsetHeight - box.clientHeight), page.row.offsetTop);
    const text = h("div.prose");
    const answer = (label, key, yes) =>
      h("button", { "data-answer": yes ? "yes" : "no", "aria-pressed": String(page.label === yes), onclick: () => judge(yes) },
        label, h("kbd", key));
    put(detail, h("h2.wrap", page.title || t("Untitled")), outward(page.url),
      h("div.spread", h("div.actions", answer(t("On topic"), "Y", true), answer(t("Off topic"), "N", false)),
        h("a", { href: crawl.link("page", { url: page.url }) }, t("Read it, and see why"))),
      page.score != null && grounds(page), text);
    put(text, await get(crawl.api("page"), { url: page.url }).then(({ versions: [newest] }) => (newest.text
      ? paragraphs(newest.text.slice(0, EXCERPT), termsIn(page.reason))
      : h("p.dim", t("The text of this page was not stored."))), problem));
  }

  function judge(yes) {
    const page = pages[place];
    if (!page) return;
    const mark = (label) => put(page.row, rowOf(Object.assign(page, { label })));
    const before = page.label;
    mark(yes);
    choose(Math.min(place + 1, pages.length - 1));
    // In order, so that a change of mind stands.
    sending = sending.then(() => post(crawl.api("labels"), { url: page.url, topic: asked.topic, yes })).then(
      () => toast(t("Saved. The crawl has learnt from it.")),
      (error) => {
        mark(before);
        toast(explain(error.message), "bad");
      });
  }

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea")) return;
    const act = {
      y: () => event.repeat || judge(true), n: () => event.repeat || judge(false),
      j: () => choose(place + 1), arrowdown: () => choose(place + 1),
      k: () => choose(place - 1), arrowup: () => choose(place - 1),
    }[event.key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
  }, { signal });

  await load();
  keepLooking(signal, () => 2000, async () => !pages.length && isRunning(crawl.status) && load());
  const kinds = { unsure: t("Close calls"), kept: t("Kept"), borderline: t("Borderline"), labelled: t("Labelled"), all: t("All") };
  const onchange = (event) => (location.hash = crawl.link("review", { ...asked, topic: event.target.value }));
  return h("div.stack",
    h("div.spread",
      h("div.actions",
        h("nav.segments", Object.entries(kinds).map(([show, label]) =>
          h("a", { href: crawl.link("review", { ...asked, show }), "aria-current": show === asked.show && "page" }, label))),
        topics.length > 1 && h("select.small", { onchange, "aria-label": t("Topic") },
          topics.map((name) => h("option", { value: name, selected: name === asked.topic }, name))),
        button(t("Refresh"), () => load(), "quiet")),
      h("small.dim.keys", h("kbd", "Y"), h("kbd", "N"), t("answer"), h("kbd", "↑"), h("kbd", "↓"), t("move"))),
    body);
}

function rowOf(page) {
  const standing = page.label == null ? (page.kept ? [t("Kept"), "good"] : [t("Dropped"), "plain"])
    : page.label ? [`✓ ${t("On topic")}`, "good"] : [`✕ ${t("Off topic")}`, "bad"];
  return [
    h("div.spread", h("b.clip", page.title || shownUrl(page.url)), page.score != null && scoreBar(page)),
    h("div.spread", h("small.dim.clip", termsIn(page.reason).join(" · ") || explain(page.reason ?? "")),
      h("span.pill", { "data-tone": standing[1] }, standing[0])),
  ];
}

function nothing(show, isWaiting) {
  if (show === "labelled") return blank(t("No labels yet"), t("Press Y or N on a page in another list. Each answer retrains the crawl."));
  return blank(t("No pages here"), isWaiting ? t("They appear as the crawl finds them.") : t("Try one of the other lists."));
}
