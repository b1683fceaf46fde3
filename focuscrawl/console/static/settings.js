// Change a crawl's topics, seeds and pace, whether or not it is running.
//
// Only what the user has edited here is saved, onto the crawl as it is by then. So a form that has
// been open for long undoes nothing that was done elsewhere.

import { get, patch, poll } from "./api.js";
import { action, button, card, field, h, put, toast } from "./dom.js";
import { edited, isEdited, lines, numberIn, optionInputs, urlsInput } from "./forms.js";
import { seedList } from "./seeds.js";
import { topicName, topicsOf } from "./states.js";
import { t } from "./words.js";

export async function settingsView({ crawl, draft, signal }) {
  const [topics, failure, seeds] = [h("div.stack"), h("div"), seedList(crawl)];
  const [newSeeds, options] = [urlsInput("seeds"), optionInputs(crawl.status.options)];
  // The ids of the rows that were added here, and the names of those that were removed.
  const rows = (draft.rows ??= { added: [], removed: [], serial: 0 });

  function topicRow(topic, id) {
    const row = topicInputs(topic, id, crawl.status.options, () => {
      if (topic.name) rows.removed.push(topic.name);
      else rows.added.splice(rows.added.indexOf(id), 1);
      row.remove();
    });
    return row;
  }

  const showTopics = () => put(topics,
    topicsOf(crawl.status).filter(({ name }) => !rows.removed.includes(name)).map((topic) => topicRow(topic, `named ${topic.name}`)),
    rows.added.map((id) => topicRow({}, id)));

  function addTopic() {
    rows.added.push(`new ${rows.serial++}`);
    topics.appendChild(topicRow({}, rows.added.at(-1))).querySelector("input").focus();
  }

  async function changedTopics() {
    const changed = [...topics.children].filter((row) => row.isChanged());
    if (!changed.length && !rows.removed.length) return undefined;
    const names = topicsOf(await get(crawl.api())).map(({ name }) => name).filter((name) => !rows.removed.includes(name));
    return [
      ...names.map((name) => ({ name, ...changed.find((row) => row.topic === name)?.changes() })),
      ...changed.filter((row) => !names.includes(row.topic)).map((row) => row.read()),
    ];
  }

  async function save() {
    const changes = { ...edited(options.inputs, options.read()), topics: await changedTopics(), seeds: lines(newSeeds.value) };
    const status = await patch(crawl.api(), changes);
    for (const input of form.querySelectorAll("[data-edited]")) delete input.dataset.edited;
    [rows.added, rows.removed, newSeeds.value] = [[], [], ""];
    crawl.update(status);
    showTopics();
    await seeds.look();
    if (changes.seeds.length && status.watch) toast(t("Saved. A schedule takes up no new seed: stop it, press Continue, and then schedule it again."), "advice");
    else toast(t("Saved."));
  }

  const form = h("form.stack.settings", { onsubmit: action(save, failure) },
    card([t("Topics"), button(t("Add a topic"), addTopic, "small")], topics,
      h("small.dim", t("After a change, the pages that are already fetched are judged again."))),
    card(t("Seeds"), h("div.stack", seeds, field(t("Add seeds"), newSeeds, t("The pages to start from, one on each line")))),
    card(t("Crawling"), options.fields),
    failure,
    h("div.actions", h("button.primary.large", t("Save"))));
  showTopics();
  await seeds.look();
  poll(signal, crawl.gap(3000), () => seeds.look());
  crawl.onUpdate = (status) => options.follow(status.options);
  return form;
}

function topicInputs(topic, id, options, onRemove) {
  const words = (key, between) => h("textarea", { rows: 2, name: `${id} ${key}` }, (topic[key] ?? []).join(between));
  const inputs = {
    name: h("input", { name: `${id} name`, value: topic.name && topicName(topic.name), required: true, maxlength: 100, readonly: Boolean(topic.name) }),
    keywords: words("keywords", ", "),
    exclude: words("exclude", ", "),
    examples: words("examples", "\n"),
    threshold: h("input", {
      type: "number", name: `${id} threshold`, min: 0, max: 1, step: "any", value: topic.threshold, placeholder: options.threshold ?? 0.5,
    }),
  };
  const row = h("div.topic",
    field(t("Name"), inputs.name), field(t("Keywords"), inputs.keywords), field(t("Example pages"), inputs.examples),
    field(t("Excluded words"), inputs.exclude), field(t("Least score"), inputs.threshold), button(t("Remove"), onRemove, "quiet"));
  row.topic = topic.name;
  row.read = () => ({
    name: topic.name ?? inputs.name.value, keywords: lines(inputs.keywords.value), exclude: lines(inputs.exclude.value),
    examples: lines(inputs.examples.value), threshold: numberIn(inputs.threshold),
  });
  row.changes = () => edited(inputs, row.read());
  row.isChanged = () => !topic.name || Object.values(inputs).some(isEdited);
  return row;
}
