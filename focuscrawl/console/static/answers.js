// Labels a topic's pages, says what each answer has changed, and takes answers back.

import { post } from "./api.js";
import { button, h, put, shownUrl, toast } from "./dom.js";
import { explain } from "./reasons.js";
import { t } from "./words.js";

/** `onSettled` is called when no answer is on its way any more, with the page of one that was undone. */
export function answerLog(crawl, onSettled) {
  const element = h("div", { role: "status" });
  const given = [];
  let [sending, waiting] = [Promise.resolve(), 0];

  // In order, so that a change of mind stands.
  function send(work) {
    waiting++;
    const complain = (error) => toast(explain(error.message, error.reason), "bad");
    sending = sending.then(work).catch(complain).then((page) => --waiting || onSettled(page)).catch(complain);
    return sending;
  }

  async function label({ url, title }, topic, yes) {
    const effect = await post(crawl.api("answers"), { url, topic, yes });
    return { ...effect, title: title || shownUrl(url) };
  }

  function show(opening, { kept, gained, lost, is_final: isFinal }) {
    const moved = (text, { count, pages }) => count > 0 && h("p", text, " ",
      pages.map(({ url, title }, place) => [place > 0 && " · ", h("a", { href: crawl.link("page", { url }) }, title || shownUrl(url))]),
      count > pages.length && ` · ${t("and {n} more", { n: count - pages.length })}`);
    put(element, h("div.card.effect",
      h("div.wrap", h("p", h("b", opening), " ", t("The topic now keeps {n} {page|pages}.", { n: kept })),
        moved(t("Now kept:"), gained), moved(t("Now dropped:"), lost),
        !isFinal ? h("p.dim", t("The other pages are still being judged again.")) : !gained.count && !lost.count && h("p.dim", t("No verdict has changed."))),
      given.length > 0 && button(t("Undo"), undo, "small")));
  }

  /** `page.label` is the label that it has had until now. */
  function answer({ ...page }, topic, yes) {
    return send(async () => {
      const effect = await label(page, topic, yes);
      given.push({ page, topic });
      show(yes === null ? t("Label removed: {title}.", effect) : yes ? t("On topic: {title}.", effect) : t("Off topic: {title}.", effect), effect);
    });
  }

  function undo() {
    return send(async () => {
      if (!given.length) return null;
      const { page, topic } = given.at(-1);
      const effect = await label(page, topic, page.label);
      given.pop();
      show(t("Undone: {title}.", effect), effect);
      return page;
    });
  }

  return { element, answer, undo, isBusy: () => waiting > 0 };
}
