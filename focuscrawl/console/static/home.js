// The list of crawls.

import { get, poll } from "./api.js";
import { blank, button, h, redraw, route } from "./dom.js";
import { askDelete } from "./manage.js";
import { explain } from "./reasons.js";
import { statePill, topicsOf, topicWords } from "./states.js";
import { moment, number, percent, t } from "./words.js";

export async function homeView({ signal }) {
  const overview = await get(["crawls"]);
  if (!overview.can_create) {
    if (!signal.aborted) location.replace(route(["c", overview.crawls[0].name]));
    return null;
  }
  const list = h("div");
  const draw = ({ crawls }) => redraw(list, crawls, crawls.length ? tiles : welcome);
  draw(overview);
  poll(signal, () => 3000, async () => draw(await get(["crawls"])));
  return [
    h("div.title", h("div", h("h1", t("Crawls")), h("p.dim.wrap", overview.folder)),
      h("a.button.primary", { href: "#/new" }, t("New crawl"))),
    list,
  ];
}

const welcome = () => blank(t("No crawls yet"),
  t("Give a few keywords and a page to start from. The crawler follows the links that lead toward your topic, and keeps the pages that fit."),
  h("a.button.primary", { href: "#/new" }, t("Start the first one")),
  h("a.button", { href: "#/new?demo=1" }, t("Try the demo site")));

function tiles(crawls) {
  const began = ({ status }) => status?.started_at ?? "";
  return h("div.tiles", [...crawls].sort((a, b) => began(b).localeCompare(began(a))).map(tile));
}

function tile({ name, status, error, error_code }) {
  const pill = status ? statePill(status) : h("span.pill", { "data-tone": "bad" }, t("Unreadable"));
  const head = h("header", h("h2", name), pill);
  if (!status) {
    return h("div.card.tile", head, h("p.dim.wrap", explain(error, error_code)),
      h("div.actions", button(t("Delete"), () => askDelete({ name }), "small")));
  }
  const figure = (value, label) => h("div", h("b", value), h("small", label));
  const keywords = topicsOf(status).flatMap(topicWords).join(" · ");
  return h("a.card.tile", { href: route(["c", name]) }, head,
    h("p.dim.clip", keywords || t("No topic: every page is kept")),
    h("div.figures", figure(number(status.fetched), t("Fetched")), figure(number(status.kept), t("Kept")),
      figure(percent(status.harvest), t("Harvest"))),
    h("small.dim", status.started_at && t("Started {when}", { when: moment(status.started_at) })));
}
