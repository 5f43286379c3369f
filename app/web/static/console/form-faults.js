// What is wrong in a long form, said at the control that it concerns.
// An element's `data-field` is its step in the server's paths, and its `data-label` is its name for a person.

import { h } from "../widget/dom.js";
import { numberIn } from "./numbers.js";
import { newId } from "./parts.js";

const CONTROLS = "input, select";
const REWORDED = [
  [/^List should have at most (\d+).*|^Dictionary should have at most (\d+).*/, "There can be at most $1$2."],
  [/^Input should be less than or equal to (.*)/, "Write a number of at most $1."],
  [/^Input should be greater than or equal to (.*)/, "Write a number of at least $1."],
  [/^Input should be greater than (.*)/, "Write a number above $1."],
  [/^String should have at most (.*)/, "Write at most $1."],
  [/a time such as (\d{4}-\d\d-\d\d)T\S+/, "a date such as $1"],
  [/^at (.+?), (?:(?:lt|lte|gt|gte|in|not_in|all|within_days) (?=takes))?(.*)/, "The condition on “$1”: $2"],
];

export class Fault {
  constructor(element, text) {
    Object.assign(this, { element, text });
  }

  /** With where it is, as in "Variant “b” › Pins › Position: Write a whole number." */
  get words() {
    const labels = [this.element.labels?.[0]?.textContent];
    for (let at = this.element; at; at = at.parentElement) labels.unshift(at.dataset.label);
    return [[...new Set(labels.filter(Boolean))].join(" › "), this.text].filter(Boolean).join(": ");
  }

  /** Puts the message at its control, where it stays until `clearFaults`. */
  show() {
    const { element } = this;
    const control = element.matches(CONTROLS) ? element : element.querySelector(CONTROLS);
    const message = h("small", { class: "fault warning", id: newId() }, this.text);
    const entry = element.closest(".entry") ?? element;
    const line = entry.parentElement.matches(".form-row") ? entry.parentElement : entry;
    line.append(message);
    element.closest("details")?.setAttribute("open", "");
    control?.setAttribute("aria-invalid", "true");
    control?.setAttribute("aria-errormessage", message.id);
    control?.focus();
    message.scrollIntoView({ block: "nearest" });
  }
}

export function clearFaults(root) {
  for (const message of root.querySelectorAll(".fault")) message.remove();
  for (const control of root.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** The server's first complaint as a Fault, if it is about something under `root`. Otherwise the failure as it is. */
export function faultOf(failure, root) {
  const [{ field, detail } = {}] = failure.errors ?? [];
  let element = root;
  for (const step of field?.replace(/^placement\./, "").match(/[^.[\]]+/g) ?? []) {
    const parts = [...element.querySelectorAll("[data-field]")].filter((each) => (each.parentElement.closest("[data-field]") ?? root) === element);
    const found = /^\d+$/.test(step) ? parts.filter((each) => each.dataset.field === "row")[step] : parts.find((each) => each.dataset.field === step);
    if (!found) break;
    element = found;
  }
  if (element === root) return failure;
  const text = REWORDED.reduce((own, rule) => own.replace(...rule), detail).replace(/`([^`]+)`/g, "“$1”");
  const control = element.matches(".entry") ? element.querySelector(CONTROLS) : element;
  return new Fault(control, `${text[0].toUpperCase()}${text.slice(1).replace(/\.?$/, ".")}`);
}

/** The number in a `numberInput`, or null if it is optional and empty. Throws a Fault if it is invalid. */
export function numberAt(control) {
  if (!control.validity.valid) throw new Fault(control, control.validationMessage);
  return numberIn(control.value);
}

/** What `read()` gives, or undefined while what is typed is not complete. */
export function ifValid(read) {
  try {
    return read();
  } catch (failure) {
    if (!(failure instanceof Fault)) throw failure;
  }
}
