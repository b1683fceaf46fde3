// The cards around the rule studio's page: the records, how the list goes on, and saving.

import { downloadPosted, post } from "./api.js";
import { action, button, card, field, h, problem, put, shownUrl, table, valueText } from "./dom.js";
import { hueOf } from "./frame.js";
import { fileActions } from "./sitefiles.js";
import { t } from "./words.js";
import { isUnsaved, requestOf, store } from "./work.js";

const ROWS_SHOWN = 100;

const notice = (text) => h("p.notice", { role: "status" }, text);

export function recordCard(work, trial, { request, openDetail, markWrong }) {
  const save = (label, format) => button(label, () =>
    downloadPosted(["studio", work.page.id, "export"], { format }, request(), `records.${format}`), "small");
  const columns = trial.columns.map((key, place) =>
    [h("span.hued", { "--hue": hueOf(place) }, key), ([record]) => h("div.cell", valueText(record[key]))]);
  const hasLinks = work.fields.some((one) => !one.isDetail && (one.link > 0 || one.knownType === "url"));
  const rowActions = ([record, place]) => h("div.row-actions",
    openDetail && hasLinks && button(t("Details"), () => openDetail(place), "link"),
    markWrong && trial.pager && trial.rows[place]
      && button(t("Wrong row"), () => markWrong(trial.rows[place], valueText(Object.values(record)).slice(0, 80)), "link"));
  return card(
    [t("{n} {record|records} in this page", { n: trial.records.length }),
      h("div.actions", save(t("Download CSV"), "csv"), save("JSON Lines", "jsonl"))],
    h("div.stack", losses(trial).map(notice),
      trial.records.length > 0 && table([...columns, ["", rowActions, "pinned"]], trial.records.slice(0, ROWS_SHOWN).map((record, place) => [record, place])),
      trial.records.length > ROWS_SHOWN && h("small.dim", t("The download has them all."))));
}

/** What a crawl would lose of this page, in words. */
function losses({ records, fields, columns, unread }) {
  const ofField = ({ name, unconverted }) => {
    const empty = columns.includes(name) ? records.filter((record) => valueText(record[name]) === "").length : 0;
    if (unconverted.length) {
      return t("{name}: {n} {value|values} of another type would be lost, such as “{text}”. The type Automatic keeps them.",
        { name, n: unconverted.length, text: unconverted[0] });
    }
    return empty > 0 && t("{name} is empty in {n} {record|records}.", { name, n: empty });
  };
  return [
    !records.length && t("The rule finds nothing in this page."),
    ...fields.map(ofField),
    unread.length > 0 && t("A crawl would not read {url}: it is outside the file’s hosts or its list. Edit the file’s text to take it in.", { url: shownUrl(unread[0]) }),
  ].filter(Boolean);
}

/** Says how the list goes on, and takes the user's word for it. `draw` brings it up to date. */
export function pagerCard(work, { change, point, isAimed }) {
  const [state, choices] = [h("div"), h("div.actions")];
  const pattern = h("input.small", { required: true, value: work.pager?.pattern, placeholder: "index_{}.html" });
  const number = h("input.small", { type: "number", required: true, min: 1, value: work.pager?.number ?? 2 });
  const numberField = field(t("Its number on the next page"), number);
  const showNumber = () => (numberField.hidden = !pattern.value.includes("{}"));
  const onsubmit = action(() => change(() => (work.pager = { pattern: pattern.value, number: Number(number.value) })));
  const box = card(t("Next pages"), h("div.stack", state, choices,
    h("details", { open: Boolean(work.pager?.pattern) }, h("summary", t("Give the address")),
      h("form.stack", { onsubmit, oninput: showNumber },
        field(t("The next page’s address"), pattern, t("Copy it from your browser, or write {} for the number.")),
        numberField, h("div.actions", h("button.small", t("Use it")))))));
  showNumber();

  box.draw = (trial, error) => {
    const found = (text) => h("p", text, trial.next_url && h("small.dim.url", shownUrl(trial.next_url)));
    const isChosen = work.pager && !work.pager.element && !work.pager.pattern;
    const texts = {
      link: () => found(t("It follows the link to the next page.")),
      script: () => found(t("It follows the pager that a script writes.")),
      count: () => found(t("It counts the pages up, until one has no rows.")),
      more: () => found(t("It presses the button in a browser, until no more rows come.")),
      browser: () => notice(t("Only a browser can turn this pager, so the next page cannot be tried here. A crawl will press it. Giving the address is surer.")),
      none: () => (isChosen ? h("p", t("The list has only this page.")) : notice(t("No pager was found, so a crawl would read only this page."))),
    };
    const choose = (label, pager) => button(label, () => change(() => (work.pager = pager)), "link");
    box.hidden = !(trial?.pager || work.pager); // a choice that fails must stay within reach
    put(state, error ? problem(error) : texts[trial?.pager]?.());
    put(choices,
      !work.page.is_json && h("button.link", { "aria-pressed": String(isAimed()), onclick: action(point) },
        isAimed() ? t("Now click “next” or “load more”") : t("Point at the pager")),
      !isChosen && choose(t("There is only this page"), {}),
      work.pager && choose(t("Take it back"), null));
  };
  return box;
}

export function saveCard(work, onSaved) {
  const [note, rule] = [h("div"), h("pre")];
  const name = h("input", { required: true, maxlength: 60, value: work.name, onchange: () => store(work).catch(() => {}), oninput() {
    work.name = name.value;
    put(note); // an offer to replace a file holds for the name that was refused, and no other
  } });

  async function save(site, replace) {
    try {
      await post(["sites"], { ...requestOf(work), name: site, page: work.page.id, replace });
    } catch (error) {
      if (name.value.trim() !== site) return;
      const isTaken = error.status === 409 && error.reason?.code === "name_taken";
      put(note, h("div.stack", problem(error), isTaken && button(t("Replace it"), () => save(site, true))));
      return;
    }
    await onSaved(site);
    put(note, h("div.stack", h("p.good", { role: "status" }, t("Saved as {file}", { file: `site-files/${site}.toml` })), fileActions(site)));
  }

  const onsubmit = action(() => save(name.value.trim(), name.value.trim() === work.base));
  const box = card(t("Site file"), h("div.stack",
    h("form.inline", { onsubmit }, field(t("Name"), name), h("button.primary", t("Save"))),
    note,
    h("details", h("summary", t("Show the rule")), rule)));
  box.hidden = true;
  box.draw = (trial) => {
    box.hidden = !trial;
    put(rule, trial?.site_file);
    if (isUnsaved(work) && note.querySelector(".good")) put(note);
  };
  return box;
}
