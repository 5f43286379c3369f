// <foretaste-recommendations>: when its list is asked for, and when its cards must go.

import { parsed } from "./loading.js";
import { lists } from "./page-rows.js";
import { Shelf } from "./shelf.js";
import { currentVisitor, dropToken } from "./tag.js";

export const RECOMMENDATIONS = "foretaste-recommendations";

export class Recommendations extends HTMLElement {
  static observedAttributes = ["server", "placement", "token", "item", "items", "n", "layout", "heading", "link", "buttons", "currency", "wording"];

  #shelf;
  #isStale = true;

  constructor() {
    super();
    this.attachShadow({ mode: "open" });
    this.#shelf = new Shelf(this);
  }

  connectedCallback() {
    lists.add(this);
    addEventListener("pageshow", this.#returned);
    this.#refreshSoon();
  }

  disconnectedCallback() {
    lists.delete(this);
    removeEventListener("pageshow", this.#returned);
  }

  attributeChangedCallback(name, before, after) {
    if (before === after) return;
    if (name === "token" || name === "server") this.#shelf.clear();
    if (name === "token" && before) dropToken(this, before);
    this.#shelf.keepRoom();
    this.#isStale = true;
    this.#refreshSoon();
  }

  /** Asks for the list again. */
  async refresh() {
    this.#isStale = false;
    await this.#shelf.show(() => currentVisitor(this));
  }

  /** Attributes that are set one after another take effect together. */
  #refreshSoon() {
    parsed.then(() => this.isConnected && this.#isStale && this.refresh());
  }

  /** Back shows a page as it was left, though its visitor may have signed out since. */
  #returned = ({ persisted }) => {
    if (!persisted) return;
    this.#shelf.clear();
    this.#isStale = true;
    setTimeout(() => this.#refreshSoon()); // the page may refresh it too
  };
}
