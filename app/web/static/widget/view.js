// Arranges the parts into a screen, and moves focus and the page's scroll when the screen changes.

import { Choices } from "./choices.js";
import { button, h } from "./dom.js";
import { History } from "./history.js";
import { nameOf } from "./item.js";
import { List } from "./list.js";
import { Question } from "./question.js";
import { restartControl } from "./restart.js";
import { searchBox } from "./search.js";

export class View {
  #say;
  #announce;
  #state;
  #picked = null;
  #question;
  #choices;
  #search;
  #history;
  #leave;
  #restart;
  #main;

  /** `actions` holds what the parts can ask for. It has `restart` only if that is possible. */
  constructor(scale, say, actions) {
    const { answer, endStep, undo, find, announce, restart } = actions;
    this.#say = say;
    this.#announce = announce;
    const describe = (rating) => this.#question.describe(rating);
    this.#question = scale && new Question(scale, say, { answer, back: () => this.#pick(null) });
    this.#choices = new Choices(say, actions);
    this.#search = searchBox(say, { find, announce, describe, pick: (entry) => this.#pick(entry) });
    this.#history = new History(say, { describe, undo });
    this.#leave = button({ class: "quiet" }, endStep);
    this.#history.element.append(this.#leave);
    this.#restart = restart && restartControl(say, restart);
    this.list = new List(say);
    this.#main = h("div", { class: "main" }, this.#choices.element, this.#question?.element, this.#search.element, this.#history.element);
    this.element = h("div", { class: "view" }, this.#main, this.list.element, this.#restart?.element);
  }

  get #isLastScreen() {
    return this.#state.done && !this.#picked;
  }

  get #isChoosing() {
    return ["interests", "grid"].includes(this.#state.step) && !this.#picked;
  }

  /** `latest` is the visitor's latest answer, sent or not. */
  show(state, latest) {
    this.#state = state;
    this.showLatest(latest);
    this.list.introduce(state);
    this.#arrange();
  }

  /** For a state that the visitor brought about, and so should see and hear of. */
  showChange(state, latest, isUndo = false, step = "rating") {
    const focused = this.element.getRootNode().activeElement;
    const wasLastScreen = this.#isLastScreen;
    this.#picked = null;
    this.show(state, latest);
    this.#search.refresh();
    if (state.done || wasLastScreen || this.#isChoosing || step !== "rating" || !focused?.offsetParent) this.focus();
    else if (isUndo) this.#question?.reveal();
    const next = state.step === "rating" ? this.#say("next", { title: nameOf(state.questions[0]) }) : this.#say(state.step ?? "done");
    this.#announce([this.#history.text, next].filter(Boolean).join(". "));
  }

  showLatest(latest) {
    this.#history.show(latest);
    if (!this.#restart) return;
    this.#restart.reset();
    this.#restart.element.hidden = !latest;
  }

  focus() {
    (this.#isLastScreen ? this.list : this.#isChoosing ? this.#choices : this.#question)?.focus();
  }

  #pick(entry) {
    if (entry && this.#state.step === "grid") return this.#choices.add(entry);
    this.#picked = entry;
    this.#arrange();
    this.focus();
  }

  #arrange() {
    const isLast = this.#isLastScreen;
    const list = this.list.element;
    this.element.classList.toggle("done", isLast);
    this.#choices.element.hidden = !this.#isChoosing;
    if (this.#question) this.#question.element.hidden = isLast || this.#isChoosing;
    else this.#search.element.hidden = this.#state.step !== "grid"; // with no scale, nothing can be rated
    const { step, steps } = this.#state;
    this.#leave.hidden = step !== "rating" || Boolean(this.#picked);
    this.#leave.textContent = this.#say(steps.at(-1) === "rating" ? "finish" : "skipRating");
    this.#search.setPrompt(this.#say(this.#state.step === "grid" ? "searchGrid" : "search"));
    if (this.#isChoosing) this.#choices.show(this.#state);
    else if (!isLast) this.#question?.show(this.#state, this.#picked);
    // The order of reading and of tabbing follows the order on the screen.
    if (isLast !== (this.element.firstChild === list)) this.#main[isLast ? "before" : "after"](list);
  }
}
