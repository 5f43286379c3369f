// <foretaste-recommendations>: when its list is asked for, and when its cards must go.

import { serverOf } from "./attributes.js";
import { ownServer, parsed } from "./loading.js";
import { lists } from "./page-rows.js";
import { Shelf } from "./shelf.js";
import { keepOnly, letGo } from "./visitor.js";

export const RECOMMENDATIONS = "foretaste-recommendations";

/** {server, token} as they are at the call. Without a list, there is no token. */
export async function visitorOf(list = document.createElement("span")) {
  const [server, token] = [serverOf(list, null), list.getAttribute("token")?.trim()];
  return { server: server ?? (await ownServer()), token };
}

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
    if (name === "token" && before) visitorOf(this).then(({ server }) => letGo({ server, token: before.trim() }), () => {});
    this.#shelf.keepRoom();
    this.#isStale = true;
    this.#refreshSoon();
  }

  /** Asks for the list again. */
  async refresh() {
    this.#isStale = false;
    await this.#shelf.show(async () => {
      const visitors = await Promise.all([this, ...lists].map(visitorOf));
      keepOnly(visitors);
      return visitors[0];
    });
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
