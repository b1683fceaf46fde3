// One URL: its text, its versions, and why the crawl did what it did with it.

import { get, post } from "./api.js";
import { blank, button, card, h, outward, problem, put, shownUrl, toast } from "./dom.js";
import { explain } from "./reasons.js";
import { whyForm } from "./search.js";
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

  function showVersion(place) {
    const [version, earlier] = article.versions.slice(place);
    const facts = [article.author, article.published?.slice(0, 10), article.language && languageName(article.language),
      t("fetched {when}", { when: moment(version.fetched_at) })];
    const comparing = h("input", { type: "checkbox", onchange: () => put(prose, content()) });
    const content = () => {
      if (!version.text) return h("p.dim", t("The text of this page was not stored."));
      const shown = version.text.slice(0, LONGEST);
      return [
        comparing.checked ? changes(earlier.text.slice(0, LONGEST), shown) : paragraphs(shown, query.getAll("mark")),
        version.text.length > LONGEST && h("p.dim", t("The download has the rest of this long page.")),
      ];
    };
    const prose = h("div.prose", { lang: article.language }, content());
    put(text, h("h2.wrap", version.title || t("Untitled")), h("p.dim", facts.filter(Boolean).join(" · ")),
      outward(article.url), earlier && h("label.check", comparing, t("Show what changed in this version")), prose);
    put(versions, card(t("Versions"), h("div.choices", article.versions.map((other, at) =>
      h("button.quiet.spread", { "aria-current": at === place && "true", onclick: () => showVersion(at) },
        t("Version {n}", { n: other.version }), h("small", moment(other.fetched_at)))))));
  }

  const tell = (told) => put(why, [told, told.leads_to].map((one) => one && storyCard(crawl, one, tell)));
  tell(story);
  if (article.status === 404) put(text, blank(t("The crawl has no page at this address"), null, outward(story.url)));
  else if (article instanceof Error) put(text, problem(article));
  else showVersion(0);
  const studio = button(t("Open in the rule studio"), () => openInStudio(story.url, crawl.name));
  return h("div.reader", text, h("aside.stack", why, versions, whyForm(crawl), studio));
}

/** Compares whole lines, which is enough to see what a page gained and lost. */
function changes(before, after) {
  const [old, now] = [before, after].map((text) => text.split("\n").filter(Boolean));
  const [wasThere, isThere] = [new Set(old), new Set(now)];
  const shown = [];
  let place = 0;
  const passLost = () => {
    for (; place < old.length && !isThere.has(old[place]); place++) shown.push(h("p", h("del", old[place])));
  };
  for (const line of now) {
    passLost();
    if (wasThere.has(line)) place++;
    shown.push(h("p", wasThere.has(line) ? line : h("ins", line)));
  }
  return [shown, old.slice(place).filter((line) => !isThere.has(line)).map((line) => h("p", h("del", line)))];
}

function storyCard(crawl, story, tell) {
  const [state, tone] = {
    kept: [t("Kept"), "good"], duplicate: [t("Duplicate"), "good"], dropped: [t("Dropped"), "plain"],
    redirected: [t("Redirected"), "plain"], unknown: [t("Never met"), "plain"], queued: [t("Queued"), "warn"],
    "in progress": [t("In progress"), "live"], waiting: [t("To be retried"), "warn"], failed: [t("Failed"), "bad"],
    refused: [t("Refused"), "bad"], "out of scope": [t("Out of scope"), "plain"],
    gone: [t("Gone"), "bad"], archived: [t("Archived"), "good"],
  }[story.state] ?? [story.state, "plain"];
  const step = (url) => h("a.wrap", { href: crawl.link("page", { url }) }, shownUrl(url));
  const answer = (text, topic, yes) => button(text, async () => {
    tell(await post(crawl.api("labels"), { url: story.url, topic, yes }));
    toast(t("Saved. The crawl has learnt from it."));
  }, "small");
  return card([t("Why"), h("span.pill", { "data-tone": tone }, state)], h("div.story",
    h("p.wrap", explain(story.rule)),
    story.similar && h("p", t("Did you mean:"), " ", step(story.similar)),
    story.topics.map((topic) => h("section",
      h("div.spread", h("h3.clip", topic.name), scoreBar(topic)), grounds(topic),
      h("div.actions", answer(t("On topic"), topic.name, true), answer(t("Off topic"), topic.name, false)))),
    story.priority_reasons.length > 0 && h("section", h("h3", t("Its place in the queue")),
      story.priority_reasons.map((reason) => h("p.dim.wrap", explain(reason)))),
    story.path.length > 1 && h("section", h("h3", t("Found by way of")),
      h("ol", story.path.slice(0, -1).map((url) => h("li", step(url))))),
    story.path.length === 1 && h("p.dim", explain(`given as ${story.given_as}`))));
}
