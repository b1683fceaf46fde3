// What has gone wrong in a crawl, each with its cause and the next step.

import { button, h, route, shownUrl } from "./dom.js";
import { explain, mentions, worded } from "./reasons.js";
import { askLogin, begin, largerBudgets } from "./runs.js";
import { isMostlyRefused, isRunning, isWaiting, recordCount } from "./states.js";
import { score, t } from "./words.js";

const MOST = 5; // findings, and lines in each

const at = (url, reason) => t("{url}: {reason}", { url: shownUrl(url), reason: worded(reason) });
const hostLine = (host) => at(host.origin, host.problem_code);
const missLine = ({ example, reason_code: reason, urls }) =>
  [at(example, reason), urls > 1 && t("and {n} more", { n: urls - 1 })].filter(Boolean).join(" · ");
const isLogin = (host) => mentions(host.problem_code, "login_failed", "login_lost", "login_in_vain", "still_walled");

/** Each is { cause, lines, step, remedy }, as plain data. */
export function findingsOf(status, diagnosis) {
  const found = [...ofTheRun(status, diagnosis), ...ofThePages(status, diagnosis)];
  const isEmpty = !status.kept && !recordCount(status) && !status.ailing_rules.length;
  if (status.fetched && !isRunning(status)) {
    if (isEmpty && !diagnosis.dead_ends.some(({ code }) => code === "ended_at_login")) found.push(whyEmpty(diagnosis));
    if (status.failed) found.push({ cause: t("{n} {URL|URLs} failed.", { n: status.failed }), remedy: "failed" });
    if (isMostlyRefused(status)) found.push({ cause: t("{n} {URL|URLs} refused, by robots.txt or another rule.", { n: status.refused }), remedy: "refused" });
  }
  return found.slice(0, MOST);
}

function whyEmpty({ best_score: best, best_veto: veto }) {
  if (veto) return { cause: t("Nothing was kept. Even the best page is out: {reason}.", { reason: worded(veto) }), remedy: "settings" };
  if (!best) {
    return { cause: t("Nothing was kept."), step: t("Try other keywords, in the language of the pages, or seeds nearer the topic."), remedy: "settings" };
  }
  return {
    cause: t("Nothing was kept. The best score was {score}.", { score: score(best) }),
    step: t("Lower the topic’s least score, or give more keywords, or seeds nearer the topic."),
    remedy: "settings",
  };
}

function* ofTheRun(status, { misses, led_away: ledAway, dead_ends: deadEnds }) {
  if (status.state === "killed") yield { cause: t("The last run ended abruptly. Nothing that it stored is lost, and it can continue.") };
  if (status.state === "error") yield { cause: t("The last run ended with an error. The warnings below say which.") };
  const barred = status.troubled_hosts.filter(isLogin);
  if (barred.length) yield { cause: t("The login does not work."), lines: barred.map(hostLine), remedy: "login" };
  for (const [seed, target] of Object.entries(ledAway)) {
    yield { cause: t("The seed {seed} leads to another site: {target}", { seed: shownUrl(seed), target: shownUrl(target) }), remedy: "follow", target };
  }
  for (const reason of deadEnds) {
    const wayOn = reason.code === "ended_at_login" ? { remedy: "login" } : { step: t("Give the pages that you need as seeds."), remedy: "settings" };
    yield { cause: explain("", reason), ...wayOn };
  }
  const isExplained = barred.length + Object.keys(ledAway).length + deadEnds.length > 0;

  const isStalled = isWaiting(status) || !status.fetched || (!isRunning(status) && status.queued + status.to_retry > 0);
  const hosts = status.troubled_hosts.filter((host) => !isLogin(host) && (host.set_aside || isStalled)).map(hostLine);
  const causes = status.undone.map((cause) => cause.reason_code);
  const left = causes.find(({ code }) => ["url_left", "urls_left"].includes(code));
  if (status.fetched && misses.length && !isExplained) yield { cause: t("Some seeds gave no page."), ...aboutSeeds(misses) };
  if (!status.fetched && !isRunning(status) && !isExplained) {
    yield { cause: t("No page was downloaded."), ...aboutSeeds(misses), ...(hosts.length && { lines: hosts }) };
  } else if (isWaiting(status)) {
    yield { cause: explain("", status.state_code), lines: hosts, step: t("It goes on by itself when they answer. You can also stop it, and continue later.") };
  } else if (hosts.length || (left && !isExplained)) {
    const step = !isRunning(status) && t("Nothing is lost. Continue when the site answers again.");
    yield { cause: left ? explain("", left) : t("Some sites do not answer as they should."), lines: hosts, step };
  }
  for (const cause of causes.filter(({ code }) => ["paging_left", "half_reprocessed", "half_forgotten"].includes(code))) {
    yield { cause: explain("", cause), step: cause.code === "paging_left" && t("Continue takes the list up at that page.") };
  }
  for (const { reason_code: reason } of status.faulty_routes) yield { cause: explain("", reason) };
}

const aboutSeeds = (misses) => ({
  lines: misses.map(missLine),
  step: misses.some((miss) => mentions(miss.reason_code, "disallowed"))
    ? t("The site asks crawlers to keep out of this address. Start from another page, or another site.")
    : t("Check that the seeds open in a browser, and then try again or give others."),
  remedy: "settings",
});

function* ofThePages({ ailing_rules: rules, blocked_hosts: blocked, unread }) {
  if (rules.length) yield { cause: t("Some rules do not match. Has the site changed?"), lines: rules.map((rule) => worded(rule.message_code)), remedy: "studio" };
  if (blocked.length) {
    yield {
      cause: t("Some sites answer with a notice instead of their pages."),
      lines: blocked.map((host) => at(host.origin, host.reason_code)),
      step: t("The pages that are stored stay as they were."),
    };
  }
  if (unread.length) yield { cause: t("Some pages hold more behind their scripts."), lines: unread.map((page) => at(page.url, page.reason_code)) };
}

export function findingNotice(crawl, { cause, lines = [], step, remedy, target }) {
  const link = (href, label) => h("a.button.small", { href }, label);
  const remedies = {
    settings: () => link(crawl.link("settings"), t("Change the seeds or the topic")),
    failed: () => link(crawl.link("urls", { state: "failed" }), t("See why, and retry")),
    refused: () => link(crawl.link("urls", { state: "refused" }), t("See why")),
    studio: () => link(route(["studio"], { crawl: crawl.name }), t("Open the rule studio")),
    login: () => button(t("Log in"), () => askLogin(crawl), "small"),
    follow: () => button(t("Crawl that site too"), () => begin(crawl, "start", { ...largerBudgets(crawl.status), seeds: [target] }), "small"),
  };
  return h("div.notice.finding",
    h("div", h("b", cause), lines.slice(0, MOST).map((line) => h("p", line)), step && h("p", step)),
    remedy && remedies[remedy]());
}
