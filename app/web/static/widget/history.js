// The visitor's latest answer, and the button that takes it back.

import { button, h, icon } from "./dom.js";
import { nameOf } from "./item.js";

const LONGEST_TITLE = 70;

function shortNameOf(entry) {
  const letters = [...nameOf(entry)];
  return letters.length > LONGEST_TITLE ? `${letters.slice(0, LONGEST_TITLE).join("").trimEnd()}…` : nameOf(entry);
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

  #stepSentence({ step, undo, names, count }) {
    if (undo) return this.#say("undoingStep");
    if (step === "grid") return this.#say("gridGiven", { count });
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
