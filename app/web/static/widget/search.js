// The search box, for rating an item that was not asked about, or changing a rating.

import { button, h, icon } from "./dom.js";
import { cover, detailsOf, nameOf } from "./item.js";

const PAUSE_MS = 200;

/** Gives {element, refresh(), setPrompt(text)}. `find(text)` promises entries, and `pick(entry)` is called with the chosen one. */
export function searchBox(say, { find, pick, announce, describe }) {
  const results = h("ul", { class: "results", hidden: true });
  const input = h("input", {
    type: "search",
    "aria-label": say("search"),
    placeholder: say("search"),
    autocomplete: "off",
    maxlength: 200,
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(run, PAUSE_MS);
    },
  });
  let timer;

  function show(...rows) {
    results.replaceChildren(...rows);
    results.hidden = rows.length === 0;
  }

  function clear() {
    input.value = "";
    show();
  }

  function row(entry) {
    const choose = () => {
      clear();
      pick(entry);
    };
    const given = entry.rating !== null && say("given", { rating: describe(entry.rating) });
    const text = h("span", {}, h("strong", {}, nameOf(entry)), " ", h("small", {}, detailsOf(entry)));
    if (given) text.append(" ", h("small", { class: "given" }, given));
    return h("li", {}, button({}, choose, cover(entry), text));
  }

  async function run(tell = announce) {
    const text = input.value.trim();
    if (!text) return show();
    const entries = await find(text).catch(() => null);
    if (text !== input.value.trim()) return;
    if (entries?.length) {
      show(...entries.map(row));
      return tell(say("found", { count: entries.length }));
    }
    const message = say(entries ? "notFound" : "offline");
    const retry = () => {
      input.focus();
      run();
    };
    show(h("li", { class: "none" }, message, !entries && button({}, retry, say("retry"))));
    tell(message);
  }

  function onkeydown(event) {
    const stops = [input, ...results.querySelectorAll("button")];
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (move) {
      stops[stops.indexOf(event.target) + move]?.focus();
    } else if (event.key === "Escape" && input.value) {
      input.focus();
      clear();
    } else if (event.key === "Enter" && event.target === input) {
      stops[1]?.focus();
    } else {
      return;
    }
    event.preventDefault();
  }

  const field = h("div", { class: "field" }, icon("search"), input);
  const setPrompt = (text) => (input.ariaLabel = input.placeholder = text);
  // `refresh` is for open results, whose ratings an answer or an undo outdates.
  return { setPrompt, element: h("div", { class: "search", onkeydown }, field, results), refresh: () => run(() => {}) };
}
