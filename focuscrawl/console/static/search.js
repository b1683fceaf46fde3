// Search, with facets and subtopics.

import { get, poll } from "./api.js";
import { blank, field, h, listed, pager, problem, put, shownUrl } from "./dom.js";
import { topicName } from "./states.js";
import { languageName, number, t } from "./words.js";

const SIZE = 20;
const FACETS = ["topic", "site", "language", "year", "kind"];
const SHOWN_VALUES = 8;

export async function searchView({ crawl, query, signal }) {
  const asked = Object.fromEntries(FACETS.map((name) => [name, query.getAll(name)]));
  Object.assign(asked, { q: query.get("q") ?? "", flat: query.get("flat"), from: query.get("from"), to: query.get("to") });
  const link = (change) => crawl.link("search", { ...asked, ...change });
  const go = (change) => (location.hash === link(change) ? look() : (location.hash = link(change)));
  const [facets, found] = [h("div.facets"), h("div.stack")];
  let isBehind = false;

  async function look() {
    const { flat, from, to, ...filters } = asked;
    const search = (more) => get(crawl.api("search"), { ...filters, after: from, before: to && dayAfter(to), facets: true, ...more });
    try {
      const results = await listed(query, SIZE, (offset) => search({ offset, limit: SIZE, groups: Boolean(asked.q) && !flat }));
      // A facet is counted without its own filter, or no second value could be picked.
      for (const name of FACETS.filter((one) => asked[one].length)) results.facets[name] = (await search({ [name]: [], limit: 1 })).facets[name];
      // A running crawl is always a little ahead, and hits must not move under the reader.
      isBehind = results.behind && (!results.total || crawl.status.state !== "running");
      put(facets, FACETS.map((name) => facet(name, results.facets[name], asked[name], results.total, link)));
      put(found, isBehind && h("p.notice", t("Some pages are still being indexed.")),
        results.total ? hitList(crawl, results, asked, go) : nothing(asked),
        pager(results.offset, SIZE, results.total, (offset) => go({ offset })));
    } catch (error) {
      isBehind = false;
      put(found, problem(error), syntax());
    }
  }

  await look();
  poll(signal, () => 1000, async () => isBehind && look());
  const words = h("input", {
    type: "search", value: asked.q, autofocus: !asked.q, "aria-label": t("Search"),
    placeholder: t("Search in Chinese or English"),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go({ q: words.value.trim() });
  };
  return h("div.search",
    h("form.inline.query", { onsubmit, role: "search" }, words, h("button.primary", t("Search"))),
    found, h("aside.stack", facets, dateForm(asked, go), whyForm(crawl)));
}

/** The API's `before` leaves its own day out. What is no date goes on, for the API to refuse. */
const dayAfter = (day) => new Date(Date.parse(day) + 86_400_000).toJSON()?.slice(0, 10) ?? day;

function dateForm(asked, go) {
  const [from, to] = ["from", "to"].map((name) => h("input.small", { type: "date", name, value: asked[name], max: "9998-12-31" }));
  const onsubmit = (event) => {
    event.preventDefault();
    go({ from: from.value, to: to.value });
  };
  return h("form.card.dates", { onsubmit }, field(t("Published from"), from), field(t("Up to"), to),
    h("div.actions", h("button.small", t("Narrow")),
      (asked.from || asked.to) && h("button.small.quiet", { type: "button", onclick: () => go({ from: null, to: null }) }, t("Any date"))));
}

export function whyForm(crawl) {
  const address = h("input.small", { required: true, placeholder: "https://…", "aria-label": t("Any URL") });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = crawl.link("page", { url: address.value.trim() });
  };
  return h("form.card.why", { onsubmit }, h("h3", t("Why was a URL fetched or skipped?")),
    h("div.inline", address, h("button.small", t("Explain"))));
}

