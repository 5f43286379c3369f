// Charts as inline SVG. Widths are in percent and heights in pixels, so that text is never scaled.

import { h } from "../widget/dom.js";
import { percent, short } from "./format.js";
import { table } from "./parts.js";

const MOST_LABELS = 11;

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.filter(Boolean));
  return element;
}

const across = (share) => `${100 * share}%`;
const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
const rule = (y) => svg("line", { x1: 0, x2: "100%", y1: y, y2: y });
const chart = (label, height, ...marks) => svg("svg", { class: "chart", role: "img", "aria-label": label, height }, ...marks);

/** `bars` have a `label` and a `value`, which `say` puts into words. The tallest shows its value. */
export function columns(title, bars, say, { height = 150, labels = MOST_LABELS } = {}) {
  const [top, floor] = [18, height - 20];
  const most = Math.max(...bars.map(({ value }) => value));
  const tallest = bars.findIndex(({ value }) => value === most);
  const every = Math.ceil(bars.length / labels);
  const marks = bars.flatMap(({ label, value }, index) => {
    const tall = value && Math.max(1, ((floor - top) * value) / most);
    const [x, middle, width] = [index + 0.12, index + 0.5, 0.76].map((place) => across(place / bars.length));
    return [
      svg("rect", { x, width, y: floor - tall, height: tall, rx: 3 }, svg("title", {}, `${label}: ${say(value)}`)),
      (bars.length - 1 - index) % every === 0 && text(middle, height - 4, "middle", label),
      index === tallest && most > 0 && text(middle, top - 5, "middle", say(value)),
    ];
  });
  const spoken = bars.map(({ label, value }) => `${label}: ${say(value)}`).join("; ");
  return chart(`${title}. ${spoken}`, height, rule(floor), ...marks);
}

/** The probability of each rating on the scale. */
export function ratingColumns(title, probabilities, scale) {
  const bars = probabilities.map((value, place) => ({ label: short(scale.values[place]), value }));
  return columns(title, bars, percent, { height: 110, labels: 6 });
}

/** A chart's numbers as a table, folded away. */
export function chartFigures(title, headings, rows) {
  return h("details", {}, h("summary", {}, "Show the figures"), table(title, headings, rows));
}

/** One value for each step, from step `first`. The axis spans only the values' own range. */
export function curve(title, values, say, stepName, first = 1) {
  const [height, top, floor] = [190, 20, 166];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const points = values.map((value, index) => `${index},${(high - value) / (high - low || 1)}`).join(" ");
  const end = `${stepName} ${first + values.length - 1}`;
  const last = Math.max(1, values.length - 1);
  const plot = svg(
    "svg",
    { y: top, width: "100%", height: floor - top, viewBox: `0 0 ${last} 1`, preserveAspectRatio: "none" },
    svg("polygon", { points: `0,1 ${points} ${last},1` }),
    svg("polyline", { points }),
  );
  return chart(
    `${title}: from ${say(values[0])} to ${say(values.at(-1))} by ${end}`,
    height,
    rule(top),
    rule(floor),
    plot,
    text("100%", top - 6, "end", say(high)),
    text("100%", floor - 8, "end", say(low)),
    text(0, height - 4, "start", `${stepName} ${first}`),
    text("100%", height - 4, "end", end),
  );
}

/** Bars that start at zero, each under its `label` and its value. One that `isBaseline` is grey. */
export function comparison(bars, say) {
  const most = Math.max(...bars.map(({ value }) => value)) || 1;
  const line = ({ label, value, isBaseline }) =>
    h(
      "li",
      {},
      h("span", {}, label),
      h("strong", {}, say(value)),
      svg(
        "svg",
        { class: isBaseline ? "chart baseline" : "chart", height: 10, "aria-hidden": "true" },
        svg("rect", { width: across(Math.max(0, value) / most), height: 10, rx: 5 }),
      ),
    );
  return h("ul", { class: "comparison" }, ...bars.map(line));
}

/** Each `value` as a mark on the bar between its `ends`, if it has any, all on one axis that takes in zero. */
export function intervals(bars, say) {
  const all = [0, ...bars.flatMap(({ value, ends }) => (value === null ? [] : [value, ...(ends ?? [])]))];
  const least = Math.min(...all);
  const span = Math.max(...all) - least || 1;
  const line = ({ label, value, ends }) =>
    h(
      "li",
      {},
      h("span", {}, label),
      h("span", {}, h("strong", {}, say(value)), value !== null && ends && ` (${say(ends[0])} to ${say(ends[1])})`),
      svg(
        "svg",
        { class: "chart interval", height: 16, "aria-hidden": "true" },
        rule(8),
        value !== null && ends && svg("rect", { x: across((ends[0] - least) / span), width: across((ends[1] - ends[0]) / span), y: 3, height: 10, rx: 5 }),
        value !== null && svg("circle", { cx: across((value - least) / span), cy: 8, r: 6 }),
      ),
    );
  return h("ul", { class: "comparison ranges" }, ...bars.map(line));
}
