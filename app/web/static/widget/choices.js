// The steps in which several things are chosen at once: interests, and a grid of covers.

import { animate, button, h } from "./dom.js";
import { cover, nameOf } from "./item.js";

const isPressed = (toggle) => toggle.getAttribute("aria-pressed") === "true";

export class Choices {
  #say;
  #actions;
  #key = null;
  #state;
  #toggles = new Map();
  #counter = h("p", { class: "counter" });
  #progress;
  #heading = h("h2", { id: "choices-title", tabindex: -1 });
  #hint = h("p", { class: "hint" });
  #options = h("div", { role: "group", "aria-labelledby": "choices-title" });
  #next;
  #skip;

  /** `actions` holds answerStep(body) and categories(). */
  constructor(say, actions) {
    this.#say = say;
    this.#actions = actions;
    this.#progress = h("progress", { max: 1, "aria-label": say("progress") });
    this.#next = button({ class: "primary" }, () => this.#submit());
    this.#skip = button({ class: "quiet" }, () => actions.answerStep({ skip: "grid" }), say("skipGrid"));
    const footer = h("div", { class: "onward" }, this.#skip, this.#next);
    const parts = [this.#counter, this.#progress, this.#heading, this.#hint, this.#options, footer];
    this.element = h("div", { class: "ask choices" }, ...parts);
  }

  /** What was tapped stays while the same screen is pending. */
  show(state) {
    const { step, screens, max_screens: max, questions } = (this.#state = state);
    const key = JSON.stringify([step, questions.map(({ item }) => item)]);
    this.#progress.value = state.progress;
    if (key === this.#key) return;
    this.#key = key;
    this.#counter.textContent = this.#say(`${step}Counter`, { number: screens + 1, max });
    this.#heading.textContent = this.#say(step);
    this.#hint.textContent = this.#say(`${step}Hint`);
    this.#options.className = step;
    this.#skip.hidden = step !== "grid";
    this.#toggles.clear();
    this.#options.replaceChildren(...questions.map((entry) => this.#tile(entry)));
    this.#label();
    if (step === "interests") this.#showCategories(key);
    else animate(this.#options, { translate: ["1.25rem 0", "0 0"] }, 300);
  }

  /** The next screen starts afresh, even if it is one that was shown before. */
  forget() {
    this.#key = null;
  }

  /** Adds an item that was found by search to the screen, as picked. */
  add(entry) {
    if (!this.#toggles.has(entry.item)) this.#options.append(this.#tile(entry));
    const toggle = this.#toggles.get(entry.item);
    toggle.setAttribute("aria-pressed", "true");
    this.#label();
    toggle.focus();
  }

  focus() {
    this.element.scrollIntoView({ block: "nearest" });
    this.#heading.focus();
  }

  async #showCategories(key) {
    const named = this.#state.interests;
    const found = await this.#actions.categories().catch(() => null);
    if (key !== this.#key) return;
    if (!found) {
      const retry = button({}, () => this.#showCategories(key), this.#say("retry"));
      return this.#options.replaceChildren(h("p", { class: "none" }, this.#say("offline"), retry));
    }
    const names = [...new Set([...named, ...found.map(({ name }) => name)])].sort((a, b) => a.localeCompare(b));
    this.#options.replaceChildren(...names.map((name) => this.#toggle(name, named.includes(name), name)));
    this.#label();
  }

  #tile(entry) {
    const toggle = this.#toggle(entry.item, false, cover(entry), h("span", { class: "name" }, nameOf(entry)));
    toggle.title = nameOf(entry);
    return toggle;
  }

  #toggle(value, isOn, ...children) {
    const onclick = () => {
      toggle.setAttribute("aria-pressed", String(!isPressed(toggle)));
      this.#label();
    };
    const toggle = h("button", { type: "button", "aria-pressed": String(isOn), onclick }, ...children);
    this.#toggles.set(value, toggle);
    return toggle;
  }

  #label() {
    const hasChosen = [...this.#toggles.values()].some(isPressed);
    this.#next.textContent = this.#say(hasChosen ? "continue" : `${this.#state.step}None`);
  }

  #submit() {
    const picks = [...this.#toggles].map(([item, toggle]) => ({ item, picked: isPressed(toggle) }));
    const interests = picks.filter(({ picked }) => picked).map(({ item }) => item);
    this.#actions.answerStep(this.#state.step === "grid" ? { picks } : { interests });
  }
}
