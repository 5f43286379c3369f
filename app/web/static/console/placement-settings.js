// Every setting of a placement: its label, its control, and its value in words.
// `build(value, words, scope)` gives the control. The scope has the `types` of events, the model's `versions`, and
// `value(name)` for the other settings of the same list.

import { h } from "../widget/dom.js";
import { Fault, numberAt } from "./form-faults.js";
import { keepUntilEdited, rows } from "./form-rows.js";
import { count, counted, quoted } from "./format.js";
import { numberInput } from "./numbers.js";
import { field, select } from "./parts.js";
import { listPicker, picker } from "./picker.js";
import { ATTRIBUTES, CATEGORIES, CURRENCIES, ITEMS, SEARCH_FIELDS, eventTypes } from "./picker-sources.js";
import { conditionRows, sayWhere } from "./placement-conditions.js";
import { checkAttributes, checkBoost, checkCategories, checkFilter, checkLeavingOut, checkPin, checkRule, checkTypes, liveNote } from "./placement-notes.js";

export const KINDS = {
  recommendations: "For you",
  "similar-items": "Similar items",
  trending: "Trending",
  "buy-again": "Buy it again",
  recent: "Recently viewed",
  because: "Because you liked…",
  segment: "Best category or brand",
  search: "Search results",
  none: "Nothing (holdout)",
};
const RELATED = ["similar-items", "because"];
const allBut = (...kinds) => Object.keys(KINDS).filter((kind) => !kinds.includes(kind));
const RELATIONS = { similar: "Similar", complements: "Bought together", alternatives: "Alternatives of its kind" };
export const MEASURES = { rate: "Share who reach the goal", value: "Revenue per visitor" };
export const MOST_LISTED = 10;

const orNull = (values) => (Object.keys(values).length ? values : null);
const whole = (value, max) => numberInput(value, { min: 1, max, isWhole: true });
/** The first few `values` in words, and how many more there are. */
export const sayAll = (values, say, between = ", ") => values.slice(0, MOST_LISTED).map(say).join(between) + (values.length > MOST_LISTED ? ` and ${count(values.length - MOST_LISTED)} more` : "");

function choice(labels) {
  const build = (value, { label, hint }) => {
    const control = select(Object.entries(labels), value);
    return { element: field(label, control, hint), read: () => control.value };
  };
  return { build, say: (value) => labels[value] };
}

function number(limits) {
  const build = (value, { label, hint }) => {
    const control = numberInput(value ?? "", limits);
    return { element: field(label, control, hint), read: () => numberAt(control) };
  };
  return { build, say: String };
}

const TICK = {
  build(value, { label, hint }) {
    const control = h("input", { type: "checkbox", checked: value });
    return { element: field(label, control, hint), read: () => control.checked };
  },
  say: (value) => (value ? "yes" : "no"),
};

function several(sourceOf, check, sayOne = quoted) {
  const build = (values, words, scope) => {
    const { element, read } = listPicker(words, sourceOf(scope), values ?? []);
    element.append(liveNote(async () => check(scope, read())));
    return { element, read: () => orNull(read()) };
  };
  return { build, say: (values) => sayAll(values, sayOne) };
}

/** Where an empty list means something else than no list. `modes` has the words for no list, and for one. */
function severalOrUnset(modes, pickerLabel, { build, say }) {
  const buildBoth = (values, { label, hint }, scope) => {
    const list = build(values, { label: pickerLabel }, { ...scope, isOff: () => !mode.selectedIndex });
    const follow = () => (list.element.hidden = !mode.selectedIndex);
    const mode = select(modes.map((each) => [each, each]), modes[values ? 1 : 0], { oninput: follow });
    follow();
    return { element: h("div", { class: "stack tight", "data-label": label }, field(label, mode, hint), list.element), read: () => (mode.selectedIndex ? (list.read() ?? []) : null) };
  };
  return { build: buildBoth, say: (values) => say(values) || "an empty choice" };
}

const sayItem = (item) => `“${ITEMS.label(item)}”`;
const someAttributes = several(() => ATTRIBUTES, (_, names) => checkAttributes(names));
const someTypes = several(({ types }) => eventTypes(types), (scope, names) => !scope.isOff?.() && checkTypes(scope, names));

function boostRow({ where, factor = 2 } = {}, scope) {
  const [conditions, by] = [conditionRows({ legend: "Items where" }, where, scope, { isFilter: false }), numberInput(factor, { min: 0 })];
  if (!where) conditions.add();
  const read = () => {
    const boost = { where: conditions.read(), factor: numberAt(by) };
    if (!boost.factor) throw new Fault(by, "Write a number above 0. To leave items out, use a filter.");
    return boost;
  };
  const check = async () => checkBoost(scope, read());
  return { fields: [named("where", conditions.element), named("factor", field("Factor", by))], read, note: liveNote(check, () => sayWhere(read().where)) };
}

