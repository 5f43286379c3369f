// The pieces that every screen is made of.

import { button, h } from "../widget/dom.js";
import { Failure } from "../widget/failure.js";
import { visibleId } from "./format.js";

const TOAST_MS = 6_000;
const PAUSE_MS = 250;
const ADVICE = {
  database_unavailable: "The database is away or busy. Try again in a moment.",
  not_ready: "The server is still starting. Try again in a moment.",
};
// Backticks inside a quotation belong to someone's own text, and mark no code.
const QUOTATION_OR_CODE = /((?<!\S)'[^']*'|`[^`]+`)/;

let ids = 0;
let toastTimer;

export const newId = () => `part-${++ids}`;
export const muted = (...text) => h("p", { class: "muted" }, ...text);
export const row = (...children) => h("div", { class: "row" }, ...children);
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);
/** An id or a name from the data, safe beside text of the other writing direction. */
export const idText = (id) => h("bdi", {}, visibleId(id));
export const submit = (label) => h("button", { class: "primary" }, label);
export const linkButton = (label, href, kind = "") => h("a", { class: `button ${kind}`, href }, label);
export const fill = (element, ...children) => element.replaceChildren(...children.filter(Boolean));

export function panel(title, ...children) {
  return h("section", { class: "panel" }, h("h2", { tabindex: -1 }, title), ...children);
}

/** A message of the server's, which marks code with backticks. */
export function withCode(message) {
  const part = (text, index) => (index % 2 && text.startsWith("`") ? h("code", {}, text.slice(1, -1)) : text);
  return h("span", {}, ...message.split(QUOTATION_OR_CODE).map(part));
}

/** A failure in words. One that is a text or an element is given back as it is. */
export function explain(failure) {
  if (typeof failure === "string" || failure instanceof Node) return failure;
  if (failure instanceof Failure) return withCode(ADVICE[failure.code] ?? failure.detail);
  reportError(failure);
  return "The console met a fault of its own. Reload the page.";
}

export function problem(failure, ...remedies) {
  return h("div", { class: "notice bad", role: "alert" }, h("p", {}, explain(failure)), ...remedies);
}

/** Shown for a while, and read out by screen readers. */
export function toast(text, tone = "") {
  const region = document.querySelector("#toast");
  region.replaceChildren(h("p", { class: tone }, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => region.replaceChildren(), tone ? 2 * TOAST_MS : TOAST_MS);
}

/** Runs one `work` at a time. Marks the button rather than disabling it, which would drop the focus. */
async function whileBusy(control, work, onFailure) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  try {
    await work();
  } catch (failure) {
    onFailure(failure);
  } finally {
    control.ariaDisabled = null;
  }
}

export function action(label, work, attributes = {}) {
  const element = button(attributes, () => whileBusy(element, work, (failure) => toast(explain(failure), "bad")), label);
  return element;
}

/** Copies the text of `element`. Over plain HTTP a browser has no clipboard for scripts, so the text is also selected. */
export function copyButton(noun, element) {
  async function copy() {
    getSelection().selectAllChildren(element);
    const isCopied = await navigator.clipboard?.writeText(element.textContent).then(() => true, () => false);
    toast(isCopied ? `The ${noun} is copied.` : `The ${noun} is selected. Copy it with your keyboard or menu.`);
  }
  return action(`Copy the ${noun}`, copy, { class: "primary" });
}

/** If `work` fails, `notice` says why and what was typed stays. */
export function form(attributes, work, notice, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    const attempt = () => (notice.replaceChildren(), work());
    whileBusy(event.submitter, attempt, (failure) => notice.replaceChildren(problem(failure)));
  };
  return h("form", { class: "stack", onsubmit, ...attributes }, ...children);
}

export function field(label, control, hint) {
  control.id = newId();
  const help = hint && h("small", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  const kind = ["checkbox", "radio"].includes(control.type) ? "tick" : "entry";
  return h("div", { class: kind }, h("label", { for: control.id }, label), control, help);
}

/** `choices` are [value, label] pairs. */
export function select(choices, chosen, attributes = {}) {
  return h("select", attributes, ...choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
}

/** Gives a select other choices. `chosen` is selected if it is among them, and otherwise the first. */
export function setChoices(control, choices, chosen) {
  fill(control, ...select(choices).options);
  control.selectedIndex = Math.max(0, choices.findIndex(([value]) => value === chosen));
}

/** Tells the listeners of a form that a script has changed `element`. */
export const signalInput = (element) => element.dispatchEvent(new Event("input", { bubbles: true }));

/** Gives a function that runs `work` once the calls to it pause, as when someone stops typing. */
export function debounced(work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, PAUSE_MS);
  };
}

/** `figures` are [label, value, note] triples. */
export function stats(...figures) {
  const stat = ([label, value, note]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value), note && h("dd", { class: "note" }, note));
  return h("dl", { class: "stats" }, ...figures.filter(Boolean).map(stat));
}

/** The first cell of a row names it. A wide table scrolls by itself, by keyboard too. */
export function table(label, headings, rows) {
  const cell = (content, index) => h("td", { "data-heading": headings[index + 1] }, content);
  const line = ([first, ...rest]) => h("tr", {}, h("th", { scope: "row" }, first), ...rest.map(cell));
  const head = h("thead", {}, h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading))));
  const attributes = { class: "table", role: "region", "aria-label": label, tabindex: 0 };
  return h("div", attributes, h("table", {}, head, h("tbody", {}, ...rows.map(line))));
}

/** A table whose rows become cards on a narrow screen. */
export const cardTable = (label, headings, rows, kind = "") => h("div", { class: `cards ${kind}` }, table(label, headings, rows));
