// <foretaste-questionnaire>: joins a session to a view, and tells the host page what happens.

import { button, h } from "./dom.js";
import { Failure, Session } from "./session.js";
import { View } from "./view.js";
import { speaker } from "./wording.js";

const TAG = "foretaste-questionnaire";
const OWN_SERVER = new URL("../../../", import.meta.url).href;
const LIST_WHILE_ASKING = 7;
const LIST_WHEN_DONE = 10;
const SEARCH_RESULTS = 6;

// Constructed sheets are the one kind of style that needs nothing from a host's `style-src`.
const sheets = await Promise.all(
  ["../tokens.css", "layout.css", "controls.css", "item.css"].map(async (name) => {
    const reply = await fetch(new URL(name, import.meta.url));
    return new CSSStyleSheet().replace(await reply.text());
  }),
);

class Questionnaire extends HTMLElement {
  static observedAttributes = ["server", "questionnaire", "token", "max-questions", "categories", "wording"];

  #alert = h("div", { role: "alert" });
  #body = h("div");
  #status = h("p", { role: "status", class: "spoken" });
  #session = null;
  #view = null;
  #say;
  #isStale = true;

  constructor() {
    super();
    this.attachShadow({ mode: "open" }).adoptedStyleSheets = sheets;
    this.shadowRoot.append(h("div", { class: "frame", part: "frame" }, this.#alert, this.#body, this.#status));
  }

  get #isSyncing() {
    return this.#body.classList.contains("waiting");
  }

  set #isSyncing(value) {
    this.#body.classList.toggle("waiting", value);
  }

  connectedCallback() {
    // Attributes that are set one after another take effect together.
    queueMicrotask(() => this.isConnected && this.#isStale && this.#begin());
  }

  attributeChangedCallback(_name, before, after) {
    if (before === after) return;
    this.#isStale = true;
    this.connectedCallback();
  }

  #begin(takeFocus = false) {
    this.#isStale = this.#isSyncing = false;
    this.#session = this.#view = null;
    this.#say = speaker(this.#wording(), this.closest("[lang]")?.lang || undefined);
    this.#alert.replaceChildren();
    this.#body.replaceChildren(h("p", { class: "notice" }, this.#say("loading")));
    const [id, token] = [this.getAttribute("questionnaire"), this.getAttribute("token")];
    const isGiven = id !== null || token !== null;
    if (isGiven && !(id && token)) return; // the host has yet to fill them in
    const options = {
      max_questions: Number(this.getAttribute("max-questions")) || undefined,
      categories: this.getAttribute("categories")?.match(/[^|]+/g) ?? undefined,
    };
    this.#session = new Session(this.getAttribute("server") || OWN_SERVER, isGiven ? { id, token } : null, options);
    this.#sync(takeFocus);
  }

  #wording() {
    try {
      return JSON.parse(this.getAttribute("wording"));
    } catch (error) {
      this.#emit("error", { status: 0, code: "bad_wording", detail: `wording is not JSON: ${error.message}` });
      return null;
    }
  }

  /** Opens the questionnaire if need be, sends what is unsent, and brings the screen up to date. */
  async #sync(takeFocus = false) {
    const session = this.#session;
    const isCurrent = () => session === this.#session;
    this.#isSyncing = true;
    try {
      if (!session.state) {
        await session.open();
        if (!isCurrent()) return;
        this.#draw();
        this.#emit("start");
        if (session.state.done && session.state.answers.length && !session.hasUnsent) this.#emit("done");
      }
      while (session.hasUnsent) {
        const wasDone = session.state.done;
        const { item, rating = null, undo = false } = await session.sendNext();
        if (!isCurrent()) return;
        this.#view.show(session.state, true);
        this.#emit("answer", { item, rating, undo });
        if (session.state.done && !wasDone) this.#emit("done");
      }
    } catch (failure) {
      if (isCurrent()) await this.#fail(failure);
      return;
    } finally {
      if (isCurrent()) this.#isSyncing = false;
    }
    this.#alert.replaceChildren();
    if (takeFocus) this.#view?.focus();
    if (this.#view) await this.#showList(session);
  }

  /** The next question does not wait for the list, and a list that arrives too late is dropped. */
  async #showList(session) {
    const { state } = session;
    const isCurrent = () => state === this.#session?.state;
    try {
      const entries = await session.recommendations(state.done ? LIST_WHEN_DONE : LIST_WHILE_ASKING);
      if (isCurrent()) this.#view.list.show(entries, state);
    } catch (failure) {
      if (isCurrent()) await this.#fail(failure);
    }
  }

  #draw() {
    const session = this.#session;
    const { scale, answers, questions } = session.state;
    if (!scale || answers.length + questions.length === 0) {
      return this.#notice("empty", session.isOwn && this.#restartButton());
    }
    this.#view = new View(scale, this.#say, {
      change: (change) => {
        if (this.#isSyncing) return;
        session.add(change);
        this.#sync();
      },
      find: (text) => session.search(text, SEARCH_RESULTS),
      announce: (text) => (this.#status.textContent = text),
      restart: session.isOwn ? () => this.#restart() : null,
    });
    this.#body.replaceChildren(this.#view.element);
    this.#view.show(session.state);
  }

  async #fail(failure) {
    if (!(failure instanceof Failure)) throw failure;
    const [session, say] = [this.#session, this.#say];
    const { status, code, detail } = failure;
    if (!this.#view) this.#body.replaceChildren();
    if (failure.isDenial && !session.id && status < 404) {
      this.#notice("needsKey");
    } else if (failure.isDenial && session.id) {
      this.#warn(say("expired"), session.isOwn && this.#restartButton());
    } else if (failure.isBadInput && this.#view) {
      this.#warn(say("refused"));
      // The item may have gone, and then another question is waiting.
      await session.refresh().catch(() => {});
      if (session === this.#session) this.#view.show(session.state, true);
    } else {
      const cause = say({ 0: "offline", 429: "tooFast" }[status] ?? "failed");
      const retry = button({ class: "primary" }, () => this.#isSyncing || this.#sync(true), say("retry"));
      this.#warn(session.hasUnsent ? `${cause} ${say("kept")}` : cause, retry);
      if (this.shadowRoot.activeElement || session.hasUnsent) retry.focus();
    }
    this.#emit("error", { status, code, detail });
  }

  #warn(text, action) {
    this.#alert.replaceChildren(h("div", { class: "warning" }, h("p", {}, text), action));
  }

  #notice(key, action) {
    const parts = this.#say(`${key}Hint`).split("`");
    const hint = h("p", {}, ...parts.map((part, index) => (index % 2 ? h("code", {}, part) : part)));
    this.#alert.replaceChildren();
    this.#body.replaceChildren(h("div", { class: "notice" }, h("h2", {}, this.#say(key)), hint, action));
  }

  #restartButton() {
    return button({ class: "primary" }, () => this.#restart(), this.#say("restart"));
  }

  #restart() {
    this.#session.forget();
    this.#begin(true);
  }

  #emit(name, more) {
    const detail = { questionnaire: this.#session?.id ?? null, state: this.#session?.state ?? null, ...more };
    const options = { detail: structuredClone(detail), bubbles: true, composed: true };
    this.dispatchEvent(new CustomEvent(`foretaste-${name}`, options));
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, Questionnaire);
