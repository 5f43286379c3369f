// A list of like rows in a form, to which rows can be added and from which they can be removed.

import { button, h } from "../widget/dom.js";
import { field } from "./parts.js";

/** `build(value)` gives a row's `fields` as [label, control, hint], and `read()`. */
export function rows({ legend, hint, noun, values, build }) {
  const readers = new Map();
  const list = h("div");
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));
  const adder = button({ class: "small" }, () => (add().querySelector("input, select").focus(), changed()), `Add a ${noun}`);

  function add(value) {
    const { fields, read } = build(value);
    const remove = () => {
      readers.delete(line);
      line.remove();
      adder.focus();
      changed();
    };
    const remover = button({ class: "small quiet", "aria-label": `Remove this ${noun}` }, remove, "Remove");
    const line = h("div", { class: "form-row", role: "group", "aria-label": noun }, ...fields.map((each) => field(...each)), remover);
    readers.set(line, read);
    return list.appendChild(line);
  }

  for (const value of values) add(value);
  const element = h("fieldset", { class: "attributes" }, h("legend", {}, legend), hint && h("small", {}, hint), list, adder);
  return { element, read: () => [...readers.values()].map((read) => read()) };
}
