// How two definitions of a placement differ, and how they are joined.

import { h } from "../widget/dom.js";
import { exactPercent, quoted } from "./format.js";
import { LIST_SETTINGS, SETTINGS, saySetting, valueOf } from "./placement-settings.js";
import { ITEMS } from "./sources.js";

const inOrder = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value);
export const isSame = (a, b) => JSON.stringify(a, inOrder) === JSON.stringify(b, inOrder);

const partOf = (definition, name) => (name === "variants" ? (definition.variants ?? []) : valueOf(definition, name));
export const labelOf = (name) => SETTINGS[name]?.label ?? "Variants";
export const differences = (a, b) => [...Object.keys(SETTINGS), "variants"].filter((name) => !isSame(partOf(a, name), partOf(b, name)));
export const isExperiment = (definition) => definition?.variants?.length > 1;

/** The placement as it is once everyone gets this variant. */
export function rolledOut(definition, { name, share, ...own }) {
  return { ...definition, ...own, variants: [] };
}

/** A lone variant would override what the form shows. */
export const folded = (definition) => (definition.variants?.length === 1 ? rolledOut(definition, definition.variants[0]) : definition);

/** As the server decides it: by the variants, with the kind and the model that they inherit. */
export function startsComparison(before, after) {
  const compared = (own) => (own.variants ?? []).map((variant) => ({ kind: valueOf(own, "kind"), model_version: valueOf(own, "model_version"), ...variant }));
  return !isSame(compared(before), compared(after));
}

/** `definition`, with these parts as `other` has them. */
export const taking = (definition, other, names) => ({ ...definition, ...Object.fromEntries(names.map((name) => [name, other[name]])) });

function sayVariant(variant) {
  const own = Object.keys(LIST_SETTINGS).filter((name) => name in variant);
  const said = own.map((name) => `${labelOf(name)}: ${saySetting(name, valueOf(variant, name))}`).join("; ");
  return `${quoted(variant.name)} for ${exactPercent(variant.share)}${said && ` (${said})`}`;
}

export function sayPart(definition, name) {
  return name === "variants" ? partOf(definition, name).map(sayVariant).join(", ") || "none" : saySetting(name, valueOf(definition, name));
}

export function changeLine(before, after, name) {
  return h("li", {}, h("strong", {}, `${labelOf(name)}: `), sayPart(after, name), h("small", { class: "before" }, `Before: ${sayPart(before, name)}`));
}

/** So that items are said by their titles. */
export function loadTitles(...definitions) {
  const lists = definitions.flatMap((each) => [each, ...(each.variants ?? [])]);
  const first = (items) => (items ?? []).slice(0, 10);
  return ITEMS.load(lists.flatMap(({ pin, candidates, exclude }) => [...first(pin).map(({ item }) => item), ...first(candidates), ...first(exclude)]));
}
