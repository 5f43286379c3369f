// Notes below a form's rules that say how many items each matches. A check promises [text, isWarning], or nothing.

import { h } from "../widget/dom.js";
import { send } from "./api.js";
import { Fault, ifValid } from "./form-faults.js";
import { count, counted, listed, quoted } from "./format.js";
import { isAttribute, sayValue } from "./picker-sources.js";

const KEPT_MS = 10_000;
const MOST_NAMES = 20;
export const FILTERS = ["categories", "where", "candidates", "exclude"];
const PIN_FAULTS = {
  unknown: "The catalogue has no such item",
  hidden: "This item is hidden or deleted",
  blank: "This item has no title or image for visitors",
  filtered: "The filters leave this item out",
};

const checks = new WeakMap();
const replies = new Map(); // so that a key press asks only about the rule that it changed

/** `subject()` names the rule, for where its warning stands alone. */
export function liveNote(check, subject) {
  const element = h("small", { class: "match", "aria-live": "polite" });
  checks.set(element, { check, subject, turn: 0 });
  return element;
}

/** Brings the notes under `root` up to date, and gives their warnings. */
export async function checkNotes(root, { isFresh = false } = {}) {
  if (isFresh) replies.clear();
  const update = async (element) => {
    const state = checks.get(element);
    const own = ++state.turn;
    // What is incomplete or refused has no count. Saving says why.
    const excuse = (failure) => (failure instanceof Fault || failure.status === 422 ? [] : ["The items could not be counted."]);
    const [text = "", isWarning = false] = (await state.check().catch(excuse)) || [];
    if (own === state.turn && element.textContent !== text) element.textContent = text;
    if (own === state.turn) element.classList.toggle("warning", isWarning);
    return isWarning && new Fault(element, [state.subject && ifValid(state.subject), text].filter(Boolean).join(". ")).words;
  };
  return (await Promise.all([...root.querySelectorAll(".match")].map(update))).filter(Boolean);
}

/** `scope.value(name)` gives a setting of the list that a rule belongs to. */
function countItems(scope, asked) {
  const body = { public: scope.value("public") ?? false, ...asked };
  const key = JSON.stringify(body);
  if (!replies.has(key)) {
    replies.set(key, send("POST", "admin/item-counts", body));
    setTimeout(() => replies.delete(key), KEPT_MS);
  }
  return replies.get(key);
}

const filtersOf = (scope) => Object.fromEntries(FILTERS.map((name) => [name, scope.value(name) ?? undefined]));
const isFiltered = (scope) => FILTERS.some((name) => scope.value(name));
const leftBy = (scope) => (isFiltered(scope) ? " left by the filters" : "");
const outOf = (some, all) => `${count(some)} of ${counted(all, "item")}`;
const nameAll = (names) => listed(names.map(quoted));

async function lacking(names, exists) {
  const found = await Promise.all(names.slice(0, MOST_NAMES).map(exists));
  return names.filter((_, index) => index < MOST_NAMES && !found[index]);
}

export async function checkAttributes(names) {
  const unknown = await lacking(names, isAttribute);
  return unknown.length > 0 && [`No item has ${unknown.length > 1 ? "the attributes" : "the attribute"} ${nameAll(unknown)}.`, true];
}

export async function checkTypes(scope, names) {
  const unknown = names.filter((name) => !scope.types.some(({ type }) => type === name));
  return unknown.length > 0 && [`No event of ${unknown.length > 1 ? "the types" : "the type"} ${nameAll(unknown)} has come yet.`, true];
}

/** One filter by itself. */
export async function checkFilter(scope, filters) {
  const { listed: all, passing } = await countItems(scope, { filters });
  return passing ? [`Matches ${outOf(passing, all)}.`] : ["Matches no item.", true];
}

/** Warns of values that no item has. A count alone would not show them in a list of values or after "is not". */
export async function checkValues(scope, [name, operator, value]) {
  if (!["ne", "in", "not_in", "all"].includes(operator)) return null;
  const unknown = await lacking([value].flat(), async (eq) => (await countItems(scope, { filters: { where: { [name]: { eq } } } })).passing);
  return unknown.length > 0 && [`No visible item has ${unknown.map(sayValue).join(" or ")} as its ${quoted(name)}.`, true];
}

/** A filter whose purpose is to leave items out. */
export async function checkLeavingOut(scope, filters) {
  const { listed: all, passing } = await countItems(scope, { filters });
  if (passing === all) return ["Leaves out no item, so it does nothing.", true];
  return passing ? [`Leaves out ${outOf(all - passing, all)}.`] : ["Leaves out every item.", true];
}

export async function checkCategories(scope, categories) {
  if (!categories.length) return null;
  const empty = await lacking(categories, async (name) => (await countItems(scope, { filters: { categories: [name] } })).passing);
  return empty.length ? [`No item is in ${nameAll(empty)}.`, true] : checkFilter(scope, { categories });
}

export async function checkAllFilters(scope) {
  if (!isFiltered(scope) || scope.value("kind") === "none") return null;
  const { listed: all, passing } = await countItems(scope, { filters: filtersOf(scope) });
  return passing ? [`Together, the filters leave ${outOf(passing, all)}.`] : ["Together, the filters leave no item, so the list would be empty.", true];
}

/** A boost or a limit, among the items that pass the filters. */
export async function checkRule(scope, rule, isByOwnValues) {
  const { passing, matching } = await countItems(scope, { filters: filtersOf(scope), rule, own_values: isByOwnValues });
  const where = leftBy(scope);
  return matching ? [`Matches ${outOf(matching, passing)}${where}.`] : [`Matches no item${where}, so it does nothing.`, true];
}

export async function checkBoost(scope, { where, factor }) {
  if (factor === 1) return ["A factor of 1 does nothing.", true];
  const { passing, matching } = await countItems(scope, { filters: filtersOf(scope), rule: where, own_values: factor < 1 });
  if (!matching || matching < passing) return checkRule(scope, where, factor < 1);
  return [`Matches every item${leftBy(scope)}, so it moves none past another.`, true];
}

export async function checkPin(scope, { item, position }) {
  const [{ state }] = (await countItems(scope, { filters: filtersOf(scope), items: [item] })).items;
  if (state !== "passing") return [`${PIN_FAULTS[state]}, so the pin does nothing.`, true];
  const length = scope.value("n");
  return position > length ? [`The list has only ${counted(length, "item")}, so this position is beyond its end.`, true] : ["Matches 1 item."];
}
