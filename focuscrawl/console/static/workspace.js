// The rule studio's open page, with its fields. Each change has the rule learnt and tried again.

import { post, ticketed } from "./api.js";
import { button, card, h, problem, put, shownUrl, toast, valueText } from "./dom.js";
import { bodyAround, hueOf, nameFor, pageFrame, widerThan } from "./frame.js";
import { pagerCard, recordCard, saveCard } from "./rulecards.js";
import { t } from "./words.js";
import { freeName, placeOf, requestOf, store, untouched } from "./work.js";

const typeNames = () => ({
  auto: t("Automatic"), text: t("Text"), int: t("Whole number"), float: t("Decimal number"),
  date: t("Date"), url: t("Link"), html: "HTML", cve: "CVE",
});

export async function workspace(work) {
  const [views, stage, list, outcome, records] = [h("div.actions"), h("div"), h("div.fields"), h("div.stack"), h("div")];
  let frame, listTrial; // the latter is what the rule finds in the list, whichever page is shown
  let [aim, latest, typing, updates] = [null, 0, 0, []]; // `aim` is a field to add an example to, or "pager"
  const view = h("div.studio");
  /** Whatever is still being learnt is out of date, and the view is busy until the newest is drawn. */
  const outdate = () => {
    view.setAttribute("aria-busy", "true");
    return ++latest;
  };
  const shownPage = () => work.shown?.page ?? work.page;
  const isOnDetail = () => Boolean(work.shown?.asDetail);
  const takesClicks = () => !work.shown || work.shown.page.id === work.detail?.id;
  const trialRequest = () => ({ ...requestOf(work), on: shownPage().id, as_detail: isOnDetail() });
  const tried = (request) => post(["studio", work.page.id, "rule"], request).catch((error) => error);

  function change(edit) {
    edit();
    aim = null;
    return learn();
  }

  const pager = pagerCard(work, {
    change,
    isAimed: () => aim === "pager",
    async point() {
      if (work.shown) await show(null);
      aim = aim === "pager" ? null : "pager";
      drawFields();
      stage.scrollIntoView({ block: "nearest" });
    },
  });
  const saving = saveCard(work, async (name) => {
    Object.assign(work, untouched(), { base: name, name });
    history.replaceState(null, "", placeOf(work));
    await show(null);
  });

  function add(wanted, sample, more) {
    if (!takesClicks()) return toast(t("This page is only a preview. Click in the list, or in the first detail page."));
    return change(() => {
      if (aim?.isDetail === isOnDetail()) aim.samples.push(sample);
      else work.fields.push({ name: freeName(work, wanted), samples: [sample], isDetail: isOnDetail(), ...more });
    });
  }

  function pick(clicked, caret) {
    const element = isOnDetail() && !aim ? bodyAround(clicked) : clicked;
    const link = Number(element.closest("[data-link]")?.dataset.n);
    const sample = { element: Number(element.dataset.n), ...(element === clicked && caret) };
    const name = nameFor(element, sample);
    const isTaken = !aim && work.fields.some((one) => one.isDetail === isOnDetail() && one.guess === name
      && one.samples.some((own) => own.element === sample.element && own.text === sample.text));
    if (aim === "pager") change(() => (work.pager = { element: sample.element }));
    else if (element.hasAttribute("data-image")) add("image", { element: sample.element, attribute: "src" });
    else if (aim && isLink(aim)) add("", { element: link || sample.element, attribute: "href" });
    else if (element.textContent.trim() && !isTaken) add(element === clicked ? name : "body", sample, { link, guess: name });
  }

  const isLink = (one) => (one.samples[0] ? one.samples[0].attribute === "href" : one.knownType === "url");
  const lacksLink = (one) => one.link > 0 && !work.fields.some(({ samples }) => samples.some((own) => own.element === one.link && own.attribute));
  const addLink = (one) => change(() => work.fields.push(
    { name: freeName(work, "url"), samples: [{ element: one.link, attribute: "href" }], isDetail: one.isDetail }));

  function fieldRow(one, place) {
    // Not on leaving the input: the button that is being pressed then would be drawn anew.
    const oninput = (event) => {
      one.name = freeName(work, event.target.value.trim() || one.name, one);
      outdate();
      clearTimeout(typing);
      typing = setTimeout(() => learn(false), 200);
    };
    const onchange = (event) => (event.target.value = one.name);
    const drop = () => change(() => {
      work.fields.splice(work.fields.indexOf(one), 1);
      if (one.was) work.removed.push(one.was);
    });
    const value = h("small.dim.clip");
    const type = h("select.small", { "aria-label": t("Type"), onchange() {
      one.type = type.value;
      learn(false);
    } }, Object.entries(typeNames()).map(([key, label]) => h("option", { value: key, selected: key === (one.type ?? one.knownType ?? "text") }, label)));
    updates.push((trial) => {
      type.value = one.knownType ?? type.value;
      put(value, valueText(trial.records.find((record) => record[one.name] != null)?.[one.name]).slice(0, 200));
    });
    const wider = one.isDetail && takesClicks() && !one.samples[0]?.attribute && widerThan(frame.element(one.samples[0]?.element));
    const link = (label, onclick, more) => h("button.link", { onclick, ...more }, label);
    return h("div.made", { "--hue": hueOf(place) },
      h("input.small", { value: one.name, "aria-label": t("Name of the field"), oninput, onchange }),
      type,
      h("button.quiet.small", { "aria-label": t("Remove"), title: t("Remove"), onclick: drop }, "✕"),
      value,
      takesClicks() && h("div.actions",
        link(aim === one ? t("Now click the right value") : t("Add an example"), () => {
          aim = aim === one ? null : one;
          drawFields();
        }, { "aria-pressed": String(aim === one) }),
        lacksLink(one) && link(t("Add its link"), () => addLink(one)),
        wider && link(t("Take more around it"), () => change(() => (one.samples = [{ element: Number(wider.dataset.n) }])))));
  }

  function drawFields() {
    const fields = work.fields.filter((one) => one.isDetail === isOnDetail());
    const hint = shownPage().is_json ? t("This page is JSON. Type a value from it below.")
      : isOnDetail() ? t("Click a value to add it to every record. One paragraph stands for the whole text.")
        : t("Click a value in the page to make a field. Take all fields from the same row.");
    updates = [];
    put(list, fields.length ? fields.map(fieldRow) : h("p.dim", hint));
    if (frame.trial?.records) updates.forEach((update) => update(frame.trial));
    pager.draw(listTrial);
  }

  /** Takes in the types that the rule has, and the fields that only the saved file knows. */
  function adopt({ fields, follow }) {
    const count = work.fields.length;
    for (const { name, type, is_detail: isDetail } of fields) {
      let own = work.fields.find((one) => one.name === name && one.isDetail === isDetail);
      if (!own) work.fields.push((own = { name, was: name, samples: [], isDetail }));
      own.knownType = type;
      if (follow) own.isFollowed = name === follow && !isDetail;
    }
    return work.fields.length > count;
  }

  async function learn(isRedrawn = true) {
    const mine = outdate();
    if (isRedrawn) drawFields();
    const hasRule = work.base || work.fields.length > 0;
    const [failure, ofList = {}, trial = ofList] = await Promise.all([
      store(work).then(() => null, (error) => error),
      hasRule ? tried(requestOf(work)) : undefined,
      hasRule && work.shown ? tried(trialRequest()) : undefined]);
    if (mine !== latest) return;
    listTrial = ofList.records ? ofList : undefined;
    frame.light((frame.trial = trial));
    if (listTrial && adopt(listTrial)) drawFields();
    if (trial.records) updates.forEach((update) => update(trial));
    const error = trial instanceof Error ? trial : failure;
    const isOfPager = error?.reason?.code === "bad_page_pattern";
    put(outcome, error && !isOfPager && problem(error), work.wrong.map(wrongRow));
    put(records, trial.records && trial.columns.length > 0 && recordCard(work, trial, {
      request: trialRequest,
      openDetail: !isOnDetail() && openDetail,
      markWrong: !work.shown && ((row, text) => change(() => work.wrong.push({ row, text }))),
    }));
    drawViews();
    pager.draw(listTrial, isOfPager && error);
    saving.draw(listTrial);
    view.removeAttribute("aria-busy");
  }

  const wrongRow = (one) => h("div.spread", h("small.dim.clip", t("Left out: {text}", { text: one.text })),
    h("button.link", { onclick: () => change(() => work.wrong.splice(work.wrong.indexOf(one), 1)) }, t("Take it back")));

  /** The field that leads to the detail pages: the link that differs most from row to row. */
  function followed() {
    const variety = (one) => new Set(listTrial.records.map((record) => record[one.name])).size;
    const links = work.fields.filter((one) => !one.isDetail && one.knownType === "url" && one.samples[0]?.attribute !== "src");
    return work.fields.find((one) => one.isFollowed) ?? links.sort((one, other) => variety(other) - variety(one))[0];
  }

  /** `place` is the row's among the records that are shown. */
  async function openDetail(place) {
    const length = (one) => valueText(listTrial.records[0]?.[one.name]).length;
    const title = work.fields.filter((one) => !one.isDetail && lacksLink(one)).sort((one, other) => length(other) - length(one))[0];
    if (!followed() && title) await addLink(title);
    const link = listTrial && followed();
    const url = link && (isOnDetail() ? listTrial : frame.trial).records?.[place]?.[link.name];
    if (!url) throw new Error(t("This row has no link to a detail page. Click its title in the list first."));
    const page = url === work.detail?.asked ? work.detail : await post(["studio"], { url, crawl: work.crawl, site: work.base });
    link.isFollowed = true;
    if (!work.fields.some((one) => one.isDetail && one.samples.length)) work.detail = { ...page, asked: url };
    await show({ page, asDetail: true });
  }

  function drawViews() {
    const tab = (label, isShown, open, isPossible) => {
      const choice = button(label, open, "small");
      choice.setAttribute("aria-pressed", String(isShown));
      choice.disabled = !(isPossible || isShown);
      return choice;
    };
    const next = async () => show({ page: await post(["studio", work.page.id, "next"], { ...requestOf(work), crawl: work.crawl }) });
    put(views,
      tab(t("The list"), !work.shown, () => show(null), true),
      tab(t("Try the next page"), Boolean(work.shown) && !isOnDetail(), next, listTrial?.next_url || listTrial?.pager === "more"),
      tab(t("Detail page"), isOnDetail(), () => (work.detail ? show({ page: work.detail, asDetail: true }) : openDetail(0)), listTrial),
      work.shown && h("small.dim.clip", shownUrl(shownPage().url)));
  }

  const plain = h("input", { type: "checkbox", onchange: () => frame.showPlain(plain.checked) });

  async function show(shown) {
    const source = await ticketed(["studio", (shown?.page ?? work.page).id]);
    [work.shown, aim] = [shown, null];
    outdate();
    frame = pageFrame(source, t("The page, in a sandbox"), pick, () => {
      frame.showPlain(plain.checked);
      learn();
    });
    put(stage, frame);
    put(records);
    drawViews();
    drawFields();
  }

  const typed = h("input.small", { required: true, placeholder: t("Or type a value"), "aria-label": t("Or type a value") });
  const onsubmit = (event) => {
    event.preventDefault();
    add("value", { value: typed.value });
    typed.value = "";
  };
  await show(work.shown);
  return put(view,
    h("section.card.sandbox", views, stage,
      h("small.dim.spread", t("Shown in a sandbox: no scripts, pictures or outside styles are loaded."), h("label.check", plain, t("Without styles")))),
    h("aside.stack",
      card(t("Fields"), h("div.stack", list, outcome, h("form.inline", { onsubmit }, typed, h("button.small", t("Add"))))),
      pager, saving),
    records);
}
