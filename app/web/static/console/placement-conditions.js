// Conditions on attributes as rows of a form, and in words.

import { h } from "../widget/dom.js";
import { Fault, ifValid, numberAt } from "./form-faults.js";
import { rows } from "./form-rows.js";
import { counted, quoted } from "./format.js";
import { ambiguityOf, numberIn, numberInput } from "./numbers.js";
import { field, fill, select } from "./parts.js";
import { listPicker, picker } from "./picker.js";
import { ATTRIBUTES, sayValue, valuesOf } from "./picker-sources.js";
import { checkAttributes, checkFilter, checkLeavingOut, checkValues, liveNote } from "./placement-notes.js";

// Each has its words, and the control for its value. The last stands for {exists: false}.
const OPERATORS = {
  eq: ["is", oneValue],
  ne: ["is not", oneValue],
  gt: ["is above", bound],
  gte: ["is at least", bound],
  lt: ["is below", bound],
  lte: ["is at most", bound],
  in: ["is one of", someValues],
  not_in: ["is none of", someValues],
  all: ["has all of", someValues],
  within_days: ["is in the last", days],
  exists: ["is filled in", () => ({ read: () => true })],
  lacks: ["is missing", () => ({ read: () => false })],
};

const isNested = (name) => name.startsWith("$");
const keyOf = (operator, value) => (operator === "exists" && !value ? "lacks" : operator);

function oneValue(source, [value]) {
  return picker({ label: "Value", missing: "Pick or type a value." }, source, value);
}

function someValues(source, values) {
  const { element, read } = listPicker({ label: "Values" }, source, values);
  element.classList.add("wide");
  return { element, read: () => (read().length ? read() : refuse(element.querySelector("input"), "Pick at least one value.")) };
}

function bound(_, [value]) {
  const input = h("input", { value: typeof value === "boolean" ? "" : value, autocomplete: "off" });

  function read() {
    const text = input.value.trim();
    if (text !== input.defaultValue && ambiguityOf(text)) refuse(input, ambiguityOf(text));
    return numberIn(text) ?? (/^\d{4}[-/]\d/.test(text) ? text : refuse(input, "Write a number such as 4.95, or a date such as 2025-01-31."));
  }

  return { element: field("Value", input), read };
}

function days(_, [value]) {
  const input = numberInput(typeof value === "number" ? value : 30, { min: 0 });
  return { element: field("Days", input), read: () => numberAt(input) };
}

function refuse(element, text) {
  throw new Fault(element, text);
}

/** [name, operator, value] for each. `$any` and `$not` have no operator. */
function conditionsOf(where) {
  const split = ([name, given]) => (isNested(name) ? [[name, null, given]] : Object.entries(typeof given === "object" ? given : { eq: given }).map((each) => [name, ...each]));
  return Object.entries(where ?? {}).flatMap(split);
}

function whereOf(conditions, element) {
  const where = new Map();
  for (const [name, operator, value] of conditions) {
    if (where.get(name)?.[operator] !== undefined) refuse(element, `Two conditions on ${quoted(name)} have the same comparison. Join them with “is one of”, “is none of” or “has all of”.`);
    where.set(name, operator ? { ...where.get(name), [operator]: value } : value);
  }
  return Object.fromEntries(where);
}

function sayCondition([name, operator, value]) {
  if (name === "$not") return `not (${sayWhere(value)})`;
  if (name === "$any") return value.length ? `(${value.map((each) => (conditionsOf(each).length > 1 ? `(${sayWhere(each)})` : sayWhere(each))).join(" or ")})` : "no item";
  const object = operator === "exists" ? "" : operator === "within_days" ? counted(value, "day") : [value].flat().map(sayValue).join(", ") || "nothing";
  return `${name} ${OPERATORS[keyOf(operator, value)][0]} ${object}`.trim();
}

export const sayWhere = (where) => conditionsOf(where).map(sayCondition).join(" and ") || "any item";

function conditionRow([name, operator, value] = [null, "eq"]) {
  if (!operator) {
    const words = h("p", { class: "grow-wide" }, sayCondition([name, operator, value]), h("small", {}, " This form cannot edit such a condition, and keeps it as it is."));
    return { fields: [words], read: () => [name, operator, value] };
  }
  const attribute = picker({ label: "Attribute", missing: "Pick an attribute." }, ATTRIBUTES, name);
  const source = valuesOf(() => ifValid(attribute.read));
  const how = select(Object.entries(OPERATORS).map(([key, [words]]) => [key, words]), keyOf(operator, value), { oninput: offer });
  const slot = h("div", { class: "slot", oninput: () => (values = [ifValid(given.read) ?? []].flat()) });
  let values = operator === "exists" ? [] : [value ?? []].flat();
  let given;

  /** What was last typed goes with it into the control for another comparison. */
  function offer() {
    given = OPERATORS[how.value][1](source, values);
    fill(slot, given.element);
  }

  offer();
  return { fields: [attribute.element, field("Comparison", how), slot], read: () => [attribute.read(), how.value === "lacks" ? "exists" : how.value, given.read()] };
}

/** Each row of a filter says how many items it matches. */
export function conditionRows(words, where, scope, { isFilter }) {
  function build(condition) {
    const row = conditionRow(condition);
    const check = async () => {
      const own = row.read();
      const unknown = own[1] && ((await checkAttributes([own[0]])) || (await checkValues(scope, own)));
      const checkCount = ["ne", "not_in"].includes(own[1]) ? checkLeavingOut : checkFilter;
      return unknown || (isFilter && checkCount(scope, { where: whereOf([own]) }));
    };
    return { ...row, note: liveNote(check, () => sayCondition(row.read())) };
  }

  const { element, add, read } = rows({ ...words, noun: "condition", values: conditionsOf(where), build });
  return { element, add, read: () => whereOf(read(), element) };
}
