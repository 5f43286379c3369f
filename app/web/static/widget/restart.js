// "Start over", which asks before it discards anything.

import { button, h } from "./dom.js";

/** Gives {element, reset()}. `reset` withdraws the question. */
export function restartControl(say, restart) {
  const ask = (isAsking) => {
    open.hidden = isAsking;
    question.hidden = !isAsking;
  };
  const begin = () => {
    ask(true);
    keep.focus();
  };
  const cancel = () => {
    ask(false);
    open.focus();
  };
  const onkeydown = (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault(); // the widget may stand inside a dialog
    cancel();
  };
  const open = button({ class: "quiet" }, begin, say("restart"));
  const keep = button({ class: "primary" }, cancel, say("restartNo"));
  const question = h(
    "div",
    { role: "group", "aria-labelledby": "restart-question", hidden: true, onkeydown },
    h("p", { id: "restart-question" }, say("restartQuestion")),
    keep,
    button({}, restart, say("restartYes")),
  );
  return { element: h("div", { class: "restart" }, open, question), reset: () => ask(false) };
}
