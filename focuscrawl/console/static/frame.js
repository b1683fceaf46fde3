// A crawled page in a sandbox. The frame never gets a click: the console looks up what lies under
// the pointer. So nothing in the page can be followed, and nothing has to run inside it.

import { h } from "./dom.js";

const TALLEST = 100_000; // pixels
const LONGEST_TEXT = 2000;
const DATE = /(\d{4}[-/.年])?\d\d?[-/月]\d\d?日?|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}/g;

export const hueOf = (place) => [45, 205, 325, 95, 265, 15, 175][place % 7];

export function pageFrame(src, title, onPick, onReady) {
  const frame = h("iframe", { src, title, sandbox: "allow-same-origin", tabindex: -1 });
  const page = () => frame.contentDocument;
  const pointOf = (event) => {
    const { left, top } = frame.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  const under = (event) => page()?.elementFromPoint(...pointOf(event))?.closest("[data-n]");
  /** The element's own text under the pointer, which may be one of several, and the place in it. */
  const caretOf = (event) => {
    const range = page().caretPositionFromPoint?.(...pointOf(event)) ?? page().caretRangeFromPoint?.(...pointOf(event));
    const node = range?.offsetNode ?? range?.startContainer;
    const isOwn = node?.nodeType === Node.TEXT_NODE && node.parentNode === under(event) && node.length <= LONGEST_TEXT;
    return isOwn ? { text: node.data, offset: range.offset ?? range.startOffset } : {};
  };
  const clear = (name) => page()?.querySelectorAll(`[${name}]`).forEach((element) => element.removeAttribute(name));
  const fit = () => {
    const root = page()?.documentElement;
    if (!root) return;
    const { scrollLeft, scrollTop } = box;
    frame.style.width = frame.style.height = "";
    frame.style.width = `${Math.min(root.scrollWidth, 2000)}px`;
    frame.style.height = `${Math.min(root.scrollHeight, TALLEST)}px`;
    box.scrollTo(scrollLeft, scrollTop);
  };
  const box = h("div.frame", {
    onclick: (event) => under(event) && onPick(under(event), caretOf(event)),
    onpointermove(event) {
      clear("data-hover");
      under(event)?.setAttribute("data-hover", "");
    },
    onpointerleave: () => clear("data-hover"),
  }, frame);
  frame.addEventListener("load", () => {
    new ResizeObserver(fit).observe(box, { box: "border-box" });
    fit();
    box.dataset.ready = "";
    onReady();
  });

  box.element = (number) => page()?.querySelector(`[data-n="${number}"]`);

  /** A page's own styles can hide what its scripts would have shown. */
  box.showPlain = (isPlain) => {
    page().documentElement.toggleAttribute("data-plain", isPlain);
    fit();
  };

  /** Lights up the rows of a rule, and each field's cells in a colour of its own. */
  box.light = ({ rows = [], cells = {}, columns = [], pager_elements: pagers = [] }) => {
    if (!page()) return; // the view was left while its rule was on the way
    ["data-row", "data-cell", "data-pager"].forEach(clear);
    const elements = new Map([...page().querySelectorAll("[data-n]")].map((e) => [Number(e.dataset.n), e]));
    rows.forEach((number) => elements.get(number)?.setAttribute("data-row", ""));
    pagers.forEach((number) => elements.get(number)?.setAttribute("data-pager", ""));
    // Backwards, so that a title keeps its colour when its link is a field too.
    [...columns.entries()].reverse().forEach(([place, name]) => cells[name].forEach((number) => {
      elements.get(number)?.setAttribute("data-cell", "");
      elements.get(number)?.style.setProperty("--hue", hueOf(place));
    }));
  };
  return box;
}

/** A paragraph stands for the text that it is a part of. One with a class of its own is a byline, say. */
export function bodyAround(element) {
  const paragraph = element.closest("p");
  const peers = [...(paragraph?.parentElement.children ?? [])].filter((one) => one.matches("p") && one.className === paragraph.className);
  const isBody = peers.length > 1 && paragraph.parentElement.matches("[data-n]") && !(element.matches("time") || /^.{1,8}[:：].{0,30}$/.test(paragraph.textContent.trim()));
  return isBody ? paragraph.parentElement : element;
}

/** The nearest element around this one that has more text. */
export function widerThan(element) {
  let wider = element;
  while (wider && wider.textContent.trim() === element.textContent.trim()) wider = wider.parentElement?.closest("[data-n]");
  return wider;
}

/** A name for the field that a click makes: the column's heading, or what the markup calls it. */
export function nameFor(element, { text = "", offset }) {
  const cell = element.closest("td");
  const headings = cell?.closest("table").rows[0].cells;
  const heading = headings?.[cell.cellIndex]?.matches("th") && headings[cell.cellIndex] !== cell.parentElement.cells[0]
    && headings[cell.cellIndex].textContent;
  const isOnDate = [...text.matchAll(DATE)].some(({ 0: date, index }) =>
    (index <= offset && offset <= index + date.length) || text.trim().length < date.length + 3);
  const byRole = isOnDate || element.closest("time") ? "date" : element.closest("h1, h2, h3, h4, a") ? "title" : "text";
  const byClass = !isOnDate && [...element.classList].find((name) => /^[a-z]{3,20}$/.test(name));
  const words = (heading || byClass || byRole).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [byRole];
  return words.join("_").slice(0, 30);
}
