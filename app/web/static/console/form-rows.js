// Rows that can be added to a form and removed, such as pins. A control is {element, read}.

import { button, h } from "../widget/dom.js";
import { ifValid } from "./form-faults.js";
import { signalInput } from "./parts.js";

/**
 * Makes a control give back exactly what was `stored` until it is edited, since a rounded or respelt value
 * could start a new comparison. `field` is its name in the API.
 */
export function keepUntilEdited(stored, { element, read }, field) {
  const first = JSON.stringify(ifValid(read));
  let isTouched = false;
  element.addEventListener("input", () => (isTouched = true));
  element.dataset.field = field;
  const readKept = () => {
    const now = isTouched ? read() : stored;
    return JSON.stringify(now) === first ? stored : now;
  };
  return { element, read: readKept };
}

/** `build(value, others)` gives a row's `fields`, `read()`, and perhaps a `note` to stand below it. `others()` reads the earlier rows. */
export function rows({ legend, hint, noun, values, build }) {
  const readers = new Map();
  const list = h("div");
  const adder = button({ class: "small" }, () => (add().querySelector("input, select").focus(), signalInput(list)), `Add a ${noun}`);

  function add(value) {
    const { fields, read, note } = build(value, () => [...readers.values()].map(ifValid));
    const remove = () => {
      readers.delete(line);
      line.remove();
      adder.focus();
      signalInput(list);
    };
    const remover = button({ class: "small quiet" }, remove, `Remove ${noun}`);
    const line = h("div", { class: "form-row", role: "group", "aria-label": noun, "data-field": "row" }, ...fields, h("div", { class: "row wide" }, note, remover));
    readers.set(line, value === undefined ? read : keepUntilEdited(value, { element: line, read }, "row").read);
    return list.appendChild(line);
  }

  for (const value of values) add(value);
  const element = h("fieldset", { class: "wide", "data-label": legend }, h("legend", {}, legend), hint && h("small", {}, hint), list, adder);
  return { element, add, read: () => [...readers.values()].map((read) => read()) };
}
