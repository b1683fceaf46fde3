// Building blocks. Text only ever becomes text nodes: nothing here parses markup.

import { explain } from "./reasons.js";
import { number, t } from "./words.js";

const SVG = "http://www.w3.org/2000/svg";

const nodes = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function filled(element, classes, rest) {
  const hasProperties = rest[0]?.constructor === Object;
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(hasProperties ? rest.shift() : {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(rest));
  return element;
}

/** h("a.button", { href }, "text", [more, children]) */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), classes, rest);
}

export function svg(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElementNS(SVG, tag), classes, rest);
}

export function put(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/** Redraws only if the data has changed, so that a poll takes away no selection or focus. */
export function redraw(element, data, draw) {
  const mark = JSON.stringify(data);
  if (element.drawn !== mark) put(element, draw(data));
  element.drawn = mark;
}

export function route(path, query = {}) {
  const text = queryText(query);
  return `#/${path.map(encodeURIComponent).join("/")}${text && "?"}${text}`;
}

export function queryText(query) {
  const pairs = Object.entries(query).flatMap(([name, all]) => [all].flat().map((one) => [name, one]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")));
}

export function shownUrl(url) {
  try {
    // Decoded for reading, but for what is invisible or turns the text around.
    return decodeURI(url).replace(/[\p{C}\p{Z}]/gu, encodeURIComponent);
  } catch {
    return url;
  }
}

export function outward(url, text = shownUrl(url)) {
  const href = /^https?:\/\//.test(url) && url;
  return h("a.url", { href, target: "_blank", rel: "noopener noreferrer" }, text);
}

export function card(title, ...children) {
  return h("section.card", title && h("header", [title].flat().map(heading)), children);
}

const heading = (part) => (typeof part === "string" ? h("h2", part) : part);

export function blank(title, advice, ...actions) {
  return h("div.blank", h("h2", title), advice && h("p", advice), h("div.actions", actions));
}

export const problem = (error) => h("p.problem", { role: "alert" }, explain(error.message ?? error, error.reason));

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small", hint));
}

/** A column is [heading, cell(row), class]. */
export function table(columns, rows) {
  const line = (tag, content) =>
    h("tr", columns.map((column) => h(tag, { class: column[2] }, content(column))));
  const body = rows.map((row) => line("td", ([, cell]) => cell(row)));
  return h("div.scroll", h("table", h("thead", line("th", ([name]) => name)), h("tbody", body)));
}

export function valueText(value) {
  if (Array.isArray(value)) return value.map(valueText).join(", ");
  return value && typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

/** Links that choose one of several lists. Each is [label, count or null, href, isChosen]. */
export const segments = (choices) => h("nav.segments", choices.map(([label, count, href, isChosen]) =>
  h("a", { href, "aria-current": isChosen && "page" }, label, count != null && [" ", h("small", number(count))])));

/** Fetches the batch at the address's `offset`, or the last one if that lies past the end. */
export async function listed(query, size, fetchAt, totalOf = (answer) => answer.total) {
  const offset = Math.min(Math.max(Math.floor(query.get("offset")) || 0, 0), 1e9);
  const answer = await fetchAt(offset);
  const last = Math.max(Math.ceil(totalOf(answer) / size) - 1, 0) * size;
  return offset && offset >= totalOf(answer) ? { ...(await fetchAt(last)), offset: last } : { ...answer, offset };
}

export function pager(offset, size, total, go) {
  const step = (label, to, disabled) =>
    h("button", { type: "button", disabled, onclick: () => go(to) }, label);
  const range = { from: offset + 1, to: Math.min(offset + size, total), total };
  return total > size && h("nav.pager",
    step(t("Previous"), Math.max(offset - size, 0), !offset),
    h("span", t("{from}–{to} of {total}", range)),
    step(t("Next"), offset + size, offset + size >= total));
}

export function toast(text, kind = "note") {
  const element = h("div.toast", { "data-kind": kind }, text);
  put(document.querySelector("#toasts"), element);
  setTimeout(() => element.remove(), kind === "note" ? 3500 : 8000);
}

/** An event handler that keeps its button busy, and shows a failure in `place` or as a toast. */
export function action(work, place) {
  return async (event) => {
    event.preventDefault();
    const target = event.currentTarget;
    const button = event.submitter ?? target;
    if (target.isBusy) return;
    target.isBusy = true;
    button.setAttribute("aria-busy", "true");
    if (place) put(place);
    try {
      await work(event);
    } catch (error) {
      if (place) put(place, problem(error));
      else toast(explain(error.message, error.reason), "bad");
    } finally {
      target.isBusy = false;
      button.removeAttribute("aria-busy");
    }
  };
}

export const button = (label, work, kind = "plain") =>
  h(`button.${kind}`, { type: "button", onclick: action(work) }, label);
