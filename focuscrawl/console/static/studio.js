// The rule studio: click values in a page, and get a rule for all rows like them.

import { download, downloadPosted, get, post, ticketed } from "./api.js";
import { action, blank, button, card, field, h, problem, put, route, table, valueText } from "./dom.js";
import { hueOf, nameFor, pageFrame } from "./frame.js";
import { t } from "./words.js";

const ROWS_SHOWN = 100;

// The work in hand, which outlasts a change of language or a look at another view.
let work = null;

export async function openInStudio(url, crawl) {
  work = { asked: url, fields: [], page: await post(["studio"], { url, crawl }) };
  location.hash = route(["studio"], { url, crawl });
}

export async function studioView({ query }) {
  const [url, crawl] = [query.get("url"), query.get("crawl") ?? ""];
  const address = h("input", { value: url, required: true, autofocus: !url, placeholder: "https://example.org/list", "aria-label": t("Address of a page") });
  const body = h("div");

  const onsubmit = action(async () => {
    await openInStudio(address.value.trim(), crawl);
    if (work.asked === url) put(body, await bench(work));
  }, body);
  const form = h("form.inline", { onsubmit }, address, h("button.primary", t("Open")));
  if (!url) put(body, await introduction(address, form));
  // A link from elsewhere must not make this machine fetch anything, so a new page needs a click.
  else if (work?.asked === url) put(body, await bench(work));
  else put(body, blank(t("Press Open to load this page")));
  return h("div.stack", h("div.title", h("h1", t("Rule studio"))), form, body);
}

async function introduction(address, form) {
  const useDemo = async () => {
    address.value = `${(await post(["demo"])).seed}en/astronomy/meteor-showers`;
    form.querySelector("button").click();
  };
  const names = await get(["sites"]);
  return h("div.stack",
    blank(t("Turn a list or a table into records"),
      t("Open a page and click a value. All rows like it light up, and you get a site file that a crawl can apply to a whole site."),
      button(t("Try the demo site"), useDemo)),
    names.length > 0 && card(t("Site files"), h("div.stack", names.map((name) => h("div.spread", h("b", name), savedActions(name))))));
}

const savedActions = (name) => h("div.actions",
  h("a.button.small", { href: route(["new"], { site: name }) }, t("Crawl with it")),
  button(t("Download the file"), () => download(["sites", name]), "small"));

