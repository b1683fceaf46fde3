// A crawled page in a sandbox. The frame never gets a click: the console looks up what lies under
// the pointer. So nothing in the page can be followed, and nothing has to run inside it.

import { h } from "./dom.js";

const TALLEST = 100_000; // pixels

export const hueOf = (place) => [45, 205, 325, 95, 265, 15, 175][place % 7];

export function pageFrame(src, title, onPick) {
  const frame = h("iframe", { src, title, sandbox: "allow-same-origin", tabindex: -1 });
  const page = () => frame.contentDocument;
  const under = (event) => {
    const { left, top } = frame.getBoundingClientRect();
    return page().elementFromPoint(event.clientX - left, event.clientY - top)?.closest("[data-n]");
  };
  const clear = (name) => page().querySelectorAll(`[${name}]`).forEach((element) => element.removeAttribute(name));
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
    onclick: (event) => under(event) && onPick(under(event)),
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
  });

  /** A page's own styles can hide what its scripts would have shown. */
  box.showPlain = (isPlain) => {
    page().documentElement.toggleAttribute("data-plain", isPlain);
    fit();
  };

  /** Lights up the rows of a rule, and each field's cells in a colour of its own. */
  box.light = ({ rows = [], cells = {}, columns = [] }) => {
    ["data-row", "data-cell"].forEach(clear);
    const elements = new Map([...page().querySelectorAll("[data-n]")].map((e) => [Number(e.dataset.n), e]));
    rows.forEach((number) => elements.get(number)?.setAttribute("data-row", ""));
    columns.forEach((name, place) => cells[name].forEach((number) => {
      elements.get(number)?.setAttribute("data-cell", "");
      elements.get(number)?.style.setProperty("--hue", hueOf(place));
    }));
  };
  return box;
}

/** A name for the field that a click makes: the column's heading, or what the markup calls it. */
export function nameFor(element) {
  const cell = element.closest("td");
  const headings = cell?.closest("table").rows[0].cells;
  const heading = headings?.[cell.cellIndex]?.matches("th") && headings[cell.cellIndex] !== cell.parentElement.cells[0]
    && headings[cell.cellIndex].textContent;
  const byRole = element.closest("time") ? "date" : element.closest("h1, h2, h3, h4, a") ? "title" : "text";
  const byClass = [...element.classList].find((name) => /^[a-z]{3,20}$/.test(name));
  const words = (heading || byClass || byRole).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [byRole];
  return words.join("_").slice(0, 30);
}
