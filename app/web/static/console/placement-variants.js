// A placement's variants. Each differs from the placement through the placement's own controls.

import { button, h } from "../widget/dom.js";
import { Fault, ifValid, numberAt } from "./form-faults.js";
import { keepUntilEdited } from "./form-rows.js";
import { exactPercent, quoted } from "./format.js";
import { numberInput } from "./numbers.js";
import { field, row, select, setChoices, signalInput } from "./parts.js";
import { isSame, labelOf } from "./placement-changes.js";
import { FILTERS, checkAllFilters, checkBoost, checkPin, liveNote } from "./placement-notes.js";
import { KINDS, LIST_SETTINGS, appliesToKind, nameControl, saySetting, settingControl, valueOf } from "./placement-settings.js";

const MOST_VARIANTS = 10;
const HELD_OUT = 0.1;

const inPercent = (share) => Number((100 * share).toPrecision(4));
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

/** The placement's pins and boosts that work for it, but not in this variant's `scope`. */
async function checkInherited(keys, outer, scope) {
  const warningOf = async (key, rule) => {
    const check = key === "pin" ? checkPin : checkBoost;
    const [[text, isWarning], [, isKnown]] = await Promise.all([check(scope, rule), check(outer, rule)]);
    return isWarning && !isKnown && `From “${labelOf(key)}” above, ${saySetting(key, [rule])}: ${text}`;
  };
  const warnings = (await Promise.all(keys.flatMap((key) => (outer.value(key) ?? []).map((rule) => warningOf(key, rule))))).filter(Boolean);
  return warnings.length > 0 && [warnings.join(" "), true];
}

/** `twin()` gives an earlier card whose list is the same, if any. */
function variantCard(stored, outer, twin, onRemove) {
  const name = nameControl(stored.name, { oninput: syncControls });
  const percent = numberInput(inPercent(stored.share), { min: 0, max: 100, isPercent: true });
  const share = keepUntilEdited(stored.share, { element: field("Share in %", percent), read: () => Number((numberAt(percent) / 100).toPrecision(12)) }, "share");
  const kind = select([["", "As above"], ...Object.entries(KINDS)], stored.kind, { oninput: syncControls });
  const own = new Map();
  const value = (key) => (key === "kind" ? kind.value || outer.value(key) : own.has(key) ? valueOf({ [key]: own.get(key).read() }, key) : outer.value(key));
  const scope = { ...outer, value };
  const applies = (key) => key === "kind" || (value("kind") !== "none" && appliesToKind(key, value("kind")));
  const readOwn = (through) => ({ ...(kind.value && { kind: kind.value }), ...Object.fromEntries([...own].map(([key, { read }]) => [key, through(read)]).filter(([, given]) => given !== undefined)) });
  const which = select([], "");
  const list = h("div", { class: "stack" });
  const adder = h("div", { class: "form-row plain" }, field("Let it differ in", which), button({ class: "small" }, differ, "Change it"));

  /** Gives the variant its own control for the chosen setting, starting from the placement's value. */
  function differ() {
    const key = which.value;
    if (!key) return which.focus();
    add(key, ifValid(() => outer.value(key)) ?? valueOf({}, key)).querySelector("input, select, button").focus();
    signalInput(element);
  }

  function add(key, given) {
    own.set(key, settingControl(key, given, scope));
    const undo = () => (own.delete(key), line.remove(), syncControls(), kind.focus(), signalInput(element));
    const line = h("div", { class: "stack tight difference" }, own.get(key).element, button({ class: "small quiet", "aria-label": `Use the setting above: ${LIST_SETTINGS[key].label}` }, undo, "Use the setting above"));
    syncControls();
    return list.appendChild(line);
  }

  function syncControls() {
    const offered = Object.entries(LIST_SETTINGS).filter(([key]) => key !== "kind" && !own.has(key) && applies(key));
    const choices = [["", "Choose a setting…"], ...offered.map(([key, { label }]) => [key, label])];
    if (String(choices) !== String([...which.options].map(({ value, text }) => [value, text]))) setChoices(which, choices, which.value);
    adder.hidden = !offered.length;
    element.dataset.label = `Variant ${quoted(name.input.value)}`;
  }

  const element = h(
    "div",
    { class: "stack variant", role: "group", "aria-label": "variant", "data-field": "row" },
    h("div", { class: "form-row plain top" }, name.element, share.element),
    field("Shows", kind),
    list,
    liveNote(async () => FILTERS.some((key) => own.has(key)) && checkAllFilters(scope)),
    liveNote(async () => checkInherited(["boost", "pin"].filter((key) => applies(key) && !own.has(key)), outer, scope)),
    liveNote(async () => twin() && [`It has the same settings as ${quoted(twin().name.value)}, so any difference between them is chance.`, true]),
    adder,
    liveNote(async () => which.value && [`It does not differ in ${quoted(labelOf(which.value))} until you press “Change it”.`, true]),
    button({ class: "small quiet" }, onRemove, "Remove this variant"),
  );
  for (const key of Object.keys(LIST_SETTINGS)) if (key !== "kind" && key in stored) add(key, stored[key]);
  syncControls();
  return {
    element,
    syncControls,
    name: name.input,
    isHoldout: () => kind.value === "none",
    share: () => ifValid(share.read) ?? 0,
    setShare: (given) => ((percent.value = inPercent(given)), signalInput(percent)),
    listing: () => Object.keys(LIST_SETTINGS).filter(applies).map(value),
    validSettings: () => readOwn(ifValid),
    read: () => ({ name: name.read(), share: share.read(), ...readOwn((read) => read()) }),
  };
}

