// How two definitions of a placement differ, and how they are joined.

import { h } from "../widget/dom.js";
import { exactPercent, quoted } from "./format.js";
import { ITEMS } from "./picker-sources.js";
import { LIST_SETTINGS, MOST_LISTED, SETTINGS, saySetting, valueOf } from "./placement-settings.js";

const inOrder = (_, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value);
export const isSame = (a, b) => JSON.stringify(a, inOrder) === JSON.stringify(b, inOrder);

const partOf = (definition, name) => (name === "variants" ? (definition.variants ?? []) : valueOf(definition, name));
export const labelOf = (name) => SETTINGS[name]?.label ?? "Variants";
export const differences = (a, b) => [...Object.keys(SETTINGS), "variants"].filter((name) => !isSame(partOf(a, name), partOf(b, name)));
/** Compares the settings too, since a placement that was deleted and made again may have its old revision. */
export const isUnchanged = (stored, now) => now?.revision === stored.revision && !differences(stored, now).length;
export const isExperiment = (definition) => definition?.variants?.length > 1;

/** The variants that some visitors get and that show a list, each with only its own settings. */
const showing = (definition) => (definition.variants?.length ? definition.variants : [{ share: 1 }]).filter(({ share, kind }) => share && (kind ?? definition.kind) !== "none");
export const showsNothing = (definition) => !showing(definition).length;
export const isInherited = (definition, name) => name in LIST_SETTINGS && showing(definition).some((variant) => !(name in variant));

/** The placement as it is once everyone gets this variant. */
export function rolledOut(definition, { name, share, ...own }) {
  return { ...definition, ...own, variants: [] };
}

/** A single variant overrides the placement for everyone, so its settings are shown as the placement's own. */
export const withoutLoneVariant = (definition) => (definition.variants?.length === 1 ? rolledOut(definition, definition.variants[0]) : definition);

/** The server's rule: a change to the variants starts one, as does a change to the kind or the model that they inherit. */
export function startsComparison(before, after) {
  const compared = (own) => (own.variants ?? []).map((variant) => ({ kind: valueOf(own, "kind"), model_version: valueOf(own, "model_version"), ...variant }));
  return !isSame(compared(before), compared(after));
}

/** `definition`, with these parts as `other` has them. */
export const withPartsOf = (definition, other, names) => ({ ...definition, ...Object.fromEntries(names.map((name) => [name, other[name]])) });

/** The `values` that are not among the `others`. */
function without(values, others) {
  const known = new Set(others.map((each) => JSON.stringify(each, inOrder)));
  return values.filter((each) => !known.has(JSON.stringify(each, inOrder)));
}

/** What was added to and removed from a list that is too long to say in full. Otherwise "". */
function sayEdits(before, after, name) {
  const [old, now] = [before[name], after[name]];
  if (!Array.isArray(old) || !Array.isArray(now) || Math.max(old.length, now.length) <= MOST_LISTED) return "";
  const edits = Object.entries({ added: without(now, old), removed: without(old, now) });
  return edits.filter(([, values]) => values.length).map(([verb, values]) => `${verb} ${saySetting(name, values)}`).join("; ");
}

function sayVariant(variant, before) {
  const own = Object.keys(LIST_SETTINGS).filter((name) => name in variant);
  const said = own.map((name) => `${labelOf(name)}: ${sayPart(variant, name, before)}`).join("; ");
  return `${quoted(variant.name)} for ${exactPercent(variant.share)}${said && ` (${said})`}`;
}

/** A long list is said by how it differs from `before`. */
export function sayPart(definition, name, before = {}) {
  if (name !== "variants") return sayEdits(before, definition, name) || saySetting(name, valueOf(definition, name));
  return partOf(definition, name).map((variant) => sayVariant(variant, before.variants?.find((each) => each.name === variant.name))).join(", ") || "none";
}

/** `was` is the word that introduces the old value. */
export function changeLine(before, after, name, was = "Before") {
  const old = !sayEdits(before, after, name) && h("small", { class: "block" }, `${was}: ${sayPart(before, name)}`);
  return h("li", {}, h("strong", {}, `${labelOf(name)}: `), sayPart(after, name, before), old);
}

/** What is different in `after`, as a list, or null if nothing is. */
export function changeList(before, after, { names = differences(before, after), was } = {}) {
  return names.length ? h("ul", { class: "changes" }, ...names.map((name) => changeLine(before, after, name, was))) : null;
}

/** A placement's kind and length, and each of its settings that is not the usual one. */
export function settingsList(definition) {
  const names = new Set(["kind", "n", ...differences({}, definition)]);
  return h("ul", { class: "changes" }, ...[...names].map((name) => h("li", {}, h("strong", {}, `${labelOf(name)}: `), sayPart(definition, name))));
}

/** Fetches the titles that a difference may name: the first items of each list, and the first that another list lacks. */
export function loadTitles(...definitions) {
  const parts = definitions.flatMap((each) => [each, ...(each.variants ?? [])]);
  const lists = parts.flatMap(({ pin, candidates, exclude }) => [pin, candidates, exclude]).filter(Boolean);
  const said = [[], ...lists].flatMap((other) => lists.flatMap((own) => without(own, other).slice(0, MOST_LISTED)));
  return ITEMS.load([...new Set(said.map((each) => each.item ?? each))]);
}
