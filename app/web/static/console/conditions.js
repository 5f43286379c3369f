// Conditions on attributes as rows of a form, and back.

import { h } from "../widget/dom.js";
import { doubtAbout, numberIn } from "./numbers.js";
import { select } from "./parts.js";

const OPERATORS = Object.entries({
  eq: "is",
  ne: "is not",
  gt: "is above",
  gte: "is at least",
  lt: "is below",
  lte: "is at most",
  in: "is one of",
  not_in: "is none of",
  all: "has all of",
  exists: "exists",
  within_days: "within days",
});
const TAKE_LISTS = ["in", "not_in", "all"];

function parsed(text) {
  try {
    const value = JSON.parse(text);
    return value === null || value.constructor === Object ? text : value;
  } catch {
    return (text.includes(",") ? numberIn(text) : null) ?? text;
  }
}

/** Text that would be read as something else is quoted. */
function written(value) {
  if (typeof value === "string" && value && value === value.trim() && parsed(value) === value) return value;
  const isPlain = Array.isArray(value) && value.length && value.every((each) => !/[,[]/.test(written(each)));
  return isPlain ? value.map(written).join(", ") : JSON.stringify(value);
}

/** [name, operator, value] for each condition but those under $any and $not. */
export function conditionsOf(where) {
  const named = Object.entries(where ?? {}).filter(([name]) => !name.startsWith("$"));
  return named.flatMap(([name, given]) => Object.entries(typeof given === "object" ? given : { eq: given }).map((each) => [name, ...each]));
}

export function whereOf(conditions) {
  const where = new Map();
  for (const [name, operator, value] of conditions) {
    if (where.get(name)?.[operator] !== undefined) throw `Two conditions on “${name}” have the same comparison. Join them into one.`;
    where.set(name, { ...where.get(name), [operator]: value });
  }
  return Object.fromEntries(where);
}

export function conditionRow([name, operator, value] = ["", "eq"]) {
  const controls = [
    h("input", { value: name, required: true, autocapitalize: "off" }),
    select(OPERATORS, operator),
    h("input", { value: value === undefined ? "" : written(value), required: true, autocapitalize: "off" }),
  ];

  function read() {
    const [attribute, how, text] = controls.map((each) => each.value.trim());
    const given = parsed(text);
    if (!TAKE_LISTS.includes(how) && text !== controls[2].defaultValue && doubtAbout(text)) throw doubtAbout(text);
    if (!TAKE_LISTS.includes(how) || Array.isArray(given)) return [attribute, how, given];
    return [attribute, how, text.split(",").map((each) => parsed(each.trim()))];
  }

  return { fields: ["Attribute", "Comparison", "Value"].map((label, index) => [label, controls[index]]), read };
}
