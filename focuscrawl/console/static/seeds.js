// A crawl's seeds, each with what has become of it.

import { get, remove } from "./api.js";
import { button, h, pager, redraw, shownUrl, table } from "./dom.js";
import { dialog } from "./overlays.js";
import { explain } from "./reasons.js";
import { pill, urlStanding } from "./states.js";
import { t } from "./words.js";

const SIZE = 10;

/** The element has `look()`, which brings it up to date. */
export function seedList(crawl) {
  const list = h("div.seeds");
  let offset = 0;

  list.look = async (to = offset) => {
    const { total, seeds } = await get(crawl.api("seeds"), { offset: (offset = to), limit: SIZE });
    if (offset && !seeds.length) return list.look(offset - SIZE);
    return redraw(list, [total, seeds], () => [
      table([
        [t("Seed"), (seed) => [h("a", { href: crawl.link("page", { url: seed.url }) }, shownUrl(seed.url)),
          seed.state !== "kept" && h("small.dim", explain(seed.rule, seed.rule_code))], "main"],
        [t("State"), (seed) => pill(urlStanding(seed.state)), "figure wide"],
        ["", (seed) => button(t("Remove"), () => askRemove(seed.url), "small"), "figure"],
      ], seeds),
      pager(offset, SIZE, total, list.look),
    ]);
  };

  function askRemove(url) {
    const work = async () => {
      crawl.update(await remove(crawl.api("seeds"), { url }));
      await list.look();
    };
    const content = [h("p.url", shownUrl(url)), h("p", t("The crawl no longer starts from it. The pages that it has led to stay."))];
    dialog({ title: t("Remove this seed?"), content, label: t("Remove"), work, isDangerous: true });
  }

  return list;
}
