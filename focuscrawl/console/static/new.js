// The form that starts a crawl.

import { get, post } from "./api.js";
import { action, blank, button, field, h, route } from "./dom.js";
import { lines, optionInputs, seedsInput } from "./forms.js";
import { t } from "./words.js";

export async function newView({ query }) {
  const [overview, siteNames] = await Promise.all([get(["crawls"]), get(["sites"])]);
  if (!overview.can_create) {
    return blank(t("This console serves one crawl"), t("Serve the folder above it to start others."));
  }
  const keywords = h("input", { autofocus: true, placeholder: t("green tea, oolong, 绿茶") });
  const seeds = seedsInput();
  const name = h("input", { maxlength: 60, placeholder: t("After the first keyword") });
  const contact = h("input", { placeholder: "you@example.org" });
  const options = optionInputs({ max_pages: 200 });
  const sites = siteNames.map((value) =>
    h("input", { type: "checkbox", value, checked: query.get("site") === value }));
  const failure = h("div");

  async function useDemo() {
    const demo = await post(["demo"]);
    keywords.value = demo.keywords.join(", ");
    seeds.value = demo.seed;
    options.inputs.delay.value = 0.5;
    options.inputs.scope.value = "seeds";
  }

  async function start() {
    const crawl = await post(["crawls"], {
      ...options.read(),
      keywords: lines(keywords.value),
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