function facet(name, counts, chosen, total, link) {
  const values = [...counts, ...chosen.filter((value) => !counts.some(([known]) => known === value)).map((value) => [value, 0])];
  if (name === "year") values.sort(([a], [b]) => b - a);
  const tellsNothing = name === "kind" && counts.length === 1 && counts[0][1] === total;
  if (!values.length || (tellsNothing && !chosen.length)) return null;
  const title = { topic: t("Topic"), site: t("Site"), language: t("Language"), year: t("Year"), kind: t("Kind") }[name];
  const label = { topic: topicName, language: languageName, kind: (kind) => (kind === "page" ? t("Pages") : t("Records")) }[name] ?? String;
  const links = values.map(([value, count]) => {
    const isOn = chosen.includes(value);
    const others = isOn ? chosen.filter((other) => other !== value) : [...chosen, value];
    return h("a.spread", { href: link({ [name]: others }), "aria-current": isOn && "true" },
      h("span.clip", label(value)), h("small", isOn ? "✕" : number(count)));
  });
  const rest = links.splice(SHOWN_VALUES);
  return h("section", h("h3", title), links, rest.length > 0 && h("details", { open: rest.some((one) => one.ariaCurrent) },
    h("summary.dim", t("and {n} more", { n: rest.length })), rest));
}

function hitList(crawl, results, asked, go) {
  const grouping = h("input", { type: "checkbox", checked: !asked.flat, onchange: () => go({ flat: asked.flat ? null : 1 }) });
  const isGrouped = results.groups.some((group) => group.label);
  const groups = isGrouped ? results.groups : [{ hits: results.hits.map((_, place) => place) }];
  return [
    h("div.spread",
      h("span.dim", t("{n} {result|results}", { n: results.total }),
        results.widened.length > 0 && ` · ${t("also looked for {words}", { words: results.widened.join(", ") })}`),
      asked.q && h("label.check", grouping, t("Group by subtopic"))),
    groups.map((group) => h("section.card.hits",
      isGrouped && h("h3", group.label || t("Other results"), h("small.dim", number(group.hits.length))),
      group.hits.map((place) => hitOf(crawl, results.hits[place])))),
  ];
}

/** The ranges count code points, which JavaScript's strings do not. */
function marked({ text, ranges }) {
  const letters = [...text];
  const edges = [0, ...ranges.flat(), letters.length];
  return edges.slice(1).map((end, place) => {
    const piece = letters.slice(edges[place], end).join("");
    return place % 2 ? h("mark", piece) : piece;
  });
}

function hitOf(crawl, hit) {
  const terms = [hit.title, hit.snippet].flatMap(({ text, ranges }) => ranges.map((range) => [...text].slice(...range).join("")));
  const href = crawl.link("page", { url: hit.url, mark: [...new Set(terms)].slice(0, 8) });
  const facts = [
    hit.kind === "record" && t("Record"), hit.published?.slice(0, 10),
    hit.duplicates.length > 0 && t("and {n} {duplicate|duplicates}", { n: hit.duplicates.length }),
  ];
  return h("article.hit", { lang: hit.language },
    h("a", { href }, hit.title.text ? marked(hit.title) : t("Untitled")),
    h("small.dim.clip", [...facts.filter(Boolean), shownUrl(hit.url)].join(" · ")),
    h("p", marked(hit.snippet)));
}

function nothing(asked) {
  const isNarrowed = asked.from || asked.to || FACETS.some((name) => asked[name].length);
  if (!asked.q && !isNarrowed) return blank(t("Nothing to search yet"), t("Kept pages and records can be found here as soon as they are stored."));
  return [blank(t("Nothing matches"), isNarrowed ? t("Try other words, or take a filter off.") : t("Try fewer or other words.")), syntax()];
}

function syntax() {
  const forms = [
    ["star planet", t("both words")], ["star OR 恒星", t("either word")], ["star -planet", t("the first without the second")],
    ['"red giant"', t("the words in a row")], ["telescpe~1", t("with one slip of spelling")],
    ["site:gov.cn after:2024", t("on these sites, since that year")],
  ];
  return h("dl.card.syntax", forms.map(([form, meaning]) => [h("dt", h("code", form)), h("dd", meaning)]));
}
