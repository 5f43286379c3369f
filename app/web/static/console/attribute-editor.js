// An item's attributes or a user's traits, each with a name, a type and a value.

import { button, h } from "../widget/dom.js";
import { numberIn, numberInput } from "./numbers.js";
import { field, select } from "./parts.js";

export const linesIn = (text) => text.split("\n").map((each) => each.trim()).filter(Boolean);

const TYPES = {
  text: { label: "Text", control: (text) => h("textarea", { rows: 1, dir: "auto" }, text), read: (text) => text },
  number: { label: "Number", control: numberInput, read: numberIn },
  boolean: { label: "Yes or no", control: (text) => select([["true", "Yes"], ["false", "No"]], text), read: (text) => text === "true" },
  list: {
    label: "List",
    hint: "One on each line.",
    control: (text) => h("textarea", { rows: 3, dir: "auto" }, text),
    read: linesIn,
  },
};

const ATTRIBUTE_WORDS = { legend: "Attributes", noun: "attribute", adding: "Add an attribute" };
export const TRAIT_WORDS = { legend: "Traits", noun: "trait", adding: "Add a trait" };

const typeOf = (value) => (Array.isArray(value) ? "list" : typeof value === "string" ? "text" : typeof value);

/** `changes()` gives a patch: the attributes that were touched, and null for those that are gone. */
export function attributeEditor(stored, { legend, noun, adding } = ATTRIBUTE_WORDS) {
  const lines = new Set();
  const list = h("div");
  const adder = button({ class: "small" }, () => add().name.focus(), adding);

  function checkNames() {
    const seen = new Set();
    for (const { name } of lines) {
      name.setCustomValidity(seen.has(name.value.trim()) ? `Another ${noun} has this name.` : "");
      seen.add(name.value.trim());
    }
  }

  function add(storedName, value) {
    const line = attributeLine(noun, storedName, value, () => {
      lines.delete(line);
      line.element.remove();
      checkNames();
      adder.focus();
    });
    lines.add(line);
    list.append(line.element);
    return line;
  }

  function changes() {
    const patch = new Map(Object.keys(stored).map((name) => [name, null]));
    for (const line of lines) {
      if (line.isUntouched()) patch.delete(line.storedName);
      else patch.set(line.name.value.trim(), line.value());
    }
    return Object.fromEntries(patch);
  }

  for (const [name, value] of Object.entries(stored)) add(name, value);
  const element = h("fieldset", { oninput: checkNames }, h("legend", {}, legend), list, adder);
  return { element, changes };
}

function attributeLine(noun, storedName, stored = "", remove) {
  const name = h("input", { value: storedName, required: true, maxlength: 64, autocapitalize: "off", dir: "auto", oninput: relabel });
  const type = select(Object.entries(TYPES).map(([key, { label }]) => [key, label]), typeOf(stored), { onchange: () => show(control.value) });
  const remover = button({ class: "small quiet" }, remove, "Remove");
  const slot = h("div");
  const element = h("div", { class: "attribute", role: "group" }, field("Name", name), field("Type", type), slot, remover);
  let control;

  function show(text) {
    control = TYPES[type.value].control(text);
    slot.replaceChildren(field("Value", control, TYPES[type.value].hint));
  }

  function relabel() {
    const called = name.value.trim() || `new ${noun}`;
    element.setAttribute("aria-label", called);
    remover.setAttribute("aria-label", `Remove ${called}`);
  }

  show(typeof stored === "number" ? stored : [stored].flat().join("\n"));
  relabel();
  const state = () => JSON.stringify([name.value, type.value, control.value]);
  const first = state();
  return {
    element,
    name,
    storedName,
    isUntouched: () => state() === first,
    value: () => TYPES[type.value].read(control.value),
  };
}