function freePosition(pins) {
  let position = pins.length + 1;
  while (pins.some((pin) => pin?.position === position)) position += 1;
  return position;
}

function pinRow({ item, position } = {}, scope, others) {
  const [which, place] = [picker({ label: "Item", missing: "Pick an item.", placeholder: "Search by title" }, ITEMS, item), whole(position ?? freePosition(others()), 1000)];
  const read = () => ({ item: which.read(), position: numberAt(place) });
  which.element.classList.add("wide");
  return { fields: [named("item", which.element), named("position", field("Position", place))], read, note: liveNote(async () => checkPin(scope, read()), () => sayItem(which.read())) };
}

function limitRow([attribute, most] = [null, 2], scope) {
  const [name, limit] = [picker({ label: "Attribute", missing: "Pick an attribute." }, ATTRIBUTES, attribute), whole(most)];
  const check = async () => checkRule(scope, { [name.read()]: { exists: true } }, true);
  return { fields: [name.element, field("Items with one value", limit)], read: () => [name.read(), numberAt(limit)], note: liveNote(check, name.read) };
}

function weightRow([name, weight] = [null, 0.7]) {
  const [which, value] = [picker({ label: "Field or attribute", missing: "Pick a field or an attribute." }, SEARCH_FIELDS, name), numberInput(weight, { min: 0, max: 10 })];
  return { fields: [which.element, field("Weight, 0 to 10", value)], read: () => [which.read(), numberAt(value)] };
}

function named(name, element) {
  element.dataset.field = name;
  return element;
}

function ruleRows(noun, buildRow, say) {
  const build = (values, { label, hint }, scope) => {
    const { element, read } = rows({ legend: label, hint, noun, values: values ?? [], build: (value, others) => buildRow(value, scope, others) });
    return { element, read: () => orNull(read()) };
  };
  return { build, say: (values) => sayAll(values, say, "; ") };
}

/** A number for each of some names. */
function byName(noun, buildRow, repeated, sayOne) {
  function build(numbers, words, scope) {
    const { element, read } = ruleRows(noun, buildRow).build(Object.entries(numbers ?? {}), words, scope);
    const readAll = () => {
      const entries = read() ?? [];
      if (new Map(entries).size < entries.length) throw new Fault(element, repeated);
      return orNull(Object.fromEntries(entries));
    };
    return { element, read: readAll };
  }
  return { build, say: (numbers) => sayAll(Object.entries(numbers), (entry) => sayOne(...entry)) };
}

const WHERE = {
  build(where, { label }, scope) {
    const { element, read } = conditionRows({ legend: label }, where, scope, { isFilter: true });
    return { element, read: () => orNull(read()) };
  },
  say: sayWhere,
};

const VERSION = {
  build(version, { label }, { versions }) {
    const offered = [...new Set([...versions, version])].filter(Boolean);
    const control = select([["", "The active one"], ...offered.map((each) => [each, `Version ${each}`])], version);
    return { element: field(label, control), read: () => Number(control.value) || null };
  },
  say: (version) => `version ${version}`,
};

const GOAL = {
  build(goal, words, scope) {
    const types = scope.types.some(({ type }) => type === "click") ? scope.types : [{ type: "click", count: 0 }, ...scope.types];
    const control = picker({ ...words, missing: "Pick a type of event." }, eventTypes(types), goal);
    control.element.append(liveNote(async () => checkTypes({ types }, [control.read()])));
    return control;
  },
  say: quoted,
};

const BY = {
  build(by, words) {
    const control = picker(words, ATTRIBUTES, by);
    control.element.append(liveNote(async () => checkAttributes([control.read()].filter(Boolean))));
    return control;
  },
  say: quoted,
};

