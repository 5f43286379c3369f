// Draws a questionnaire's state. Its controls outlive each question, so that focus stays where it was.

import { ratingControl } from "./controls.js";
import { animate, button, h, icon } from "./dom.js";
import { cover, detailsOf, linkTo, nameOf } from "./item.js";
import { List } from "./list.js";
import { searchBox } from "./search.js";

export class View {
  #say;
  #actions;
  #state;
  #control;
  #picked = null;
  #shown = null;
  #counter = h("p", { class: "counter" });
  #card = h("div", { class: "card", part: "card" });
  #last = h("p", { class: "last" });
  #progress;
  #skip;
  #back;
  #undo;
  #restart;
  #ask;

  /** `actions` holds change(change), find(text), announce(text) and, where it is possible, restart(). */
  constructor(scale, say, actions) {
    this.#say = say;
    this.#actions = actions;
    const answer = (rating) => actions.change({ item: this.#shown, rating });
    const undo = () => actions.change({ item: this.#state.answers.at(-1).item, undo: true });
    const pick = (entry) => this.#pick(entry);
    this.list = new List(say);
    this.#control = ratingControl(scale, say, answer);
    this.#progress = h("progress", { max: 1, "aria-label": say("progress") });
    this.#skip = button({}, () => answer(null), say("dontKnow"));
    this.#back = button({}, () => pick(null), say("back"));
    this.#undo = button({ class: "quiet" }, undo, icon("undo"), say("undo"));
    this.#restart = button({}, actions.restart, say("restart"));
    this.#ask = h(
      "div",
      { class: "ask" },
      this.#counter,
      this.#progress,
      this.#card,
      h("p", { id: "prompt" }, say("prompt")),
      this.#control.element,
      h("div", { class: "pass" }, this.#skip, this.#back),
      searchBox(say, { find: actions.find, announce: actions.announce, pick }),
    );
    const history = h("div", { class: "history" }, this.#last, this.#undo, this.#restart);
    this.element = h("div", { class: "view" }, this.#ask, history, this.list.element);
  }

  /** `isChange` says that the user brought this state about, and so should hear of it. */
  show(state, isChange = false) {
    const focused = this.element.getRootNode().activeElement;
    const last = state.answers.at(-1);
    this.#state = state;
    this.#picked = null;
    this.element.classList.toggle("done", state.done);
    // The order of reading and of tabbing follows the order on the screen.
    const [first, second] = [this.list.element, this.#last.parentNode];
    if (state.done) first.after(second);
    else if (second.nextSibling !== first) second.after(first);
    this.#ask.hidden = state.done;
    this.#progress.value = state.progress;
    this.#undo.hidden = !last;
    this.#restart.hidden = !(this.#actions.restart && last);
    this.#last.textContent = last ? this.#describe(last) : "";
    this.list.introduce(state);
    if (!state.done) this.#showCard();
    if (!isChange) return;
    if (state.done || !focused?.offsetParent) this.focus();
    const next = state.done ? this.#say("done") : this.#say("next", { title: nameOf(state.questions[0]) });
    this.#actions.announce([this.#last.textContent, next].filter(Boolean).join(". "));
  }

  focus() {
    if (this.#state.done) this.list.focus();
    else this.#card.querySelector("h2").focus();
  }

  #describe(answer) {
    const title = nameOf(answer);
    if (answer.rating === null) return this.#say("skipped", { title });
    return this.#say("rated", { title, rating: this.#control.describe(answer.rating) });
  }

  #pick(entry) {
    this.#picked = entry;
    this.#showCard();
    this.focus();
  }

  #showCard() {
    const { answers, questions, max_questions: max } = this.#state;
    const entry = this.#picked ?? questions[0];
    const number = Math.min(max, answers.length + 1);
    this.#counter.textContent = this.#picked ? this.#say("picked") : this.#say("counter", { number, max });
    this.#skip.hidden = Boolean(this.#picked);
    this.#back.hidden = !this.#picked;
    if (entry.item === this.#shown) return;
    this.#shown = entry.item;
    const title = h("h2", { id: "title", tabindex: -1 }, linkTo(entry));
    this.#card.replaceChildren(cover(entry), h("div", {}, title, h("p", {}, detailsOf(entry))));
    this.#control.reset();
    animate(this.#card, { translate: ["1.25rem 0", "0 0"] }, 300);
  }
}
