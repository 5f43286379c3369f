// What the pickers suggest: items, categories, attributes and their values, types of events, and currencies.

import { get, send } from "./api.js";
import { Fault } from "./form-faults.js";
import { counted, quoted, visibleId } from "./format.js";
import { ambiguityOf, numberIn } from "./numbers.js";

const [SUGGESTED, MOST_AT_ONCE] = [20, 1000];
const TRUTHS = new Map([["yes", true], ["true", true], ["no", false], ["false", false]]);

const titles = new Map();
const kinds = new Map(); // of each attribute's values

const search = (path, query) => get(`${path}?${new URLSearchParams({ n: SUGGESTED, ...query })}`);
const asTyped = (text) => text;

function among(options, text, wordsOf) {
  const found = options.filter((each) => wordsOf(each).toLowerCase().includes(text.toLowerCase()));
  return { options: found.slice(0, SUGGESTED), more: found.length > SUGGESTED };
}

export const ITEMS = {
  label: (item) => titles.get(item) ?? visibleId(item),
  async find(q) {
    const { items, next_offset: next } = await search("items", { q });
    for (const { item, title } of items) titles.set(item, title);
    const isNamesake = ({ title }) => title && items.filter((each) => each.title === title).length > 1;
    const note = (each) => [each.subtitle, isNamesake(each) && each.item, each.hidden && "Hidden"].filter(Boolean).join(" · ");
    return { options: items.map((each) => ({ value: each.item, label: ITEMS.label(each.item), note: note(each) })), more: next !== null };
  },
  /** Fetches the items' titles. If that fails, their ids are shown. */
  async load(ids) {
    const items = ids.filter((item) => !titles.has(item)).slice(-MOST_AT_ONCE);
    const found = items.length && (await send("POST", "admin/item-counts", { items }).catch(() => null));
    for (const { item, title } of found?.items ?? []) titles.set(item, title);
  },
};

export const ATTRIBUTES = {
  label: visibleId,
  typed(text, control) {
    if (text.startsWith("$")) throw new Fault(control, "An attribute's name cannot start with $.");
    return text;
  },
  async find(q, n = SUGGESTED) {
    const { attributes, more } = await search("admin/attributes", { q, n });
    for (const each of attributes) kinds.set(each.name, each.kinds);
    return { options: attributes.map(({ name }) => ({ value: name, label: visibleId(name) })), more };
  },
};

/** The fields and attributes that a search can give weights to. */
export const SEARCH_FIELDS = {
  ...ATTRIBUTES,
  async find(q) {
    const { options, more } = await ATTRIBUTES.find(q);
    const own = ["title", "subtitle", "description"].filter((name) => name.includes(q.toLowerCase()) && !options.some(({ value }) => value === name));
    return { options: [...own.map((name) => ({ value: name, label: name })), ...options], more };
  },
};

/** To be called before a form opens, so that a typed value is read as its attribute's kind and titles are fresh. */
export async function loadCatalogue() {
  titles.clear();
  kinds.clear();
  await ATTRIBUTES.find("", MOST_AT_ONCE);
}

export async function isAttribute(name) {
  if (!kinds.has(name)) await ATTRIBUTES.find(name);
  return kinds.has(name);
}

const valueLabel = (value) => (typeof value === "boolean" ? (value ? "yes" : "no") : visibleId(String(value)));
export const sayValue = (value) => (typeof value === "string" ? quoted(value) : valueLabel(value));

/** The values of the attribute that `name()` gives. */
export function valuesOf(name) {
  const has = (kind) => kinds.get(name())?.includes(kind);
  return {
    label: valueLabel,
    async find(q) {
      if (!name()) throw "Pick an attribute first.";
      const { values, more } = await search("admin/attribute-values", { name: name(), q: has("boolean") && TRUTHS.has(q) ? TRUTHS.get(q) : q });
      const note = (value) => has("number") && has("text") && (typeof value === "number" ? "A number" : "Text");
      return { options: values.map((value) => ({ value, label: valueLabel(value), note: note(value) })), more };
    },
    typed(text, control) {
      if (has("text") && !has("number") && !has("boolean")) return text;
      if (ambiguityOf(text)) throw new Fault(control, ambiguityOf(text));
      return TRUTHS.get(text.toLowerCase()) ?? (/^0\d/.test(text) ? null : numberIn(text)) ?? text;
    },
  };
}

export const CATEGORIES = { ...valuesOf(() => "categories"), typed: asTyped };

export function eventTypes(types) {
  const options = types.map(({ type, count }) => ({ value: type, label: visibleId(type), note: counted(count, "event") }));
  return { label: visibleId, typed: asTyped, find: async (text) => among(options, text, ({ label }) => label) };
}

/** The commonest type of event that has the role of a purchase. */
export const purchaseTypeOf = (types) => types.filter(({ role }) => role === "purchase").sort((a, b) => b.count - a.count)[0]?.type ?? "purchase";

const CODES = new Set(["USD", "EUR", "GBP", ...Intl.supportedValuesOf("currency")]);

export const CURRENCIES = {
  label: asTyped,
  async find(text) {
    const names = new Intl.DisplayNames("en", { type: "currency" });
    return among([...CODES].map((code) => ({ value: code, label: code, note: names.of(code) })), text, ({ label, note }) => `${label} ${note}`);
  },
  typed(text, control) {
    if (!CODES.has(text.toUpperCase())) throw new Fault(control, "Pick a currency, such as EUR.");
    return text.toUpperCase();
  },
};
