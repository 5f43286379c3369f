// Runs one <foretaste-recommendations>: fetches a placement's list, shows it as cards, and reports their clicks.

import tokens from "../tokens.css" with { type: "css" };
import { listOf, numberOf, textOf } from "./attributes.js";
import { card } from "./card.js";
import { h } from "./dom.js";
import { headingOf } from "./heading.js";
import covers from "./item.css" with { type: "css" };
import { ask, withdraw } from "./page-rows.js";
import { arrows, fit } from "./row.js";
import layout from "./shelf.css" with { type: "css" };
import { recall, remember } from "./storage.js";
import { report, reportClick, styleOf, tell, warn } from "./tag.js";
import colours from "./theme.css" with { type: "css" };
import { colourProbe } from "./theme.js";

const NO_ROOM = new CSSStyleSheet();
NO_ROOM.replaceSync(":host { display: none !important; }");

export class Shelf {
  #host;
  #frame = h("div", { class: "frame", part: "frame" });
  #turn = 0;
  #isEmpty = false;

  constructor(host) {
    this.#host = host;
    const ruler = h("div");
    // It has a width but no height, so fitting does not set it off again.
    new ResizeObserver(() => fit(this.#frame)).observe(ruler);
    host.shadowRoot.replaceChildren(h("div", { class: "sizer" }, colourProbe(host, this.#frame), ruler, this.#frame));
    this.keepRoom();
  }

  /** An attribute that is there but empty is still to be filled in by the page. */
  get #isWaiting() {
    return !textOf(this.#host, "placement") || ["token", "item", "items"].some((name) => textOf(this.#host, name) === "");
  }

  /** Where the tab notes that its visitor is held out. Sites' own scripts read it too. */
  get #holdoutKey() {
    return `foretaste holdout ${textOf(this.#host, "placement")}`;
  }

  /** A list that is on its way has its room already, so that nothing moves when it comes. A holdout's will not come. */
  keepRoom() {
    const hasNone = this.#isWaiting || this.#isEmpty || recall(this.#holdoutKey);
    this.#host.shadowRoot.adoptedStyleSheets = [tokens, colours, covers, layout, ...(hasNone ? [NO_ROOM] : [])];
  }

  /** Takes the cards away, and drops any list that is still to come. */
  clear() {
    this.#turn += 1;
    withdraw(this.#host);
    this.#frame.replaceChildren();
  }

  /** `findVisitor()` promises {server, token}. */
  async show(findVisitor) {
    const [host, turn] = [this.#host, ++this.#turn];
    if (this.#isWaiting) return this.clear();
    const row = { placement: textOf(host, "placement"), item: host.getAttribute("item") ?? undefined, items: listOf(host, "items"), n: numberOf(host, "n") };
    try {
      const found = findVisitor();
      const [visitor, list] = await Promise.all([found, ask(host, row, found)]);
      if (turn !== this.#turn) return;
      this.#draw(list, visitor);
      tell(host, "list", list);
    } catch (failure) {
      if (turn !== this.#turn) return;
      this.#draw(null);
      report(host, failure);
    }
  }

  #draw(list, visitor) {
    const host = this.#host;
    this.#isEmpty = !list?.items.length;
    if (list) remember(this.#holdoutKey, list.kind === "none");
    this.keepRoom();
    if (this.#isEmpty) return this.#frame.replaceChildren();
    const style = styleOf(host);
    const { say } = style;
    const heading = headingOf(host.getAttribute("heading"), list, say);
    const cards = list.items.map((entry) => card(entry, style, () => reportClick(host, visitor, list, entry)));
    const isGrid = textOf(host, "layout")?.toLowerCase() === "grid";
    const row = h("ol", { role: "list", class: isGrid ? "grid" : "row", part: "list", "aria-label": heading || say("shelf") }, ...cards);
    if (!row.querySelector("a, button")) {
      if (!isGrid) row.tabIndex = 0; // or a keyboard could not scroll it
      warn(host, "Its cards lead nowhere. Give the items a `url`, or the tag `link` or `buttons`.");
    }
    const top = h("div", { class: "top" }, heading && h("h2", { part: "heading" }, heading), !isGrid && arrows(row, say));
    this.#frame.replaceChildren(top, row);
    fit(this.#frame);
  }
}
