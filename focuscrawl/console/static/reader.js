// One URL: its text, its versions, and why the crawl did what it did with it.

import { answerLog } from "./answers.js";
import { get } from "./api.js";
import { blank, button, card, h, outward, problem, put, shownUrl } from "./dom.js";
import { explain, worded } from "./reasons.js";
import { whyForm } from "./search.js";
import { pill, topicName, urlStanding } from "./states.js";
import { openInStudio } from "./studio.js";
import { grounds, paragraphs, scoreBar } from "./verdicts.js";
import { languageName, moment, t } from "./words.js";

const LONGEST = 200_000; // characters

export async function readerView({ crawl, query }) {
  const url = query.get("url") ?? "";
  const [story, article] = await Promise.all([
    get(crawl.api("why"), { url }).catch((error) => error),
    get(crawl.api("page"), { url }).catch((error) => error),
  ]);
  if (story instanceof Error) return h("div.narrow.stack", problem(story), whyForm(crawl));
  const [text, versions, why] = [h("article.card.article"), h("div"), h("div.stack")];

  function showVersion(place, isComparing) {
    const [version, earlier] = article.versions.slice(place);
    const [title, prose] = [h("h2.wrap"), h("div.prose", { lang: version.language })];
    const comparing = h("input", { type: "checkbox", name: "compare", checked: isComparing && Boolean(earlier), onchange: fill });

    async function fill() {
      if (!comparing.checked) {
        put(title, version.title || t("Untitled"));
        put(prose, version.text ? paragraphs(version.text.slice(0, LONGEST), query.getAll("mark")) : h("p.dim", t("The text of this page was not stored.")),
          version.text?.length > LONGEST && h("p.dim", t("The download has the rest of this long page.")));
        return;
      }
      const difference = await get(crawl.api("diff"), { url, version: version.version }).catch((error) => error);
      if (!comparing.checked) return;
      put(prose, difference.text ? markedLines(difference.text).map((line) => h("p", line)) : problem(difference));
      put(title, difference.title ? markedLines(difference.title) : version.title);
    }

    fill();
    put(text, title, h("p.dim", factsOf(version).filter(Boolean).join(" · ")),
      outward(article.url), earlier && h("label.check", comparing, t("Show what changed in this version")), prose);
    put(versions, card(t("Versions"), h("div.choices", article.versions.map((other, at) =>
      h("button.quiet.spread", { "aria-current": at === place && "true", onclick: () => showVersion(at, comparing.checked) },
        t("Version {n}", { n: other.version }), h("small", moment(other.fetched_at)))))));
  }

  const log = answerLog(crawl, async () => tell(await get(crawl.api("why"), { url })));
  const label = (told, topic, yes) => log.answer({ url: told.url, title: article.versions?.[0].title, label: labelIn(topic) }, topic.name, yes);
  const tell = (told) => put(why, [told, told.leads_to].map((one) => one && explanationCard(crawl, one, label)));
  tell(story);
  if (article.status === 404) put(text, blank(t("The crawl has no page at this address"), null, outward(story.url)));
  else if (article instanceof Error) put(text, problem(article));
  else showVersion(0, query.has("compare"));
  const studio = button(t("Open in the rule studio"), () => openInStudio(story.url, crawl.name));
  return h("div.reader", text, h("aside.stack", why, log.element, versions, whyForm(crawl), studio));
}

const labelIn = ({ reason_code: { code } }) => ({ labelled_yes: true, labelled_no: false }[code] ?? null);

const factsOf = ({ page_type: type, author, published, modified, language, fetched_at: fetched }) => [
  { article: t("Article"), thread: t("Thread"), listing: t("List") }[type], author, published?.slice(0, 10),
  modified && t("modified {when}", { when: modified.slice(0, 10) }), language && languageName(language),
  t("fetched {when}", { when: moment(fetched) }),
];

/** The lines of a difference, with what was removed and added marked. */
function markedLines(pieces) {
  const lines = [[]];
  for (const [kind, text] of pieces) {
    text.split("\n").forEach((part, place) => {
      if (place) lines.push([]);
      if (part) lines.at(-1).push(kind === "same" ? part : h(kind === "added" ? "ins" : "del", part));
    });
  }
  return lines.filter((line) => line.length);
}

function explanationCard(crawl, story, label) {
  const step = (url) => h("a.wrap", { href: crawl.link("page", { url }) }, shownUrl(url));
  const answer = (text, topic, yes) => button(text, () => label(story, topic, yes), "small");
  const isUnmet = story.rule_code.code === "unknown";
  return card([t("Why"), pill(isUnmet ? [t("Never met"), "plain"] : urlStanding(story.state))], h("div.story",
    h("p.wrap", explain(story.rule, story.rule_code)),
    story.similar && h("p", t("Did you mean:"), " ", step(story.similar)),
    story.topics.map((topic) => h("section",
      h("div.spread", h("h3.clip", topicName(topic.name)), scoreBar(topic)), grounds(topic),
      h("div.actions", answer(t("On topic"), topic, true), answer(t("Off topic"), topic, false)))),
    story.priority_reasons.length > 0 && h("section", h("h3", t("Its place in the queue")),
      story.priority_codes.map((reason) => h("p.dim.wrap", explain(worded(reason))))),
    story.path.length > 1 && h("section", h("h3", t("Found by way of")),
      h("ol", story.path.slice(0, -1).map((url) => h("li", step(url))))),
    story.path.length === 1 && h("p.dim", t("Given as {what}", { what: worded(story.given_as_code) }))));
}
