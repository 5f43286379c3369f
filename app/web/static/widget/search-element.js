// <foretaste-search>: when a query is sent, and which reply is shown.

import { numberOf, textOf } from "./attributes.js";
import { Combobox } from "./combobox.js";
import { resolved } from "./dom.js";
import { parsed } from "./loading.js";
import { lists } from "./page-rows.js";
import { currentVisitor, dropToken, report, reportClick, styleOf, tell } from "./tag.js";
import { call, resend, visitOf } from "./visitor.js";

export const SEARCH = "foretaste-search";
const PAUSE_MS = 150;
const MOST_SHOWN = 100; // that a visitor's token may ask for

export class Search extends HTMLElement {
  static observedAttributes = ["server", "placement", "token", "n", "link", "buttons", "currency", "wording", "action"];
  #box;
  #timer;
  #turn = 0;
  #isStale = true;

  constructor() {
    super();
    this.attachShadow({ mode: "open" });
    this.#box = new Combobox(this, { typed: () => this.#askSoon(), wanted: () => this.#ask(), left: () => this.#drop(), submitted: () => this.#submit() });
  }

  /** What is typed in the box. Setting it opens no list. */
  get value() {
    return this.#box.value;
  }

  set value(text) {
    this.#reset(text);
  }

  connectedCallback() {
    lists.add(this);
    addEventListener("pageshow", this.#returned);
    this.#restyleSoon();
  }

  disconnectedCallback() {
    lists.delete(this);
    removeEventListener("pageshow", this.#returned);
    this.#drop();
  }

  attributeChangedCallback(name, before, after) {
    if (before === after) return;
    // What was typed while the first token was on its way is that visitor's own.
    if (name === "token" && before?.trim()) {
      dropToken(this, before);
      this.#reset("");
    }
    this.#isStale = true;
    this.#restyleSoon();
  }

  /** Attributes that are set one after another take effect together. */
  async #restyleSoon() {
    await parsed;
    if (!this.isConnected || !this.#isStale) return;
    this.#isStale = false;
    this.#box.restyle(styleOf(this));
    if (this.#box.hasFocus) this.#askSoon();
  }

  #reset(text) {
    this.#drop();
    this.#box.value = text;
  }

  /** No reply to an earlier query is shown from now on. */
  #drop() {
    clearTimeout(this.#timer);
    return ++this.#turn;
  }

  #askSoon() {
    this.#drop();
    if (this.value.trim()) this.#timer = setTimeout(() => this.#ask(), PAUSE_MS);
    else this.#box.close();
  }

  /** Promises whether its reply was shown. A space at the end is sent too, since it ends the last word. */
  async #ask(count) {
    const [turn, query] = [this.#drop(), this.value];
    const [placement, token, n] = [textOf(this, "placement"), textOf(this, "token"), numberOf(this, "n")];
    if (!placement || token === "" || !query.trim()) return false;
    try {
      const visitor = await currentVisitor(this);
      await resend(visitor);
      if (turn !== this.#turn) return false;
      const body = { query, n: count ?? n, visit: visitOf(visitor) };
      const list = await call(visitor, "POST", `placements/${encodeURIComponent(placement)}`, body);
      if (turn !== this.#turn) return false;
      if (list.kind === "none") this.#box.close();
      else this.#box.show(list, query.trim(), (entry) => reportClick(this, visitor, list, entry), this.#further(list));
      tell(this, "list", { ...list, query });
      return list.kind !== "none";
    } catch (failure) {
      if (turn !== this.#turn) return false;
      this.#box.fail();
      report(this, failure);
      return false;
    }
  }

  /** The last option: the site's own page of results, or else a longer list. */
  #further({ items: { length }, total }) {
    if (!(total > length)) return null;
    if (this.#action) return { key: "searchAll", href: this.#action };
    return length < MOST_SHOWN && { key: "searchMore", press: () => this.#ask(Math.min(2 * length, MOST_SHOWN)) };
  }

  get #action() {
    return resolved(this.getAttribute("action")?.replaceAll("{query}", encodeURIComponent(this.value.trim().toWellFormed())));
  }

  /** Whether it leaves the page. */
  #submit() {
    tell(this, "submit", { query: this.value.trim() });
    if (this.#action) location.assign(this.#action);
    return Boolean(this.#action);
  }

  /** Back shows a page as it was left, though its visitor may have signed out since. */
  #returned = ({ persisted }) => persisted && this.#reset("");
}
