// The search box, for rating an item that was not asked about.

import { button, h, icon } from "./dom.js";
import { cover, detailsOf, nameOf } from "./item.js";

const PAUSE_MS = 200;

/** `find(text)` gives a promise of entries, and `pick(entry)` is called with the chosen one. */
export function searchBox(say, { find, pick, announce }) {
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
    const text = h("span", {}, h("strong", {}, nameOf(entry)), " ", h("small", {}, detailsOf(entry)));
    return h("li", {}, button({}, choose, cover(entry), text));
  }

  async function run() {
    const text = input.value.trim();
    if (!text) return show();
    const entries = await find(text).catch(() => null);
    if (text !== input.value.trim()) return;
    if (entries?.length) {
      show(...entries.map(row));
      return announce(say("found", { count: entries.length }));
    }
    const message = say(entries ? "notFound" : "offline");
    const retry = () => {
      input.focus();
      run();
    };
    show(h("li", { class: "none" }, message, !entries && button({}, retry, say("retry"))));
    announce(message);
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

  return h("div", { class: "search", onkeydown }, h("div", { class: "field" }, icon("search"), input), results);
}
