// One item to rate: the pending question, or an item picked from the search.

import { ratingControl } from "./controls.js";
import { animate, button, h } from "./dom.js";
import { cover, detailsOf, linkTo } from "./item.js";

/** Its controls outlive each question, so that focus stays where it was. */
export class Question {
  #say;
  #entry = null;
  #rating = null;
  #counter = h("p", { class: "counter" });
  #card = h("div", { class: "card", part: "card" });
  #prompt = h("p", { id: "prompt" });
  #progress;
  #control;
  #skip;
  #back;

  constructor(scale, say, { answer, back }) {
    this.#say = say;
    this.#control = ratingControl(scale, say, (rating) => answer(this.#entry, rating));
    this.#progress = h("progress", { max: 1, "aria-label": say("progress") });
    this.#skip = button({}, () => answer(this.#entry, null), say("dontKnow"));
    this.#back = button({}, back);
    const pass = h("div", { class: "pass" }, this.#skip, this.#back);
    const parts = [this.#counter, this.#progress, this.#card, this.#prompt, this.#control.element, pass];
    this.element = h("div", { class: "ask" }, ...parts);
  }

  /** A rating in words, such as "4 of 5 stars". */
  describe(rating) {
    return this.#control.describe(rating);
  }

  show({ answers, questions, progress, done, max_questions: max }, picked) {
    const say = this.#say;
    const entry = picked ?? questions[0];
    const rating = answers.find(({ item }) => item === entry.item)?.rating ?? null;
    const number = Math.min(max, answers.length + 1);
    this.#counter.textContent = picked ? say("picked") : say("counter", { number, max });
    this.#progress.value = progress;
    this.#prompt.textContent = rating === null ? say("prompt") : say("promptAgain", { rating: this.describe(rating) });
    this.#skip.hidden = Boolean(picked);
    this.#back.hidden = !picked;
    this.#back.textContent = say(done ? "backToList" : "back");
    if (entry.item === this.#entry?.item && rating === this.#rating) return;
    [this.#entry, this.#rating] = [entry, rating];
    const title = h("h2", { id: "title", tabindex: -1 }, linkTo(entry));
    this.#card.replaceChildren(cover(entry), h("div", {}, title, h("p", {}, detailsOf(entry))));
    this.#control.reset(rating);
    animate(this.#card, { translate: ["1.25rem 0", "0 0"] }, 300);
  }

  focus() {
    this.reveal();
    this.#card.querySelector("h2").focus();
  }

  reveal() {
    this.element.scrollIntoView({ block: "nearest" });
  }
}
