// The form that starts a crawl.

import { get, post } from "./api.js";
import { action, blank, button, field, h, route } from "./dom.js";
import { enter, lines, loginInputs, optionInputs, urlsInput } from "./forms.js";
import { t } from "./words.js";

export async function newView({ query }) {
  const [overview, siteNames] = await Promise.all([get(["crawls"]), get(["sites"])]);
  if (!overview.can_create) {
    return blank(t("This console serves one crawl"), t("Serve the folder above it to start others."));
  }
  const keywords = h("input", { autofocus: true, placeholder: t("green tea, oolong, 绿茶") });
  const [seeds, examples, login] = [urlsInput("seeds"), urlsInput("examples"), loginInputs({})];
  const name = h("input", { maxlength: 60, placeholder: t("After the first keyword") });
  const contact = h("input", { placeholder: "you@example.org" });
  const options = optionInputs({ max_pages: 200 });
  const sites = siteNames.map((value) =>
    h("input", { type: "checkbox", value, checked: query.get("site") === value }));
  const failure = h("div");

  async function useDemo() {
    const demo = await post(["demo"]);
    enter(keywords, demo.keywords.join(", "));
    enter(seeds, demo.seed);
    enter(options.inputs.delay, 0.5);
    enter(options.inputs.scope, "seeds");
  }

  async function start() {
    if (/[^ -~]/.test(contact.value.trim())) throw new Error(t("Give the contact in ASCII, such as an e-mail address, since it is sent with each request."));
    const [words, pages] = [lines(keywords.value), lines(examples.value)];
    const crawl = await post(["crawls"], {
      ...options.read(),
      ...login.read(),
      ...(pages.length ? { topics: [{ name: "topic", keywords: words, examples: pages }] } : { keywords: words }),
      seeds: lines(seeds.value),
      name: name.value,
      contact: contact.value.trim() || undefined,
      sites: sites.some((box) => box.checked) ? sites.filter((box) => box.checked).map((box) => box.value) : undefined,
    });
    location.hash = route(["c", crawl.name]);
  }

  if (query.has("demo")) await useDemo();
  if (query.has("site")) options.inputs.scope.value = "seeds";
  return h("div.narrow",
    h("div.title", h("h1", t("New crawl")), button(t("Try the demo site"), useDemo)),
    h("form.card.stack", { onsubmit: action(start, failure) },
      field(t("Keywords"), keywords, t("With commas between them, in the languages of the pages. With none, every page is kept.")),
      field(t("Seeds"), seeds, t("The pages to start from, one on each line")),
      h("details.extra", h("summary", t("Start from example pages")),
        field(t("Example pages"), examples, t("Pages like those that you want, one on each line. With them, keywords and seeds are optional."))),
      h("details.extra", h("summary", t("The site needs a login")), login.fields),
      options.fields,
      sites.length > 0 && h("fieldset.field", h("legend", t("Site files")),
        h("div.actions", sites.map((box) => h("label.check", box, box.value))),
        h("small", t("Each brings its own seed, and turns pages into records."))),
      h("div.columns",
        field(t("Name"), name),
        field(t("Contact"), contact, t("Optional. It tells site owners how to reach you."))),
      failure,
      h("div.actions", h("button.primary.large", t("Start")))));
}
