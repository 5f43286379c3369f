// The box and the list of <foretaste-search>, after the ARIA pattern: the focus stays in the box.

import tokens from "../tokens.css" with { type: "css" };
import { attributeLines } from "./attribute-lines.js";
import { hrefOf, opening } from "./card.js";
import layout from "./combobox.css" with { type: "css" };
import { h, icon } from "./dom.js";
import covers from "./item.css" with { type: "css" };
import { cover, detailsOf, nameOf } from "./item.js";
import { warn } from "./tag.js";
import colours from "./theme.css" with { type: "css" };
import { colourProbe } from "./theme.js";

const LONGEST_QUERY = 256;

export class Combobox {
  #host;
  #on;
  #style;
  #active = -1;
  #shownFor = null; // the text whose results are open
  #list = h("div", { role: "listbox", id: "results", part: "list", tabindex: -1 });
  #note = h("p", { class: "note", part: "note", dir: "auto" });
  #status = h("p", { class: "unseen", role: "status" });
  #popup = h("div", { class: "popup", part: "popup", hidden: true, onmousedown: (event) => event.preventDefault() }, this.#note, this.#list);
  #input = h("input", {
    type: "search",
    role: "combobox",
    part: "input",
    dir: "auto",
    maxlength: LONGEST_QUERY,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    enterkeyhint: "search",
    "aria-autocomplete": "list",
    "aria-expanded": "false",
    "aria-controls": "results",
  });

  /** `on` has `typed()`, `left()`, `wanted()`, which promises whether a list came, and `submitted()`. */
  constructor(host, on) {
    [this.#host, this.#on] = [host, on];
    const frame = h("div", { class: "frame", part: "frame", role: "search" }, icon("search"), this.#input, this.#popup, this.#status);
    this.#input.oninput = () => (this.#activate(-1), on.typed());
    this.#input.onclick = () => this.#popup.hidden && on.wanted();
    this.#input.onblur = () => this.#leave();
    this.#input.onkeydown = (event) => event.isComposing || this.#press(event);
    host.shadowRoot.adoptedStyleSheets = [tokens, colours, covers, layout];
    host.shadowRoot.replaceChildren(colourProbe(host, frame), frame);
  }

  get value() {
    return this.#input.value;
  }

  set value(text) {
    this.#input.value = String(text).slice(0, LONGEST_QUERY);
    this.close();
  }

  get hasFocus() {
    return this.#host.shadowRoot.activeElement === this.#input;
  }

  restyle(style) {
    this.#style = style;
    this.#input.ariaLabel = this.#input.placeholder = style.say("searchLabel");
    this.#list.ariaLabel = style.say("searchResults");
  }

  /** `further` is the last option, if any: {key, href} or {key, press}. */
  show({ items, total = items.length, corrected }, query, clicked, further) {
    const { say } = this.#style;
    // After "Show more", the first new entry takes its place.
    const [before, place] = [this.#list.children[this.#active]?.dataset.item, this.#active];
    const options = items.map((entry) => this.#option(entry, clicked));
    if (further) options.push(h("a", { class: "further", part: "more", href: further.href, onclick: further.press }, say(further.key, { count: total })));
    const isPartial = items[0]?.why === "partial_match";
    const note = !items.length ? say("searchNothing", { query }) : isPartial ? say("searchPartial", { query }) : corrected && say("searchCorrected", { query: corrected });
    this.#open(options, note || "", items.length ? say("found", { count: total }) : "");
    this.#shownFor = this.value;
    this.#activate(before === undefined ? Math.min(place, options.length - 1) : items.findIndex(({ item }) => item === before));
    if (items.length && !this.#style.buttons && !options[0].href) warn(this.#host, "Its results lead nowhere. Give the items a `url`, or the tag `link` or `buttons`.");
  }

  fail() {
    this.#open([], this.#style.say("searchFailed"), "");
  }

  close() {
    this.#open([], "", "");
  }

  #open(options, note, count) {
    this.#activate(-1);
    for (const [index, option] of options.entries()) Object.assign(option, { id: `option-${index}`, role: "option", tabIndex: -1, ariaSelected: "false" });
    this.#list.replaceChildren(...options);
    [this.#note.textContent, this.#status.textContent, this.#shownFor] = [note, `${note} ${count}`.trim(), null];
    [this.#popup.hidden, this.#note.hidden, this.#list.hidden] = [!note && !options.length, !note, !options.length];
    this.#input.ariaExpanded = String(options.length > 0);
  }

  #option(entry, clicked) {
    const { link, currency, say, wording } = this.#style;
    const line = (text, kind) => text && h("small", { part: kind, dir: "auto" }, text);
    const attributes = attributeLines(entry.attributes, say, wording, currency).join(" · ");
    const text = h("span", { class: "text" }, h("strong", { dir: "auto" }, nameOf(entry)), " ", line(detailsOf(entry), "details"), " ", line(attributes, "attribute"));
    const option = h("a", { part: "option", href: hrefOf(entry, link), "data-item": entry.item, ...opening(() => clicked(entry)) }, cover(entry), text);
    // Later, since a link that has left the page leads nowhere.
    option.addEventListener("click", (event) => event.ctrlKey || event.metaKey || setTimeout(() => this.#leave()));
    return option;
  }

  #leave() {
    this.#on.left();
    this.close();
  }

  #activate(index) {
    const option = this.#list.children[index];
    this.#active = option ? index : -1;
    for (const each of this.#list.children) each.ariaSelected = String(each === option);
    if (!option) return this.#input.removeAttribute("aria-activedescendant");
    this.#input.setAttribute("aria-activedescendant", option.id);
    option.scrollIntoView({ block: "nearest" });
  }

  /** The box itself lies between the last option and the first. Results of an older text are passed over. */
  async #move(step) {
    if (this.#shownFor !== this.value && !(await this.#on.wanted())) return;
    const places = this.#list.children.length + 1;
    this.#activate(((this.#active + 1 + step + places) % places) - 1);
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) this.#move(step);
    else if (event.key === "Escape" && !this.#popup.hidden) this.#leave();
    else if (event.key !== "Enter") return;
    else if (this.#active >= 0) this.#list.children[this.#active].click();
    else if (this.value.trim() && !this.#on.submitted()) this.#move(1);
    event.preventDefault();
  }
}
