// <foretaste-questionnaire>. It fetches the rest of its widget, and needs none of it to say that this failed.

import { emit, h } from "./dom.js";
import { load, notLoaded, parsed } from "./loading.js";
import { speaker } from "./wording.js";

export const QUESTIONNAIRE = "foretaste-questionnaire";

const PATIENCE_MS = 15_000;

export const questionnaires = new Set();

export class Questionnaire extends HTMLElement {
  static observedAttributes = ["server", "questionnaire", "token", "max-questions", "categories", "wording", "steps", "interests", "max-screens", "variety", "traits"];

  /** One that the site opened waits for the next token. An anonymous one starts anew. */
  static signOut() {
    for (const each of questionnaires) {
      if (each.hasAttribute("token")) each.setAttribute("token", "");
      each.#reopen();
    }
  }

  #controller = null;
  #isLoading = false;
  #isStale = true;

  constructor() {
    super();
    this.attachShadow({ mode: "open" });
  }

  connectedCallback() {
    questionnaires.add(this);
    addEventListener("pageshow", this.#returned);
    this.#updateSoon();
  }

  disconnectedCallback() {
    questionnaires.delete(this);
    removeEventListener("pageshow", this.#returned);
  }

  attributeChangedCallback(_name, before, after) {
    if (before !== after) this.#reopen();
  }

  /** Back shows a page as it was left, though its visitor may have signed out since. */
  #returned = ({ persisted }) => persisted && this.#reopen();

  #reopen() {
    this.#controller?.clear();
    this.#isStale = true;
    this.#updateSoon();
  }

  /** Attributes that are set one after another take effect together. */
  #updateSoon() {
    parsed.then(() => this.#update());
  }

  async #update(takeFocus = false) {
    if (!this.isConnected || this.#isLoading) return;
    if (!this.#controller) await this.#load(takeFocus);
    if (!this.#controller || !this.#isStale) return;
    this.#isStale = false;
    this.#controller.begin(takeFocus);
  }

  async #load(takeFocus) {
    this.#isLoading = true;
    this.shadowRoot.replaceChildren(this.#text("p", "loading"));
    const timer = setTimeout(() => this.#fail(notLoaded("The server did not answer in time."), takeFocus), PATIENCE_MS);
    try {
      const Controller = await (await load("controller.js")).prepare();
      this.#controller ??= new Controller(this);
    } catch (error) {
      if (!this.#controller) this.#fail(error.code === "not_loaded" ? error : notLoaded(error.message), takeFocus);
    } finally {
      clearTimeout(timer);
      this.#isLoading = false;
    }
  }

  #fail(failure, takeFocus) {
    this.#isLoading = false;
    const [message, retry] = [this.#text("p", "unloaded"), this.#text("button", "retry")];
    message.role = "alert";
    retry.style.cssText = "min-height: 44px; padding: 0 1.25em; font: inherit";
    retry.onclick = () => this.#update(true);
    this.shadowRoot.replaceChildren(message, retry);
    if (takeFocus) retry.focus();
    emit(this, "error", { questionnaire: null, state: null, status: failure.status, code: failure.code, detail: failure.detail });
  }

  #text(tag, key) {
    let wording;
    try {
      wording = JSON.parse(this.getAttribute("wording"));
    } catch {} // reported once the rest has loaded
    return h(tag, {}, speaker(wording)(key));
  }
}