/** What a variant may have of its own. `usual` holds where nothing is stored, `unset` is null in words, and it applies only to its `kinds`. */
export const LIST_SETTINGS = {
  kind: { label: "Shows", usual: "recommendations", ...choice(KINDS) },
  n: { label: "Number of items", usual: 10, ...number({ min: 1, max: 1000, isWhole: true }) },
  variety: { label: "Variety, 0 to 1", usual: 0, ...number({ min: 0, max: 1 }) },
  rotation: {
    label: "Rotation, 0 to 1",
    hint: "How far an item sinks after a visitor was shown it here and passed it over. It recovers with time, and what they clicked does not sink. 0 is off.",
    usual: 0,
    ...number({ min: 0, max: 1 }),
  },
  by: { label: "Top picks by", hint: "Categories, or an attribute such as brand or author. Each visitor gets items of the one that suits them best.", kinds: ["segment"], ...BY },
  relation: { label: "Relation", hint: "To the item on the page, or to the visitor's item that the heading names.", usual: "similar", kinds: RELATED, ...choice(RELATIONS) },
  same: { label: "Same as that item in", hint: "Attributes, such as size.", kinds: RELATED, ...someAttributes },
  weights: {
    label: "Weights of fields",
    hint: "Usually: title 1, subtitle 0.8, categories and attributes 0.7, description 0.5. At 0 a field is not searched. A public placement searches descriptions, and attributes that it does not show, only if they are named here.",
    unset: "as usual",
    kinds: ["search"],
    ...byName("weight", weightRow, "Two weights have the same field.", (name, weight) => `${name} ${weight}`),
  },
  hours: { label: "Hours of a trend", hint: "If it is empty, newer events count for more.", unset: "no fixed period", kinds: ["trending"], ...number({ min: 0, isOptional: true }) },
  types: { label: "Events that count", hint: "With none, all that show interest, though “Recently viewed” then does not count purchases.", unset: "as usual", kinds: ["trending", "recent"], ...someTypes },
  attributes: { label: "Attributes to show", hint: "A visitor sees these, such as the price, and no others.", ...someAttributes },
  categories: { label: "Only these categories", unset: "any category", ...several(() => CATEGORIES, checkCategories) },
  where: { label: "Only items where", unset: "any item", ...WHERE },
  exclude: { label: "Never these items", placeholder: "Search by title", ...several(() => ITEMS, (scope, exclude) => exclude.length > 0 && checkLeavingOut(scope, { exclude }), sayItem) },
  candidates: {
    label: "Choose from",
    unset: "the whole catalogue",
    ...severalOrUnset(["The whole catalogue", "Items that I pick"], "Only these items", several(() => ITEMS, (scope, candidates) => !scope.isOff() && checkFilter(scope, { candidates }), sayItem)),
  },
  boost: { label: "Boost or bury", hint: "A factor above 1 moves items up, and one below 1 down.", ...ruleRows("boost", boostRow, ({ where, factor }) => `× ${factor} for ${sayWhere(where)}`) },
  pin: { label: "Pins", ...ruleRows("pin", pinRow, ({ item, position }) => `${sayItem(item)} in position ${position}`) },
  at_most: { label: "At most", hint: "So many of any ten items in a row may share a value, such as a brand.", unset: "no limit", ...byName("limit", limitRow, "Two limits have the same attribute.", (name, most) => `${most} with one ${name}`) },
  grouped: { label: "One item of a group", hint: "Sizes, colours and editions of a product are listed once.", usual: true, ...TICK },
  in_order: { label: "Series in order", hint: "A personal list has only the next volume.", usual: true, kinds: ["recommendations", "segment"], ...TICK },
  exclude_events: {
    label: "Leave out past items",
    hint: "Usually, personal and similar lists leave out what the visitor has viewed or bought, and trends and “Recently viewed” do not.",
    unset: "as usual",
    kinds: allBut("buy-again", "search"),
    ...severalOrUnset(["As usual", "After events that I pick"], "Events that leave an item out", someTypes),
  },
  model_version: { label: "Model", unset: "the active one", kinds: allBut("trending", "recent"), ...VERSION },
};

export const SETTINGS = {
  ...LIST_SETTINGS,
  public: { label: "Public", hint: "Visitors' browsers may ask for it. The tag needs this.", usual: false, ...TICK },
  goal: { label: "Goal", hint: "The event that decides.", usual: "click", ...GOAL },
  measure: { label: "Judge by", usual: "rate", ...choice(MEASURES) },
  follow_up_days: {
    label: "Days of follow-up",
    hint: "What a visitor does counts for this long after their first list. With 0, all so far counts, and the result is approximate.",
    usual: 7,
    ...number({ min: 0, max: 90, isWhole: true }),
    say: (days) => (days ? counted(days, "day") : "all so far"),
  },
  currency: { label: "Currency", hint: "The one that your orders are in.", build: (value, words) => picker(words, CURRENCIES, value), say: String },
};

/** A setting's control. It gives `stored` until it is edited, even if that is undefined. */
export function settingControl(name, stored, scope) {
  const setting = SETTINGS[name];
  const control = setting.build(stored ?? setting.usual ?? null, setting, scope);
  if (!control.element.matches(".tick")) control.element.dataset.label = setting.label;
  return { ...control, ...keepUntilEdited(stored, control, name) };
}

export const appliesToKind = (name, kind) => SETTINGS[name].kinds?.includes(kind) ?? true;
export const valueOf = (definition, name) => definition[name] ?? SETTINGS[name]?.usual ?? null;
export const saySetting = (name, value) => (value !== null && SETTINGS[name].say(value)) || (SETTINGS[name].unset ?? "none");

export function nameControl(name, attributes) {
  const input = h("input", { value: name, maxlength: 64, autocapitalize: "off", autocomplete: "off", ...attributes });
  const read = () => {
    const text = input.value.trim();
    if (/^[A-Za-z0-9][\w.-]*$/.test(text)) return text;
    throw new Fault(input, text ? "Start with a letter or a digit. Use only a to z, digits, dots, hyphens and underscores, with no spaces." : "Give it a name.");
  };
  return { element: named("name", field("Name", input)), input, read };
}
