// Change a crawl's topics, seeds and pace, whether or not it is running.

import { patch } from "./api.js";
import { action, button, card, field, h, toast } from "./dom.js";
import { lines, numberIn, optionInputs, seedsInput } from "./forms.js";
import { topicsOf } from "./states.js";
import { t } from "./words.js";

export async function settingsView({ crawl }) {
  const topics = h("div.stack", topicsOf(crawl.status).map((topic) => topicInputs(topic, crawl.status.options)));
  const [seeds, options, failure] = [seedsInput(), optionInputs(crawl.status.options), h("div")];
  const read = () => ({ ...options.read(), topics: [...topics.children].map((row) => row.read()) });
  let saved = read();

  async function save() {
    const now = read();
    const changed = Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(saved[name]));
    crawl.update(await patch(crawl.api(), { ...Object.fromEntries(changed), seeds: lines(seeds.value) }));
    [saved, seeds.value] = [now, ""];
    toast(t("Saved."));
  }

  const add = () => topics.appendChild(topicInputs({ keywords: [] }, crawl.status.options)).querySelector("input").focus();
  return h("form.stack.settings", { onsubmit: action(save, failure) },
    card([t("Topics"), button(t("Add a topic"), add, "small")], topics,
      h("small.dim", t("After a change, the pages that are already fetched are judged again."))),
    card(t("Crawling"), h("div.stack",
      field(t("Add seeds"), seeds, t("The pages to start from, one on each line")), options.fields)),
    failure,
    h("div.actions", h("button.primary.large", t("Save"))));
}

function topicInputs(topic, options) {
  const name = h("input", { value: topic.name, required: true, readonly: Boolean(topic.name) });
  const keywords = h("textarea", { rows: 2 }, topic.keywords.join(", "));
  const exclude = h("textarea", { rows: 2 }, (topic.exclude ?? []).join(", "));
  const threshold = h("input", {
    type: "number", min: 0, max: 1, step: "any", value: topic.threshold, placeholder: options.threshold ?? 0.5,
  });
  const row = h("div.topic",
    field(t("Name"), name), field(t("Keywords"), keywords), field(t("Excluded words"), exclude),
    field(t("Least score"), threshold), button(t("Remove"), () => row.remove(), "quiet"));
  row.read = () => ({
    name: name.value, keywords: lines(keywords.value), exclude: lines(exclude.value), threshold: numberIn(threshold),
  });
  return row;
}
