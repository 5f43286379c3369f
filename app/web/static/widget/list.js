// The recommendations: beside the questions while they last, then as the last screen.

import { animate, h } from "./dom.js";
import { cover, detailsOf, linkTo, nameOf } from "./item.js";
import { whyOf } from "./wording.js";

export class List {
  #say;
  #rows = new Map();
  #isPersonal = false;
  #heading = h("h2", { tabindex: -1 });
  #hint = h("p", { class: "hint" });
  #list = h("ol", { role: "list" });
  element = h("div", { class: "list", part: "list" }, this.#heading, this.#hint, this.#list);

  constructor(say) {
    this.#say = say;
  }

  focus() {
    this.#heading.scrollIntoView({ block: "nearest" });
    this.#heading.focus();
  }

  /** Until the list itself has come, it is taken to be as personal as the last one was. */
  introduce({ answers, done }) {
    const stage = this.#isPersonal ? "list" : "listAtFirst";
    const impersonal = answers.some(({ rating }) => rating !== null) ? "doneUnlikedHint" : "doneUnratedHint";
    this.#heading.textContent = this.#say(done ? "done" : stage);
    this.#hint.textContent = this.#say(done ? (this.#isPersonal ? "doneHint" : impersonal) : `${stage}Hint`);
  }

  /** Rows that stay slide to their new places, and new rows are marked, so that the change can be seen. */
  show({ recommendations: entries, personal }, state) {
    const { done, scale } = state;
    this.#isPersonal = personal;
    this.introduce(state);
    const before = new Map([...this.#rows].map(([item, row]) => [item, row.offsetTop]));
    const isFresh = ({ item }) => !done && before.size > 0 && !before.has(item);
    this.#rows = new Map(entries.map((entry) => [entry.item, this.#row(entry, isFresh(entry), done, scale)]));
    this.#list.replaceChildren(...this.#rows.values());
    if (!entries.length) this.#hint.textContent = this.#say("listEmpty");
    for (const [item, row] of this.#rows) {
      if (done || !before.has(item)) animate(row, { translate: ["1rem 0", "0 0"] }, 450);
      else animate(row, { translate: [`0 ${before.get(item) - row.offsetTop}px`, "0 0"] }, 450);
    }
  }

  #row(entry, isFresh, done, scale) {
    const say = this.#say;
    const titles = entry.because.slice(0, done ? 2 : 1).map(nameOf);
    const interest = entry.interests.length ? say("becauseInterest", { names: entry.interests }) : done && say("noReason");
    const reason = whyOf(entry, say) || (titles.length ? say("because", { titles }) : interest);
    // On thumbs, a mean such as 0.8 would tell a person nothing.
    const hasRating = done && entry.rating !== null && scale?.values.length > 2;
    const rating = hasRating && Number(entry.rating.toFixed(scale.max - scale.min > 20 ? 0 : 1));
    const text = h(
      "div",
      {},
      h("h3", {}, linkTo(entry)),
      (done || !reason) && h("p", {}, detailsOf(entry)),
      reason && h("p", { class: "reason" }, reason),
      hasRating && h("p", { class: "likely" }, say("predicted", { rating })),
    );
    return h("li", {}, cover(entry), text, isFresh && h("span", { class: "fresh" }, say("fresh")));
  }
}