async function bench({ page, fields }) {
  const [list, outcome, records, saving] = [h("div.fields"), h("div"), h("div"), h("div")];
  const frame = pageFrame(await ticketed(["studio", page.id]), t("The page, in a sandbox"), pick);
  const name = h("input", { required: true, maxlength: 60, value: new URL(page.url).hostname.replace(/^www\.|[^\w.-]/g, "") });
  const samples = () => fields.flatMap((one) => one.samples.map((sample) => ({ ...sample, field: one.name })));
  let [teaching, turn, typing] = [null, 0, 0];

  function unused(wanted, own) {
    const isFree = (text) => !fields.some((one) => one !== own && one.name === text);
    for (let n = 1; ; n++) if (isFree(n > 1 ? `${wanted}_${n}` : wanted)) return n > 1 ? `${wanted}_${n}` : wanted;
  }

  function add(wanted, sample, more) {
    if (teaching) teaching.samples.push(sample);
    else fields.push({ name: unused(wanted), samples: [sample], ...more });
    teaching = null;
    learn();
  }

  function pick(element) {
    const text = element.textContent.trim();
    const link = Number(element.closest("[data-link]")?.dataset.n);
    const sample = { element: Number(element.dataset.n) };
    if (element.hasAttribute("data-image")) add("image", { ...sample, attribute: "src" }, { text: "src" });
    else if (teaching?.samples[0].attribute === "href") add("", { element: link || sample.element, attribute: "href" });
    else if (text && !samples().some((s) => s.element === sample.element && !s.attribute)) add(nameFor(element), sample, { text, link });
  }

  function fieldRow(one, place) {
    const hasLink = samples().some((sample) => sample.element === one.link && sample.attribute);
    // Not on leaving the input: the button that is being pressed then would be drawn anew.
    const oninput = (event) => {
      one.name = unused(event.target.value.trim() || one.name, one);
      clearTimeout(typing);
      typing = setTimeout(() => learn(false), 200);
    };
    const onchange = (event) => (event.target.value = one.name);
    return h("div.made", { "--hue": hueOf(place) },
      h("input.small", { value: one.name, "aria-label": t("Name of the field"), oninput, onchange }),
      h("button.quiet.small", { "aria-label": t("Remove"), title: t("Remove"), onclick() {
        teaching = null;
        fields.splice(place, 1);
        learn();
      } }, "✕"),
      h("small.dim.clip", one.text.slice(0, 200)),
      h("div.actions",
        h("button.link", { "aria-pressed": String(teaching === one), onclick() {
          teaching = teaching === one ? null : one;
          drawFields();
        } }, teaching === one ? t("Now click it in another row") : t("Add an example")),
        one.link > 0 && !hasLink && h("button.link", { onclick() {
          teaching = null;
          add("url", { element: one.link, attribute: "href" }, { text: "href" });
        } }, t("Add its link"))));
  }

  const drawFields = () => put(list, fields.length ? fields.map(fieldRow)
    : h("p.dim", page.is_json ? t("This page is JSON. Type a value from it below.") : t("Click a value in the page to make a field. Take all fields from the same row.")));

  async function learn(isRedrawn = true) {
    const mine = ++turn;
    if (isRedrawn) drawFields();
    const trial = fields.length ? await post(["studio", page.id, "rule"], { samples: samples() }).catch((error) => error) : {};
    if (mine !== turn) return;
    frame.light(trial);
    put(outcome, trial instanceof Error && problem(trial));
    put(records, trial.records && recordCard(trial));
    put(saving, trial.records && saveCard(trial));
  }

  function recordCard(trial) {
    const save = (label, format) => button(label, () =>
      downloadPosted(["studio", page.id, "export"], { format }, { samples: samples() }, `records.${format}`), "small");
    const columns = trial.columns.map((key, place) =>
      [h("span.hued", { "--hue": hueOf(place) }, key), (record) => h("div.cell", valueText(record[key]))]);
    return card(
      [t("{n} {record|records} in this page", { n: trial.records.length }),
        h("div.actions", save(t("Download CSV"), "csv"), save("JSON Lines", "jsonl"))],
      table(columns, trial.records.slice(0, ROWS_SHOWN)),
      trial.records.length > ROWS_SHOWN && h("small.dim", t("The download has them all.")));
  }

  function saveCard(trial) {
    const [note, rule] = [h("div"), h("pre", trial.site_file)];
    async function save(replace) {
      const site = name.value.trim();
      try {
        put(rule, (await post(["sites"], { name: site, page: page.id, samples: samples(), replace })).site_file);
        put(note, h("div.stack", h("p.good", t("Saved as {file}", { file: `site-files/${site}.toml` })), savedActions(site)));
      } catch (error) {
        put(note, h("div.stack", problem(error), error.status === 409 && button(t("Replace it"), () => save(true))));
      }
    }
    return card(t("Site file"), h("div.stack",
      h("form.inline", { onsubmit: action(() => save(false)) }, field(t("Name"), name), h("button.primary", t("Save"))),
      trial.has_next_page && h("small.dim", t("It also follows the link to the next page.")),
      note,
      h("details", h("summary", t("Show the rule")), rule)));
  }

  const typed = h("input.small", { required: true, placeholder: t("Or type a value"), "aria-label": t("Or type a value") });
  const onsubmit = (event) => {
    event.preventDefault();
    add("value", { value: typed.value }, { text: typed.value });
    typed.value = "";
  };
  drawFields();
  frame.firstChild.addEventListener("load", () => learn());
  return h("div.studio",
    h("section.card.sandbox", frame, h("small.dim.spread", t("Shown in a sandbox: no scripts, pictures or outside styles are loaded."),
      h("label.check", h("input", { type: "checkbox", onchange: (event) => frame.showPlain(event.target.checked) }), t("Without styles")))),
    h("aside.stack",
      card(t("Fields"), h("div.stack", list, outcome, h("form.inline", { onsubmit }, typed, h("button.small", t("Add"))))),
      saving),
    records);
}
