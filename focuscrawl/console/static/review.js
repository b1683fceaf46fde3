// Look through the verdicts, and correct them with one key.

import { answerLog } from "./answers.js";
import { get, poll } from "./api.js";
import { blank, button, h, outward, problem, put, redraw, segments, shownUrl } from "./dom.js";
import { explain } from "./reasons.js";
import { isRunning, pill, topicName } from "./states.js";
import { grounds, paragraphs, scoreBar, termsIn } from "./verdicts.js";
import { t } from "./words.js";

const EXCERPT = 6000;
const [QUESTIONS, BATCH, MOST] = [20, 50, 500];

export async function reviewView({ crawl, query, signal }) {
  const topics = Object.keys(crawl.status.topics);
  if (!topics.length) {
    return blank(t("There is nothing to review"), t("This crawl has no topic, so it keeps every page."),
      h("a.button", { href: crawl.link("settings") }, t("Add a topic")));
  }
  const asked = { show: query.get("show") ?? "questions", topic: query.get("topic") ?? topics[0] };
  const [body, lists, list, more, head, text] = ["div", "div.lists", "ol.pages", "div", "div.verdict", "div.prose"].map((tag) => h(tag));
  const panes = h("div.review", h("div.card.list", list, more), h("section.card.detail", head, text));
  const log = answerLog(crawl, (undone) => refresh(undone?.url));
  const progress = ({ fetched, topics: kept, judging_left: left }) => JSON.stringify([fetched, kept, left]);
  let [pages, place, seen, turn] = [[], 0, null, 0];

  /** At least `count` pages, if the list has so many from `before` on. */
  async function fetchPages(count, before = null) {
    const found = { pages: [], next: before };
    do {
      const batch = await get(crawl.api("pages"), { ...asked, limit: Math.min(count - found.pages.length, MOST), before: found.next });
      Object.assign(found, { pages: [...found.pages, ...batch.pages], next: batch.next });
    } while (found.pages.length < count && found.next && !signal.aborted);
    return found;
  }

  /** Loads the list anew. The page that is being read stays, unless `url` names another. */
  async function refresh(url) {
    const mine = ++turn;
    const [status, found] = await Promise.all([get(crawl.api()), fetchPages(asked.show === "questions" ? QUESTIONS : Math.max(pages.length, BATCH))]);
    if (mine !== turn || log.isBusy()) return;
    seen = progress(status);
    crawl.update(status);
    const reading = pages[place];
    const isAmong = (wanted) => found.pages.some((page) => page.url === wanted);
    // The answer to the last question may have made this one needless, but the user is reading it.
    if (asked.show === "questions" && reading?.label === null && !isAmong(url ?? reading.url)) {
      const story = await get(crawl.api("why"), { url: reading.url });
      if (mine !== turn || log.isBusy() || reading !== pages[place]) return;
      const verdict = story.topics.find(({ name }) => name === asked.topic);
      const exported = story.state === "kept";
      if (verdict) found.pages.unshift({ ...reading, ...verdict, exported, kept: exported && verdict.score >= verdict.threshold && !verdict.veto });
    }
    const at = found.pages.findIndex((page) => page.url === (isAmong(url) ? url : reading?.url));
    show(found, at < 0 ? place : at);
  }

  function show(found, at) {
    ({ pages } = found);
    const older = async () => {
      const batch = await fetchPages(BATCH, found.next);
      show({ ...batch, pages: [...pages, ...batch.pages] }, pages.length);
    };
    put(list, pages.map((page, row) => (page.row = h("li", { onclick: () => choose(row) }, rowOf(page)))));
    put(more, found.next && button(t("Show older pages"), older, "quiet"));
    if (!pages.length || !panes.isConnected) put(body, pages.length ? panes : nothing(asked.show, isRunning(crawl.status)));
    choose(Math.min(at, pages.length - 1));
  }

  async function choose(at) {
    const page = pages[at];
    if (!page) return;
    list.querySelector("[aria-current]")?.removeAttribute("aria-current");
    place = at;
    page.row.setAttribute("aria-current", "true");
    const box = list.parentElement;
    box.scrollTop = Math.min(Math.max(box.scrollTop, page.row.offsetTop + page.row.offsetHeight - box.clientHeight), page.row.offsetTop);
    const choice = (label, key, yes) =>
      h("button", { "data-answer": yes ? "yes" : "no", "aria-pressed": String(page.label === yes), onclick: () => answer(yes) }, label, h("kbd", key));
    redraw(head, page, () => [h("h2.wrap", page.title || t("Untitled")), outward(page.url),
      h("div.spread",
        h("div.actions", choice(t("On topic"), "Y", true), choice(t("Off topic"), "N", false),
          page.label !== null && button(t("Remove the label"), () => answer(null), "quiet")),
        h("a", { href: crawl.link("page", { url: page.url }) }, t("Read it, and see why"))),
      page.score != null && grounds(page)]);
    if (text.url === page.url) return;
    put(text).url = page.url;
    const content = await get(crawl.api("page"), { url: page.url }).then(({ versions: [newest] }) => (newest.text
      ? paragraphs(newest.text.slice(0, EXCERPT), termsIn(page.reason_code))
      : h("p.dim", t("The text of this page was not stored."))), problem);
    if (text.url === page.url) put(text, content);
  }

  function answer(yes) {
    const page = pages[place];
    if (!page) return;
    if (page.label !== yes) log.answer(page, asked.topic, yes);
    put(page.row, rowOf(Object.assign(page, { label: yes })));
    choose(Math.min(place + (yes !== null), pages.length - 1));
  }

  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select, textarea, dialog")) return;
    const act = {
      y: () => event.repeat || answer(true), n: () => event.repeat || answer(false), u: () => event.repeat || log.undo(),
      j: () => choose(place + 1), arrowdown: () => choose(place + 1),
      k: () => choose(place - 1), arrowup: () => choose(place - 1),
    }[event.key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
  }, { signal });

  const kinds = { questions: t("Teach most"), kept: t("Kept"), borderline: t("Borderline"), labelled: t("Labelled"), all: t("All") };
  crawl.onUpdate = (status) => redraw(lists, status.topics[asked.topic], (kept) => segments(Object.entries(kinds).map(([kind, label]) =>
    [label, kind === "kept" ? kept : null, crawl.link("review", { ...asked, show: kind }), kind === asked.show])));
  await refresh();
  poll(signal, () => (pages.length ? 5000 : 1500), async () => !log.isBusy() && seen !== progress(crawl.status) && refresh());
  const onchange = (event) => crawl.open("review", { ...asked, topic: event.target.value });
  return h("div.stack",
    h("div.spread",
      h("div.actions", lists, topics.length > 1 && h("select.small", { onchange, "aria-label": t("Topic") },
        topics.map((name) => h("option", { value: name, selected: name === asked.topic }, topicName(name))))),
      h("small.dim.keys", h("kbd", "Y"), h("kbd", "N"), t("answer"), h("kbd", "U"), t("undo"), h("kbd", "↑"), h("kbd", "↓"), t("move"))),
    body, h("div.review-log", log.element));
}

/** The pill says what the export holds, whatever the label. */
function rowOf(page) {
  const standing = page.kept ? [t("Kept"), "good"] : [page.exported ? t("Kept by another topic") : t("Dropped"), "plain"];
  const why = page.label == null ? h("small.dim.clip", termsIn(page.reason_code).join(" · ") || explain(page.reason ?? "", page.reason_code))
    : page.label ? h("small.good", `✓ ${t("On topic")}`) : h("small.bad", `✕ ${t("Off topic")}`);
  return [
    h("div.spread", h("b.clip", page.title || shownUrl(page.url)), page.score != null && scoreBar(page)),
    h("div.spread", why, pill(standing)),
  ];
}

function nothing(show, isWaiting) {
  if (show === "labelled") return blank(t("No labels yet"), t("Press Y or N on a page in another list. Each answer retrains the crawl."));
  const title = show === "questions" ? t("No page is left whose answer would teach anything") : t("No pages here");
  return blank(title, isWaiting ? t("They appear as the crawl finds them.") : t("Try one of the other lists."));
}
