// Numbers as people type them. A browser's own number field drops a comma that it does not expect, so 4,95 becomes 495.

import { h } from "../widget/dom.js";

const NUMBER = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i;
const MAY_BE_THOUSANDS = /^[+-]?[1-9]\d{0,2}([.,])\d{3}$/;
const WRITES_COMMAS = (1.5).toLocaleString().includes(",");

/** A point or a comma marks the decimals. Gives null for what is no number. */
export function numberIn(text) {
  const value = NUMBER.test(text.trim()) ? Number(text.replace(",", ".")) : NaN;
  return Number.isFinite(value) ? value : null;
}

/** What to ask of someone who typed a number that can be read in two ways, as 1,299 can. Otherwise "". */
export function ambiguityOf(text) {
  const [typed, mark] = text.trim().match(MAY_BE_THOUSANDS) ?? [];
  if (!typed || (mark === "." && !WRITES_COMMAS)) return "";
  return `${typed} can be read in two ways. Write ${typed.replace(mark, "")} for the whole number, or ${typed}0 for the fraction.`;
}

function complaintAbout(text, { min = -Infinity, max = Infinity, isWhole }) {
  const value = numberIn(text);
  if (value === null) return "Write a number such as 1299 or 4.95, with nothing between the thousands.";
  if (isWhole && !Number.isInteger(value)) return "Write a whole number.";
  if (value < min) return `Write a number of at least ${min}.`;
  return value > max ? `Write a number of at most ${max}.` : "";
}

/** A field that its form submits only with one clear number in it. A stored number is never called ambiguous. */
export function numberInput(value, limits = {}) {
  // A phone's keypad for numbers may have no minus.
  const inputmode = limits.min >= 0 && (limits.isWhole ? "numeric" : "decimal");
  const control = h("input", { value, inputmode, required: !limits.isOptional, autocomplete: "off", oninput: check });

  function check() {
    if (limits.isPercent && control.value.includes("%")) control.value = control.value.replace("%", "").trim();
    const isAsGiven = typeof value === "number" && control.value === String(value);
    const isLeftOut = limits.isOptional && !control.value.trim();
    control.setCustomValidity(isLeftOut ? "" : (!isAsGiven && ambiguityOf(control.value)) || complaintAbout(control.value, limits));
  }

  check();
  return control;
}

/** The number in a `numberInput`. If it is invalid, throws a sentence that names the field. */
export function numberOf(control) {
  if (!control.validity.valid) throw `${control.labels[0].textContent}: ${control.validationMessage}`;
  return numberIn(control.value);
}
