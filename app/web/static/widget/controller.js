// Runs one <foretaste-questionnaire>: joins a session to a view, and tells the host page what happens.

import { accessOf, hasStrayPath, optionsOf, serverOf } from "./attributes.js";
import { button, h } from "./dom.js";
import { notice, warning, whyEmpty, whyNotStarted } from "./notices.js";
import { Failure, Session } from "./session.js";
import { loadSheets } from "./styles.js";
import { colourProbe } from "./theme.js";
import { View } from "./view.js";
import { speaker } from "./wording.js";

const LIST_WHILE_ASKING = 7;
const LIST_WHEN_DONE = 10;
const SEARCH_RESULTS = 6;
const MOST_CATEGORIES = 30;

let sheets;

/** Gives the class, once all that it needs has loaded. */
export async function prepare() {
  sheets = await loadSheets("../tokens.css", "theme.css", "layout.css", "controls.css", "item.css", "choices.css");
  return Controller;
}

class Controller {
  #host;
  #alert = h("div", { role: "alert" });
  #body = h("div");
  #status = h("p", { role: "status", class: "spoken" });
  #session = null;
  #view = null;
  #say;

  constructor(host) {
    this.#host = host;
    const frame = h("div", { class: "frame", part: "frame" }, this.#alert, this.#body, this.#status);
    host.shadowRoot.adoptedStyleSheets = sheets;
    host.shadowRoot.replaceChildren(h("div", { class: "sizer" }, colourProbe(host, frame), frame));
  }

  get #isSyncing() {
    return this.#body.classList.contains("waiting");
  }

  set #isSyncing(value) {
    this.#body.classList.toggle("waiting", value);
  }

  /** Opens the questionnaire that the element's attributes now describe. */
  begin(takeFocus = false) {
    const host = this.#host;
    this.#isSyncing = false;
    this.#session = this.#view = null;
    this.#say = speaker(this.#wording(), host.closest("[lang]")?.lang || undefined);
    this.#alert.replaceChildren();
    this.#body.replaceChildren(h("p", { class: "notice" }, this.#say("loading")));
    const access = accessOf(host);
    if (access && !(access.id && access.token)) return; // the host has yet to fill them in
    this.#session = new Session(serverOf(host), access, optionsOf(host));
    this.#sync(takeFocus);
  }

  #wording() {
    try {
      return JSON.parse(this.#host.getAttribute("wording"));
    } catch (error) {
      this.#tellOwner("bad_wording", `wording is not JSON: ${error.message}`);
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
        this.#opened();
      }
      while (session.hasUnsent) {
        const wasDone = session.state.done;
        const { item = null, rating = null, undo = false, step = "rating" } = await session.sendNext();
        if (!isCurrent()) return;
        this.#alert.replaceChildren(); // first, as it moves what the view scrolls to
        this.#view?.showChange(session.state, session.latest, undo, step);
        this.#emit("answer", { item, rating, undo: undo && rating === null, step });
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

  #opened() {
    const { state, isOwn, hasUnsent } = this.#session;
    const categories = state.unknown_categories?.map((name) => this.#say("quoted", { name })) ?? [];
    const emptiness = whyEmpty(state);
    if (emptiness) this.#notice(emptiness, { categories }, isOwn && this.#restartButton());
    else this.#draw();
    this.#emit("start");
    if (categories.length) {
      this.#tellOwner("unknown_categories", this.#say("unknownCategoriesHint", { categories }));
    }
    if (state.done && state.answers.length + state.screens && !hasUnsent) this.#emit("done");
  }

  #draw() {
    const session = this.#session;
    const send = (queue) => {
      if (this.#isSyncing) return;
      queue();
      this.#sync();
    };
    this.#view = new View(session.state.scale, this.#say, {
      answer: (entry, rating) => send(() => session.answer(entry, rating)),
      answerStep: (body) => send(() => session.answerStep(body)),
      categories: () => session.categories(MOST_CATEGORIES),
      undo: () => send(() => session.undo()),
      find: (text) => session.search(text, SEARCH_RESULTS),
      announce: (text) => (this.#status.textContent = text),
      restart: session.isOwn ? () => this.#restart() : null,
    });
    this.#body.replaceChildren(this.#view.element);
    this.#view.show(session.state, session.latest);
  }

  /** The next question does not wait for the list, and a list that arrives too late is dropped. */
  async #showList(session) {
    const { state } = session;
    const isCurrent = () => state === this.#session?.state;
    try {
      const list = await session.recommendations(state.done ? LIST_WHEN_DONE : LIST_WHILE_ASKING);
      if (isCurrent()) this.#view.list.show(list, state);
    } catch (failure) {
      if (isCurrent()) await this.#fail(failure);
    }
  }

  async #fail(failure) {
    if (!(failure instanceof Failure)) throw failure;
    const [session, say] = [this.#session, this.#say];
    const { status, code, detail } = failure;
    const isAstray = !session.state && failure.isDenial && hasStrayPath(this.#host);
    const slip = isAstray ? "badServer" : !session.id && whyNotStarted(failure);
    if (this.#view) this.#view.showLatest(session.latest);
    else this.#body.replaceChildren();
    if (slip) {
      const value = this.#host.getAttribute("max-questions");
      this.#notice(slip, { detail, value, server: serverOf(this.#host) });
    } else if (failure.isDenial && session.id) {
      this.#warn(say("expired"), session.isOwn && this.#restartButton(), session.hasUnsent);
    } else if (failure.isBadInput && this.#view) {
      // The item may have gone, and then another question is waiting.
      await session.refresh().catch(() => {});
      if (session !== this.#session) return;
      this.#view.showChange(session.state, session.latest);
      this.#warn(say("refused"), null, true);
    } else {
      const cause = say({ 0: "offline", 429: "tooFast" }[status] ?? "failed");
      const kept = session.hasUnsent && say(session.latest.undo ? "undoKept" : "kept");
      const retry = button({ class: "primary" }, () => this.#isSyncing || this.#sync(true), say("retry"));
      this.#warn(kept ? `${cause} ${kept}` : cause, retry, session.hasUnsent);
      if (this.#host.shadowRoot.activeElement || session.hasUnsent) retry.focus();
    }
    this.#emit("error", { status, code, detail });
  }

  /** The page scrolls only for a warning about what the visitor just did. */
  #warn(text, action, isAboutChange) {
    this.#alert.replaceChildren(warning(text, action));
    if (isAboutChange) this.#alert.scrollIntoView({ block: "nearest" });
  }

  #notice(key, values, action) {
    this.#alert.replaceChildren();
    this.#body.replaceChildren(notice(this.#say, key, values, action));
  }

  #restartButton() {
    return button({ class: "primary" }, () => this.#restart(), this.#say("restart"));
  }

  #restart() {
    this.#session.forget();
    this.begin(true);
  }

  /** For a slip that need not stop the visitor. */
  #tellOwner(code, detail) {
    console.warn(`Foretaste: ${detail}`);
    this.#emit("error", { status: 0, code, detail });
  }

  #emit(name, more) {
    const detail = { questionnaire: this.#session?.id ?? null, state: this.#session?.state ?? null, ...more };
    const options = { detail: structuredClone(detail), bubbles: true, composed: true };
    this.#host.dispatchEvent(new CustomEvent(`foretaste-${name}`, options));
  }
}
