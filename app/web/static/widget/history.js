// The visitor's latest answer, and the button that takes it back.

import { button, h, icon } from "./dom.js";
import { nameOf } from "./item.js";

const LONGEST_TITLE = 70;
const KEPT_END = 25;

function shortNameOf(entry) {
  const letters = [...nameOf(entry)];
  if (letters.length <= LONGEST_TITLE) return nameOf(entry);
  // Products often differ only in their last words.
  const [start, end] = [letters.slice(0, LONGEST_TITLE - KEPT_END).join(""), letters.slice(-KEPT_END).join("").trimEnd()];
  return `${start.replace(/\s+\S{0,12}$/, "")} … ${end.replace(/^\S{0,12}\s+/, "")}`;
}

export class History {
  #say;
  #describe;
  #last = h("p", { class: "last" });
  #undo;

  constructor(say, { describe, undo }) {
    this.#say = say;
    this.#describe = describe;
    this.#undo = button({ class: "quiet" }, undo, icon("undo"), say("undo"));
    this.element = h("div", { class: "history" }, this.#last, this.#undo);
  }

  get text() {
    return this.#last.textContent;
  }

  show(latest) {
    this.#last.textContent = latest ? this.#sentence(latest) : "";
    // While an undo is unsent, a second press would take back an answer that the visitor meant to keep.
    this.#undo.hidden = !latest || Boolean(latest.undo);
  }

  #stepSentence({ step, undo, isSkip, names, count }) {
    if (undo) return this.#say("undoingStep");
    if (step !== "interests") return isSkip ? this.#say(`${step}Skipped`) : this.#say("gridGiven", { count });
    return names.length ? this.#say("interestsGiven", { names }) : this.#say("interestsSkipped");
  }

  #sentence(change) {
    if (change.step) return this.#stepSentence(change);
    const title = shortNameOf(change);
    if (change.undo) return this.#say("undoing", { title });
    if (change.rating === null) return this.#say("skipped", { title });
    return this.#say("rated", { title, rating: this.#describe(change.rating) });
  }
}
