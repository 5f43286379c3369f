// A placement's definition as a form. What has no control of its own is kept as JSON, so nothing is lost.

import { h } from "../widget/dom.js";
import { conditionRow, conditionsOf, whereOf } from "./conditions.js";
import { numberInput, numberOf } from "./numbers.js";
import { field, select } from "./parts.js";
import { rows } from "./rows.js";

export const KINDS = { recommendations: "For you", "similar-items": "Similar items", trending: "Trending", "buy-again": "Buy it again" };
const RELATIONS = { similar: "Similar", complements: "Bought together", alternatives: "Alternatives of its kind" };

const NAME = { required: true, maxlength: 64, pattern: "[A-Za-z0-9][A-Za-z0-9_.\\-]*", title: "Letters, digits, dots, hyphens and underscores", autocapitalize: "off" };
const BLANK = { kind: "recommendations", n: 10, public: true, goal: "click", variants: [] };

const whole = (value, max) => numberInput(value, { min: 1, max, isWhole: true });
const lines = (values) => h("textarea", { rows: 2, dir: "auto" }, (values ?? []).join("\n"));
const linesIn = (control) => control.value.split("\n").map((each) => each.trim()).filter(Boolean);
const isEmpty = (value) => value == null || (typeof value === "object" && !Object.keys(value).length);
const withoutEmpty = (fields) => Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));
const json = (fields, height) => h("textarea", { rows: height, spellcheck: "false" }, isEmpty(fields) ? "" : JSON.stringify(fields));

function objectIn(control, label) {
  try {
    const value = JSON.parse(control.value.trim() || "{}");
    if (value.constructor === Object) return value;
  } catch {}
  throw `${label} must be a JSON object, such as {"hours": 24}.`;
}

/** `read()` gives the definition, or throws a sentence. */
export function placementForm(stored, versions) {
  const { name, kind, n, public: isPublic, goal, variants, variety, categories, attributes, where, boost, pin, at_most, relation, same, grouped, in_order: inOrder, ...rest } = stored ?? BLANK;
  const isSimple = (each) => Object.keys(each.where).length === 1 && conditionsOf(each.where).length === 1;
  const nested = Object.fromEntries(Object.entries(where ?? {}).filter(([key]) => key.startsWith("$")));
  const controls = {
    name: h("input", { ...NAME, value: name, readonly: Boolean(stored), placeholder: "home" }),
    kind: select(Object.entries(KINDS), kind),
    relation: select(Object.entries(RELATIONS), relation ?? "similar"),
    same: lines(same),
    grouped: h("input", { type: "checkbox", checked: grouped ?? true }),
    inOrder: h("input", { type: "checkbox", checked: inOrder ?? true }),
    n: whole(n, 1000),
    variety: numberInput(variety ?? 0, { min: 0, max: 1 }),
    isPublic: h("input", { type: "checkbox", checked: isPublic }),
    goal: h("input", { value: goal, required: true, autocapitalize: "off" }),
    categories: lines(categories),
    attributes: lines(attributes),
    further: json({ ...rest, ...withoutEmpty({ where: nested, boost: boost?.filter((each) => !isSimple(each)) }) }, 3),
  };
  const lists = {
    where: rows({ legend: "Only items where", hint: "Where it takes several values, commas part them. Quote a number that is text.", noun: "condition", values: conditionsOf(where), build: conditionRow }),
    boost: rows({ legend: "Boost or bury", hint: "A factor below 1 buries.", noun: "boost", values: boost?.filter(isSimple) ?? [], build: boostRow }),
    pin: rows({ legend: "Pin", noun: "pin", values: pin ?? [], build: pinRow }),
    limits: rows({ legend: "At most", hint: "So many of any ten items in a row may share a value.", noun: "limit", values: Object.entries(at_most ?? {}), build: limitRow }),
    variants: rows({
      legend: "Variants",
      hint: "The others are compared with the first. Any change here, or of the kind above, starts a new comparison. Changes can be any fields, such as {\"variety\": 0.3}.",
      noun: "variant",
      values: variants,
      build: (variant) => variantRow(variant, versions),
    }),
  };

  function read() {
    const further = objectIn(controls.further, "“Further settings”");
    return {
      ...further,
      ...withoutEmpty({
        name: controls.name.value || null,
        kind: controls.kind.value,
        relation: controls.relation.value === "similar" ? null : controls.relation.value,
        same: linesIn(controls.same),
        grouped: controls.grouped.checked ? null : false,
        in_order: controls.inOrder.checked ? null : false,
        n: numberOf(controls.n),
        public: controls.isPublic.checked,
        goal: controls.goal.value,
        variety: numberOf(controls.variety),
        categories: linesIn(controls.categories),
        attributes: linesIn(controls.attributes),
        where: { ...further.where, ...whereOf(lists.where.read()) },
        boost: lists.boost.read().concat(further.boost ?? []),
        pin: lists.pin.read(),
        at_most: Object.fromEntries(lists.limits.read()),
        variants: lists.variants.read(),
      }),
    };
  }

  const related = h("div", { class: "stack" }, field("Relation to the item on the page", controls.relation), field("Same as that item in", controls.same, "Attributes, one on each line, such as size."));
  const showRelated = () => (related.hidden = controls.kind.value !== "similar-items" && !(relation || same));
  controls.kind.addEventListener("change", showRelated);
  showRelated();

  const elements = [
    h("div", { class: "form-row plain" }, field("Name", controls.name), field("Kind", controls.kind)),
    related,
    h("div", { class: "form-row plain" }, field("Items", controls.n), field("Variety, 0 to 1", controls.variety), field("Goal", controls.goal)),
    field("Public", controls.isPublic, "A visitor's token opens it. The tag needs this."),
    field("One item of a group", controls.grouped, "Sizes, colours and editions of a product are listed once."),
    field("Series in order", controls.inOrder, "A personal list has only the next volume."),
    field("Only these categories", controls.categories, "One on each line."),
    ...[lists.where, lists.boost, lists.pin, lists.limits].map(({ element }) => element),
    field("Attributes to show", controls.attributes, "One on each line. A visitor sees these, and no others."),
    lists.variants.element,
    h("details", { open: Boolean(controls.further.value) }, h("summary", {}, "More"), field("Further settings", controls.further, 'Any other field of the API as JSON, such as {"exclude_events": ["purchase"]}.')),
  ];
  return { elements, read };
}

