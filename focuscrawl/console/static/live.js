// How a crawl is going.

import { get, poll } from "./api.js";
import { chart } from "./chart.js";
import { card, h, pager, redraw, table, toast } from "./dom.js";
import { findingNotice, findingsOf } from "./findings.js";
import { explain } from "./reasons.js";
import { recordCount, topicName, topicsOf, topicWords } from "./states.js";
import { number, percent, t } from "./words.js";

const HOSTS = 10;
const QUEUE_COUNTED = 100_000;
const RATE_OVER = 3; // samples

const pace = (value) => number(value, value < 10 && value % 1 ? 1 : 0);

export async function liveView({ crawl, signal }) {
  const [advice, totals, topics, nodes, hosts, warnings] = ["div.stack", "div.totals", "div", "div", "div", "div"].map((tag) => h(tag));
  const harvest = chart({ label: t("Harvest over time"), format: percent, top: 1, kind: "harvest" }, signal);
  const speed = chart({ label: t("Pages per second"), format: pace, kind: "speed" }, signal);
  const asked = { host: "", offset: 0, limit: HOSTS };
  const ask = (change) => {
    Object.assign(asked, change);
    look().catch((error) => toast(explain(error.message, error.reason), "bad"));
  };

  async function look() {
    const wanted = JSON.stringify(asked);
    const live = await get(crawl.api("live"), asked);
    if (wanted !== JSON.stringify(asked)) return;
    const { status, history } = live;
    const rates = ratesOf(history);
    crawl.update(status);
    harvest.plot(history.filter((s) => s.fetched).map((s) => [s.seconds, Math.min(s.kept / s.fetched, 1)]));
    speed.plot(status.fetched ? rates : []);
    redraw(advice, findingsOf(status, live.diagnosis), (found) => found.map((one) => findingNotice(crawl, one)));
    redraw(totals, [status, status.state === "running" ? rates.at(-1)?.[1] : null], totalsOf);
    redraw(topics, [status.topics, status.fetched, topicsOf(status)], (data) => topicList(crawl, data));
    redraw(nodes, [status.nodes, status.backlog], loadTable);
    redraw(hosts, [live.hosts, live.host_count, asked.offset], () => [
      live.hosts.length ? hostTable(live.hosts) : h("p.dim", t("No host has this name.")),
      pager(asked.offset, HOSTS, live.host_count, (offset) => ask({ offset })),
    ]);
    redraw(warnings, live.warnings, warningList);
  }

  await look();
  poll(signal, crawl.gap(1000), look);
  const filter = h("input.small", {
    type: "search", placeholder: t("Find a host"), "aria-label": t("Find a host"),
    oninput: () => ask({ host: filter.value, offset: 0 }),
  });
  return h("div.stack", advice, totals,
    h("div.halves",
      card([t("Harvest over time"), h("small.dim", t("Share of fetched pages kept"))], harvest),
      card(t("Pages per second"), speed)),
    nodes,
    h("div.halves", card(t("Topics"), topics), card(t("Recent warnings"), warnings)),
    card([t("Hosts"), filter], hosts));
}

function ratesOf(history) {
  return history.slice(1).map((sample, place) => {
    const before = history[Math.max(place + 1 - RATE_OVER, 0)];
    return [sample.seconds, (sample.fetched - before.fetched) / (sample.seconds - before.seconds)];
  });
}

function totalsOf([status, rate]) {
  const records = recordCount(status);
  const total = (label, value, note) => h("div.card", h("small", label), h("b", value), h("small.dim", note));
  const budget = status.options.max_pages;
  const extras = records ? t("and {n} {record|records}", { n: records })
    : status.duplicates ? t("and {n} {duplicate|duplicates}", { n: status.duplicates }) : t("pages that fit");
  return [
    total(t("Fetched"), number(status.fetched), budget == null ? t("no budget") : t("of {n} in the budget", { n: budget })),
    total(t("Kept"), number(status.kept), extras),
    total(t("Harvest"), status.fetched ? percent(status.harvest) : "–", t("kept of fetched")),
    total(t("Speed"), rate == null ? "–" : pace(rate), t("pages per second")),
    total(t("Queued"), number(status.queued), t("{n} in progress", { n: status.in_progress })),
    total(t("Failed"), number(status.failed), t("{n} to retry", { n: status.to_retry })),
  ];
}

function topicList(crawl, [kept, fetched, topics]) {
  if (!topics.length) return h("p.dim", t("No topic: every page is kept"));
  return h("ul.topics", topics.map((topic) => {
    const { name } = topic;
    const [pages, share] = [kept[name], kept[name] / Math.max(fetched, 1)];
    return h("li",
      h("div.spread", h("a", { href: crawl.link("review", { topic: name }) }, topicName(name)),
        h("span.dim", t("{n} kept", { n: pages }), ` · ${percent(share)}`)),
      h("div.meter", { "--value": share }),
      h("div.chips", topicWords(topic).slice(0, 12).map((word) => h("span.chip", word))));
  }));
}

function hostTable(hosts) {
  const robots = { unread: t("not read"), none: t("no rules"), rules: t("obeyed") };
  const count = (value) => (value ? number(value) : h("span.dim", "0"));
  return table([
    [t("Host"), (host) => [host.origin, host.problem && h("small.bad", explain(host.problem, host.problem_code))], "main"],
    [t("Pages"), (host) => count(host.pages), "figure"],
    [t("Queued"), (host) => [count(host.queued), host.queued >= QUEUE_COUNTED && "+"], "figure"],
    [t("Delay"), (host) => t("{n} s", { n: String(host.delay) }), "figure"],
    [t("Errors"), (host) => count(host.errors), "figure"],
    [t("Refused"), (host) => count(host.refused), "figure"],
    ["robots.txt", (host) => robots[host.robots], "figure"],
  ], hosts);
}

function loadTable([nodes, backlog]) {
  const figure = (label, key, digits) => [label, (node) => number(node[key] ?? 0, digits), "figure"];
  const roles = { control: t("control"), writer: t("writer"), worker: t("worker") };
  const role = (node) => (node.silent_for > 5
    ? h("span.bad", t("silent for {n} s", { n: node.silent_for })) : roles[node.role] ?? node.role);
  return nodes.length > 0 && card(
    [t("Cluster"), h("small.dim", t("{n} {result|results} to apply", { n: backlog }))],
    table([
      [t("Node"), (node) => node.name, "main"], [t("Role"), role, "figure"],
      figure(t("In flight"), "in_flight"), figure(t("Pages/s"), "pages_per_second", 1),
      figure("CPU %", "cpu_percent"), figure("MB", "memory_mb"), figure(t("Errors"), "errors"),
      ...(nodes.some((node) => node.topics?.length) ? [[t("Topics"), (node) => node.topics?.join(", "), "figure"]] : []),
    ], nodes));
}

function warningList(warnings) {
  if (!warnings.length) return h("p.dim", t("The log has no warnings."));
  return h("ul.warnings", warnings.map(({ at, level, message, message_code }) =>
    h("li", { "data-level": level }, h("time", { title: at }, at.slice(11)), h("span", explain(message, message_code)))));
}
