// The rule studio: click values in a page, and get a rule for all rows like them.

import { get, post, remove } from "./api.js";
import { action, blank, button, card, h, put, route, shownUrl } from "./dom.js";
import { dialog } from "./overlays.js";
import { fileActions, textEditor } from "./sitefiles.js";
import { moment, t } from "./words.js";
import { newWork, placeOf } from "./work.js";
import { workspace } from "./workspace.js";

// The work in hand, which outlasts a change of language or a look at another view.
let work = null;

/** With a `site`, that saved file is revised, by default on its first seed. */
export async function openInStudio(url, crawl, site = "") {
  work = newWork(await post(["studio"], { url, crawl, site }), crawl, site);
  location.hash = placeOf(work);
}

export async function studioView({ query }) {
  const title = h("div.title", h("h1", t("Rule studio")));
  if (query.has("text")) return h("div.stack", title, await textEditor(query.get("text")));
  const [url, crawl, site, page] = ["url", "crawl", "site", "page"].map((name) => query.get(name) ?? "");
  const address = h("input", { value: url, required: true, autofocus: !url, placeholder: "https://example.org/list", "aria-label": t("Address of a page") });
  const [failure, drafts] = [h("div"), await get(["drafts"])];
  // Another address begins another rule, unless a file that names no page is waiting for one.
  const open = () => openInStudio(address.value.trim(), crawl, !url || address.value === url ? site : "");
  const form = h("form.inline", { onsubmit: action(open, failure) }, address, h("button.primary", t("Open")));
  if (page && work?.page.id !== page) work = drafts.find((draft) => draft.page === page)?.work ?? null;

  let body;
  if (page && work) body = await workspace(work);
  // A link from elsewhere must not make this machine fetch anything, so a new page needs a click.
  else if (url || site) body = blank(t("Press Open to load this page"));
  else body = await introduction(address, form, drafts);
  return h("div.stack", title, form, failure, body);
}

async function openSaved(site) {
  try {
    await openInStudio("", "", site);
  } catch (error) {
    if (error.reason?.code !== "no_seed") throw error;
    location.hash = route(["studio"], { site });
  }
}

async function introduction(address, form, drafts) {
  const useDemo = async () => {
    address.value = `${(await post(["demo"])).seed}en/astronomy/meteor-showers`;
    form.querySelector("button").click();
  };
  const lists = h("div.stack");
  async function draw() {
    const names = await get(["sites"]);
    put(lists,
      drafts.length > 0 && card(t("Unsaved work"), h("ul.rows", drafts.map(draftRow))),
      names.length > 0 && card(t("Site files"), h("ul.rows", names.map((name) =>
        h("li", h("b.wrap", name), fileActions(name, { onOpen: openSaved, onChange: draw }))))));
  }

  function draftRow(draft) {
    const discard = () => dialog({
      title: t("Discard this work?"),
      content: h("p.url", shownUrl(draft.work.page.url)),
      label: t("Discard"),
      isDangerous: true,
      async work() {
        await remove(["drafts", draft.page]);
        if (work?.page.id === draft.page) work = null;
        drafts.splice(drafts.indexOf(draft), 1);
        await draw();
      },
    });
    return h("li",
      h("div", h("b.url", shownUrl(draft.work.page.url)),
        h("small.dim.clip", `${moment(draft.saved_at)} · ${draft.work.fields.map((one) => one.name).join(", ")}`)),
      h("div.actions", h("a.button.small", { href: placeOf(draft.work) }, t("Go on with it")), button(t("Discard"), discard, "small")));
  }

  drafts = drafts.filter((draft) => draft.work.page && draft.work.fields); // a script may keep its own here
  await draw();
  return h("div.stack",
    blank(t("Turn a list or a table into records"),
      t("Open a page and click a value. All rows like it light up, and you get a site file with which a crawl collects the whole list."),
      button(t("Try the demo site"), useDemo)),
    lists);
}
