// Fields that suggest what there is to pick, for mouse and keyboard.
// A source has `find(text)`, which promises {options, more}, each option being {value, label, note}, and `label(value)`.
// With `typed(text)` it also takes what was not suggested. With `load(values)` their labels come later.

import { button, h } from "../widget/dom.js";
import { Fault, ifValid } from "./form-faults.js";
import { count, quoted } from "./format.js";
import { explain, field, fill, newId, signalInput } from "./parts.js";

const PAUSE_MS = 150;
const MOST_CHIPS = 30;

function combobox({ label, hint, placeholder }, source, onPick) {
  const list = h("ul", { role: "listbox", id: newId(), "aria-label": "Suggestions", tabindex: -1 });
  const remark = h("small", { "aria-live": "polite" });
  const popup = h("div", { class: "popup", hidden: true, onmousedown: (event) => event.preventDefault() }, list, remark);
  const roles = { role: "combobox", "aria-autocomplete": "list", "aria-expanded": "false", "aria-controls": list.id };
  const input = h("input", { ...roles, placeholder, dir: "auto", autocomplete: "off", autocapitalize: "off", maxlength: 256, onkeydown, oninput, onblur: close, onclick: () => open("") });
  let [options, active, turn, isBehind, timer] = [[], -1, 0, false];

  function activate(index) {
    active = index;
    [...list.children].forEach((each, place) => (each.ariaSelected = String(place === index)));
    if (index < 0) return input.removeAttribute("aria-activedescendant");
    input.setAttribute("aria-activedescendant", list.children[index].id);
    list.children[index].scrollIntoView({ block: "nearest" });
  }

  function close() {
    clearTimeout(timer);
    turn += 1;
    isBehind = false;
    popup.hidden = true;
    input.ariaExpanded = "false";
    activate(-1);
  }

  /** Gives false if more was typed meanwhile, or the field was left. */
  async function open(text) {
    clearTimeout(timer);
    const own = ++turn;
    const found = await source.find(text).catch((failure) => ({ options: [], failure }));
    if (own !== turn) return false;
    const value = text && source.typed ? ifValid(() => source.typed(text, input)) : undefined;
    const isMeant = (option) => option.label === text || option.value === value;
    options = value === undefined || found.options.some(isMeant) ? found.options : [...found.options, { value, label: `Use ${quoted(text)}` }];
    isBehind = false;
    const line = (option) => h("li", { role: "option", id: newId(), onclick: () => pick(option) }, h("bdi", {}, option.label), option.note && h("small", {}, option.note));
    fill(list, ...options.map(line));
    fill(remark, found.failure ? explain(found.failure) : found.options.length ? found.more && "Type to find others." : "Nothing found.");
    [popup.hidden, list.hidden, input.ariaExpanded] = [false, !options.length, String(options.length > 0)];
    // The best match is preselected. For a word that may be any suggestion, but a typed 5 must not select 15.
    const tests = [({ label }) => label === text, ({ label }) => label.toLowerCase() === text.toLowerCase(), typeof value === "number" ? isMeant : () => true];
    activate(text ? (tests.map((test) => options.findIndex(test)).find((index) => index >= 0) ?? -1) : -1);
    return true;
  }

  async function enter() {
    const text = input.value.trim();
    if (!isBehind || !text || (await open(text))) pick(options[active]);
  }

  function pick(option) {
    close();
    onPick(option);
    signalInput(element);
  }

  function oninput() {
    clearTimeout(timer);
    turn += 1;
    isBehind = true;
    activate(-1);
    timer = setTimeout(() => open(input.value.trim()), PAUSE_MS);
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing || !(step || ["Enter", "Escape"].includes(event.key))) return;
    event.preventDefault();
    if (step && popup.hidden) open(input.value.trim());
    else if (step) options.length && activate(active < 0 && step < 0 ? options.length - 1 : (active + step + options.length) % options.length);
    else if (event.key === "Enter") enter();
    else close();
  }

  /** What the text stands for, though it was not picked. */
  function typed() {
    const text = input.value.trim();
    const named = options.filter((each) => each.label === text || each.value === text);
    if (named.length === 1) return named[0].value;
    if (!source.typed) throw new Fault(input, "Pick one of the suggestions.");
    return source.typed(text, input);
  }

  const element = field(label, input, hint);
  const box = h("div", { class: "combo" });
  input.replaceWith(box);
  box.append(input, popup);
  return { element, input, typed };
}

/** For one value. While it is empty, `read()` gives null, or complains that it is `missing`. */
export function picker(words, source, value) {
  let picked;
  const take = (own) => {
    input.value = source.label(own);
    picked = { value: own, text: input.value };
  };
  const { element, input, typed } = combobox(words, source, (option) => option && take(option.value));
  const isPicked = () => input.value === picked?.text;
  if (value != null) {
    take(value);
    source.load?.([value]).then(() => isPicked() && take(picked.value));
  }

  function read() {
    if (isPicked()) return picked.value;
    if (input.value.trim()) return typed();
    if (words.missing) throw new Fault(input, words.missing);
    return null;
  }

  return { element, read, set: (own) => (take(own), signalInput(element)) };
}

/** For several values. What is still typed counts too, so that it is not lost. */
export function listPicker(words, source, values) {
  const chosen = new Set(values);
  const chips = h("div", { class: "chips" });
  const { element, input, typed } = combobox(words, source, add);
  let shown = MOST_CHIPS;

  function add(option) {
    try {
      if (option || input.value.trim()) chosen.add(option ? option.value : typed());
    } catch (failure) {
      if (failure instanceof Fault) return; // the text stays, and saving says why
      throw failure;
    }
    input.value = "";
    draw();
  }

  function chip(value) {
    const remove = () => (chosen.delete(value), draw(), input.focus(), signalInput(element));
    return button({ "aria-label": `Remove ${source.label(value)}` }, remove, h("bdi", {}, source.label(value)), "×");
  }

  async function draw() {
    const latest = () => [...chosen].slice(-shown);
    const showMore = () => ((shown += 10 * MOST_CHIPS), draw(), input.focus());
    if (source.load) await source.load(latest());
    fill(chips, chosen.size > shown && button({}, showMore, `${count(chosen.size - shown)} more…`), ...latest().map(chip));
  }

  input.parentElement.before(chips);
  draw();
  return { element, read: () => [...new Set([...chosen, ...(input.value.trim() ? [typed()] : [])])] };
}
