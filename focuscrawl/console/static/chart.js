// A line over time. It is drawn at its real size, so that its text is never stretched.

import { h, put, svg } from "./dom.js";
import { number, t } from "./words.js";

const HEIGHT = 176;
const MARGIN = { left: 42, right: 14, top: 10, bottom: 22 };
const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200];

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= value);
}

function clock(seconds, span) {
  const two = (value) => String(Math.floor(value)).padStart(2, "0");
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60)];
  return span < 3600 ? `${minutes}:${two(seconds % 60)}` : `${number(hours)}:${two(minutes % 60)}:${two(seconds % 60)}`;
}

/** Returns an element whose `plot` takes [seconds, value] pairs. */
export function chart({ label, format, top, kind }, signal) {
  const element = h("div.chart", { "data-kind": kind });
  let points = [];
  const draw = () => put(element, points.length === 0
    ? h("p.dim", t("The chart begins with the first pages."))
    : element.clientWidth > 0 && picture(points, element.clientWidth, label, format, top));
  const sizes = new ResizeObserver(draw);
  sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());
  element.plot = (given) => {
    const isNew = String(given) !== String(points);
    points = given;
    if (isNew) draw();
  };
  return element;
}

function picture(points, width, label, format, top) {
  const span = Math.max(points.at(-1)[0], 5);
  const most = top ?? roundUp(Math.max(...points.map(([, value]) => value), 1));
  const x = (seconds) => MARGIN.left + (seconds / span) * (width - MARGIN.left - MARGIN.right);
  const y = (value) => HEIGHT - MARGIN.bottom - (value / most) * (HEIGHT - MARGIN.top - MARGIN.bottom);
  const line = points.map(([at, value]) => `${x(at).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
  const least = span / Math.max(width / 90, 2);
  const step = TIME_STEPS.find((size) => size >= least) ?? 86400 * Math.ceil(least / 86400);
  const times = Array.from({ length: Math.floor(span / step) + 1 }, (_, n) => n * step);

  const mark = svg("g");
  const markAt = ([at, value], isNamed) => put(mark,
    svg("circle", { cx: x(at), cy: y(value), r: 3.5 }),
    isNamed && svg("text.readout",
      { x: x(at), y: Math.max(y(value) - 10, 12), "text-anchor": at > span / 2 ? "end" : "start" },
      `${format(value)} · ${clock(at, span)}`));
  const onpointermove = (event) => {
    const gap = ([at]) => Math.abs(x(at) - event.offsetX);
    markAt(points.reduce((best, point) => (gap(point) < gap(best) ? point : best)), true);
  };
  const onpointerleave = () => markAt(points.at(-1));
  onpointerleave();

  return svg("svg", { width, height: HEIGHT, role: "img", "aria-label": label, onpointermove, onpointerleave },
    [0, most / 2, most].map((value) => [
      svg("line", { x1: x(0), x2: x(span), y1: y(value), y2: y(value) }),
      svg("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, format(value)),
    ]),
    times.map((at) => svg("text", { x: x(at), y: HEIGHT - 4, "text-anchor": "middle" }, clock(at, span))),
    svg("polygon", { points: `${x(points[0][0])},${y(0)} ${line} ${x(points.at(-1)[0])},${y(0)}` }),
    svg("polyline", { points: line }),
    mark);
}