function boostRow({ where, factor = 2 } = {}) {
  const [condition, by] = [conditionRow(conditionsOf(where)[0]), numberInput(factor, { min: 0 })];
  return { fields: [...condition.fields, ["Factor", by]], read: () => ({ where: whereOf([condition.read()]), factor: numberOf(by) }) };
}

function pinRow({ item, position = 1 } = {}) {
  const [id, place] = [h("input", { value: item, required: true, autocapitalize: "off" }), whole(position)];
  return { fields: [["Item id", id], ["Position", place]], read: () => ({ item: id.value, position: numberOf(place) }) };
}

function limitRow([attribute, most] = ["", 2]) {
  const [name, limit] = [h("input", { value: attribute, required: true, autocapitalize: "off" }), whole(most)];
  return { fields: [["Attribute", name], ["Items with one value", limit]], read: () => [name.value.trim(), numberOf(limit)] };
}

function variantRow(stored, versions) {
  const { name, share = 0.5, kind, model_version: version, ...rest } = stored ?? {};
  const controls = {
    Name: h("input", { ...NAME, value: name }),
    "Share in %": numberInput(Number((100 * share).toPrecision(10)), { min: 0, max: 100 }),
    Kind: select([["", "As above"], ...Object.entries(KINDS)], kind),
    Model: select([["", "As above"], ...versions.map((each) => [each, `Version ${each}`])], version),
    "Changes as JSON": h("input", { value: isEmpty(rest) ? "" : JSON.stringify(rest), placeholder: "None", autocapitalize: "off" }),
  };
  const state = () => Object.values(controls).map(({ value }) => value);
  const first = String(state());

  function read() {
    if (stored && String(state()) === first) return stored; // or rounding could start a new comparison
    const [called, , ownKind, model] = state();
    const chosen = withoutEmpty({ kind: ownKind || null, model_version: Number(model) || null });
    return { ...objectIn(controls["Changes as JSON"], "A variant's changes"), name: called, share: numberOf(controls["Share in %"]) / 100, ...chosen };
  }

  return { fields: Object.entries(controls), read };
}
