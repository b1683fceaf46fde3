// The buttons and dialogs that start, pause and stop a crawl's runs.

import { post } from "./api.js";
import { button, field, h } from "./dom.js";
import { loginInputs, passwordInput } from "./forms.js";
import { dialog } from "./overlays.js";
import { isRunning } from "./states.js";
import { t } from "./words.js";

const DAY = 86_400;

/** Starts a run by the route `name`, after asking for a password that the console lacks. Then it opens `view`. */
export async function begin(crawl, name, body = {}, view = null) {
  const send = async (more) => {
    crawl.update(await post(crawl.api(name), { ...body, ...more }));
    if (view) crawl.open(view);
  };
  await send().catch((error) => {
    if (error.reason?.code !== "password_needed") throw error;
    const password = passwordInput(true);
    const content = field(t("Password"), password, t("The password is never stored, so it is asked for after each restart of the console."));
    dialog({ title: t("Log in"), content, label: t("Start"), work: () => send({ password: password.value }) });
  });
}

/** Stops a crawl, unless it has ended by now. */
export async function halt(name) {
  await post(["crawls", name, "stop"]).catch((error) => {
    if (error.reason?.code !== "not_running") throw error;
  });
}

/** The budgets that a stopped crawl has to raise if it is to go on. */
export function largerBudgets({ options, fetched, kept }) {
  const more = {};
  if (fetched >= (options.max_pages ?? Infinity)) more.max_pages = Math.max(2 * fetched, 10);
  if (kept >= (options.max_kept ?? Infinity)) more.max_kept = Math.max(2 * kept, 10);
  return more;
}

/** The ways on for a crawl, as plain data, so that the buttons are redrawn only when these change. */
export function waysOn(status) {
  if (isRunning(status)) return { state: status.state };
  const causes = status.undone.map((cause) => cause.reason_code.code);
  const more = largerBudgets(status);
  const isLeft = status.queued + status.to_retry > 0;
  const isHalfRecrawled = status.visits != null && status.state !== "recrawled" && !causes.includes("paging_left");
  // A recrawl leaves the queue alone, and a schedule has no end after which Continue could be offered.
  const canGoOn = isHalfRecrawled ? isLeft && (status.watch || Object.keys(more).length > 0)
    : isLeft || causes.some((code) => code !== "half_reprocessed");
  return { more: canGoOn && more, isHalfRecrawled, watch: status.watch, hasPages: status.fetched > 0 };
}

export function runButtons(crawl, { state, more, isHalfRecrawled, watch, hasPages }) {
  const order = (label, name, kind) => button(label, async () => crawl.update(await post(crawl.api(name))), kind);
  if (state) return [state === "paused" ? order(t("Resume"), "resume", "primary") : order(t("Pause"), "pause"), order(t("Stop"), "stop")];
  const budget = more?.max_pages ?? more?.max_kept;
  const goOn = budget ? t("Continue to {n} pages", { n: budget }) : hasPages ? t("Continue") : t("Try again");
  return [
    isHalfRecrawled && button(watch ? t("Resume the schedule") : t("Finish the recrawl"), () => begin(crawl, "recrawl", { watch }), "primary"),
    more && button(goOn, () => begin(crawl, "start", more), isHalfRecrawled ? "plain" : "primary"),
    hasPages && button(t("Recrawl"), () => askRecrawl(crawl)),
  ];
}

export function askRecrawl(crawl) {
  const usual = crawl.status.options.interval ?? DAY;
  const gaps = new Map([[usual, t("Every {n} s", { n: usual })], [3600, t("Hourly")], [DAY, t("Daily")], [7 * DAY, t("Weekly")], [30 * DAY, t("Monthly")]]);
  const every = h("select", [...gaps].sort(([a], [b]) => a - b).map(([value, label]) => h("option", { value, selected: value === usual }, label)));
  const schedule = h("div", { hidden: true }, field(t("How often"), every,
    t("Pages that change often are visited sooner, and the others later. It goes on without the console, until you stop it or this machine restarts.")));
  const choice = (value, label) => h("label.check", h("input", { type: "radio", name: "when", value, checked: value === "all" }), label);
  const chosen = () => choices.querySelector(":checked").value;
  const choices = h("div.stack", { onchange: () => (schedule.hidden = chosen() !== "watch") },
    choice("all", t("Every page, now")), choice("due", t("The pages that are due, now")), choice("watch", t("Again and again, on a schedule")));
  const how = () => (chosen() === "watch" ? { watch: true, interval: Number(every.value) } : { all: chosen() === "all" });
  const work = () => begin(crawl, "recrawl", how(), "changes");
  dialog({ title: t("Recrawl"), content: [choices, schedule], label: t("Start"), work });
}

export function askLogin(crawl) {
  const known = crawl.status.options.site?.findLast((site) => site.login)?.login;
  const user = known && Object.values(JSON.parse(known.values)).find((value) => !String(value).includes("${"));
  const login = loginInputs({ url: known?.url, user, required: true });
  const work = async () => {
    await halt(crawl.name);
    await begin(crawl, "start", { ...largerBudgets(crawl.status), ...login.read() });
  };
  dialog({ title: t("Log in"), content: login.fields, label: t("Log in and continue"), work });
}
