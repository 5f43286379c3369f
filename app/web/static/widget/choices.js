// The steps in which several things are chosen at once: interests, and a grid of covers.

import { animate, button, h } from "./dom.js";
import { cover, nameOf } from "./item.js";

const LONG_NAME = 36; // letters; about three lines under a cover

/** One long name among short ones only takes a few more lines. */
function needsWideTiles(entries) {
  const lengths = entries.map((entry) => nameOf(entry).length);
  return lengths.some((each) => each > 2 * LONG_NAME) || 3 * lengths.filter((each) => each > LONG_NAME).length > lengths.length;
}

/** Draws the options and their ticks, which the session holds. */
export class Choices {
  #say;
  #actions;
  #key = null;
  #step;
  #toggles = new Map();
  #hasOptions = false;
  #counter = h("p", { class: "counter" });
  #progress;
  #heading = h("h2", { id: "choices-title", tabindex: -1 });
  #hint = h("p", { class: "hint" });
  #options = h("div", { role: "group", "aria-labelledby": "choices-title" });
  #next;
  #skip;

  /** `actions` holds ticks(), tick(entry, isTicked), answerScreen(), endStep() and categories(). */
  constructor(say, actions) {
    this.#say = say;
    this.#actions = actions;
    this.#progress = h("progress", { max: 1, "aria-label": say("progress") });
    this.#next = button({ class: "primary" }, () => (this.#step === "grid" ? actions.answerScreen() : actions.endStep()));
    this.#skip = button({ class: "quiet" }, actions.endStep, say("skipGrid"));
    const footer = h("div", { class: "onward" }, this.#skip, this.#next);
    const parts = [this.#counter, this.#progress, this.#heading, this.#hint, this.#options, footer];
    this.element = h("div", { class: "ask choices" }, ...parts);
  }

  show({ step, screens, max_screens: max, questions, progress }) {
    const key = JSON.stringify([step, screens, questions.map(({ item }) => item)]);
    this.#progress.value = progress;
    if (key !== this.#key) {
      [this.#key, this.#step] = [key, step];
      this.#counter.textContent = this.#say(`${step}Counter`, { number: screens + 1, max });
      this.#heading.textContent = this.#say(step);
      this.#hint.textContent = this.#say(`${step}Hint`);
      this.#options.className = step;
      this.#options.classList.toggle("long", needsWideTiles(questions));
      this.#skip.hidden = step !== "grid";
      this.#offer(step === "grid" ? questions : null);
      if (step === "interests") this.#showCategories(key);
      else animate(this.#options, { translate: ["1.25rem 0", "0 0"] }, 300);
    }
    this.#showTicks();
  }

  /** Ticks an item that was found by search. */
  add(entry) {
    this.#tick(entry, true);
    this.#toggles.get(entry.item).focus();
  }

  focus() {
    this.element.scrollIntoView({ block: "nearest" });
    this.#heading.focus();
  }

  async #showCategories(key) {
    const found = await this.#actions.categories().catch(() => null);
    if (key !== this.#key) return;
    if (!found) {
      const retry = button({}, () => this.#showCategories(key), this.#say("retry"));
      this.#offer(null);
      return this.#options.append(h("p", { class: "none" }, this.#say("offline"), retry));
    }
    const names = new Set([...this.#actions.ticks().map(({ item }) => item), ...found.map(({ name }) => name)]);
    this.#offer([...names].sort((a, b) => a.localeCompare(b)).map((item) => ({ item })));
    this.#showTicks();
  }

  /** `entries` is null while they have yet to come. */
  #offer(entries) {
    this.#hasOptions = entries !== null;
    this.#toggles.clear();
    this.#options.replaceChildren(...(entries ?? []).map((entry) => this.#toggle(entry)));
  }

  #toggle(entry) {
    const onclick = () => this.#tick(entry, !this.#actions.ticks().some(({ item }) => item === entry.item));
    const content = this.#step === "grid" ? [cover(entry), h("span", { class: "name" }, nameOf(entry))] : [entry.item];
    const toggle = h("button", { type: "button", onclick }, ...content);
    this.#toggles.set(entry.item, toggle);
    return toggle;
  }

  #tick(entry, isTicked) {
    this.#actions.tick(entry, isTicked);
    this.#showTicks();
  }

  /** A tick from a search, or from a screen that was undone, gets a place after the others. */
  #showTicks() {
    const ticks = this.#actions.ticks();
    if (this.#hasOptions) this.#options.append(...ticks.filter(({ item }) => !this.#toggles.has(item)).map((entry) => this.#toggle(entry)));
    for (const [name, toggle] of this.#toggles) toggle.setAttribute("aria-pressed", ticks.some(({ item }) => item === name));
    this.#next.textContent = this.#say(ticks.length ? "continue" : `${this.#step}None`);
  }
}
