// Keeping a screen up to date while it stays open.

import { h } from "../widget/dom.js";
import { fill, problem } from "./parts.js";

const POLL_MS = 3_000;
const CONTROLS = "a, button, [tabindex]";

const labelOf = (control) => control.ariaLabel ?? control.textContent;

/** A place on a screen. It is drawn again only when its `key` changes, so that reading and typing are not disturbed. */
export function region() {
  const element = h("div", { class: "region" });
  let shown;

  function showBuilt(key, build) {
    if (key === shown) return;
    shown = key;
    const focused = element.contains(document.activeElement) && labelOf(document.activeElement);
    fill(element, build());
    const same = [...element.querySelectorAll(CONTROLS)].find((control) => labelOf(control) === focused);
    if (focused) (same ?? document.querySelector("h1")).focus({ preventScroll: true });
  }

  return { element, showBuilt, show: (content) => showBuilt(content?.outerHTML ?? "", () => content) };
}

/** Draws what `read` gives, now and then until `signal` aborts. Gives an element that shows a warning while reading fails. */
export async function watch(read, draw, signal) {
  const warning = region();
  async function look() {
    if (signal.aborted) return;
    try {
      const seen = !document.hidden && (await read());
      if (signal.aborted) return;
      if (seen) draw(seen);
      warning.show(null);
    } catch (failure) {
      warning.show(problem(failure, h("small", {}, "What is shown below may be out of date.")));
    }
    setTimeout(look, POLL_MS);
  }
  draw(await read());
  setTimeout(look, POLL_MS);
  return warning.element;
}