/** `onHoldout()` is called when the button has added one, and `onLone(settings)` when all variants but one are removed. */
export function variantCards(stored, scope, { usedNames, onHoldout, onLone }) {
  let cards = [];
  const list = h("div", { class: "stack" });
  const remark = h("small");
  const adopted = h("p", { class: "notice", hidden: true });
  const holder = button({ class: "small" }, holdOut, "Hold out a tenth of visitors");
  const adder = button({ class: "small" }, addVariant, "Add a variant");

  function add(variant, isFirst) {
    const remove = () => {
      cards = cards.filter((each) => each !== card);
      card.element.remove();
      if (cards.length === 1) adoptLoneVariant(cards.pop());
      spread();
      adder.focus();
      adopted.scrollIntoView({ block: "nearest" });
    };
    const twin = () => cards.slice(0, cards.indexOf(card)).find((each) => isSame(each.listing(), card.listing()));
    const card = variantCard(variant, scope, twin, remove);
    adopted.hidden = true;
    cards = isFirst ? [card, ...cards] : [...cards, card];
    list[isFirst ? "prepend" : "append"](card.element);
    return card;
  }

  /** Moves the last variant's settings into the placement's, which it would otherwise override unseen. */
  function adoptLoneVariant(lone) {
    const settings = lone.validSettings();
    const said = Object.keys(settings).map((key) => `${labelOf(key)}: ${saySetting(key, valueOf(settings, key))}`);
    lone.element.remove();
    onLone(settings);
    adopted.textContent = `One variant has nothing to be compared with, so the settings of ${quoted(lone.name.value)} went into the form above. ${said.join("; ")}.`;
    adopted.hidden = !said.length;
  }

  /** A name that no comparison has had. Visitors are split by the names, so old ones would repeat an old split. */
  function unused(stem) {
    const taken = [...usedNames, ...cards.map((each) => each.name.value)];
    return [stem, ...taken.map((_, index) => `${stem}-${index + 2}`)].find((name) => !taken.includes(name));
  }

  /** Holdouts keep their shares. The others fill the rest, in proportion. */
  function spread() {
    const shown = cards.filter((each) => !each.isHoldout());
    const moved = shown.length ? shown : cards;
    const rest = Math.max(0, 1 - sum(cards.filter((each) => !moved.includes(each)).map((each) => each.share())));
    const total = sum(moved.map((each) => each.share()));
    for (const each of moved) each.setShare(rest * (total ? each.share() / total : 1 / moved.length));
    signalInput(list);
  }

  function addVariant() {
    if (!cards.length) add({ name: unused("current"), share: 1 });
    const shares = cards.filter((each) => !each.isHoldout()).map((each) => each.share());
    const { name } = add({ name: unused("new"), share: sum(shares) / shares.length || 1 });
    spread();
    name.focus();
    name.select();
  }

  function holdOut() {
    if (!cards.length) add({ name: unused("recommendations"), share: 1, ...(scope.value("kind") === "none" && { kind: "recommendations" }) });
    const { name } = add({ name: unused("holdout"), share: HELD_OUT, kind: "none" }, true);
    onHoldout();
    spread();
    name.focus();
  }

  function syncControls() {
    for (const each of cards) each.syncControls();
    adder.hidden = cards.length >= MOST_VARIANTS;
    holder.hidden = adder.hidden || cards.some((each) => each.isHoldout());
    remark.textContent = cards.length
      ? "The others are compared with the first. A change to a variant starts a new comparison."
      : "Show a part of your visitors nothing, to learn what this list earns. Or compare variants of it.";
  }

  function read() {
    const variants = cards.map((each) => each.read());
    const twin = cards.find((_, index) => variants.findIndex(({ name }) => name === variants[index].name) < index);
    if (twin) throw new Fault(twin.name, "Another variant has this name.");
    const total = sum(variants.map(({ share }) => share));
    if (variants.length && Math.abs(total - 1) > 0.011) throw new Fault(cards.at(-1).element.querySelector("[data-field=share] input"), `The shares add up to ${exactPercent(total)}. Make that 100%.`);
    return variants;
  }

  for (const variant of stored) add(variant);
  const element = h("div", { class: "stack", "data-field": "variants" }, remark, adopted, list, row(holder, adder));
  return { element, read, syncControls, kinds: () => cards.map((each) => ifValid(each.read)?.kind) };
}
