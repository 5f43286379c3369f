// Runs one <foretaste-questionnaire>: joins a session to a view, and tells the host page what happens.

import { OWN_SERVER } from "./address.js";
import { accessOf, hasStrayPath, optionsOf, serverOf, textOf } from "./attributes.js";
import { button, emit, h } from "./dom.js";
import { Failure } from "./failure.js";
import { notice, warning, wasAnswered, whyEmpty, whyNotStarted } from "./notices.js";
import { Session } from "./session.js";
import { channel } from "./storage.js";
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
  #isSyncing = false;
  #isOutdated = false;
  #listed = null;
  #tellTabs;

  constructor(host) {
    this.#host = host;
    const frame = h("div", { class: "frame", part: "frame" }, this.#alert, this.#body, this.#status);
    host.shadowRoot.adoptedStyleSheets = sheets;
    host.shadowRoot.replaceChildren(h("div", { class: "sizer" }, colourProbe(host, frame), frame));
    this.#tellTabs = channel("questionnaire", (id) => {
      if (!this.#view || id !== this.#session.id) return;
      this.#isOutdated = true;
      this.#sync();
    });
    for (const name of ["submit", "pagehide"]) addEventListener(name, () => this.#session?.flush(), true);
  }

  /** While it is true, the screen is about to change, and takes no further answer. */
  get #isWaiting() {
    return this.#body.classList.contains("waiting");
  }

  set #isWaiting(value) {
    this.#body.classList.toggle("waiting", value);
  }

  /** Takes all that the visitor told off the screen, and drops any reply that is still to come. */
  clear() {
    this.#session?.flush();
    this.#session?.close();
    this.#session = this.#view = this.#listed = null;
    this.#isWaiting = this.#isSyncing = this.#isOutdated = false;
    for (const part of [this.#alert, this.#body, this.#status]) part.replaceChildren();
  }

  /** Opens the questionnaire that the element's attributes now describe. */
  begin(takeFocus = false) {
    const host = this.#host;
    this.clear();
    this.#say = speaker(this.#wording(), host.closest("[lang]")?.lang || undefined);
    this.#body.replaceChildren(h("p", { class: "notice" }, this.#say("loading")));
    const access = accessOf(host);
    if (access && !(access.id && access.token)) return; // the host has yet to fill them in
    this.#session = new Session(serverOf(host, OWN_SERVER), access, { ...optionsOf(host), traits: this.#traits() });
    this.#sync(takeFocus);
  }

  /** The `traits` attribute. Traits only improve a questionnaire, so bad ones do not stop it. */
  #traits() {
    const text = textOf(this.#host, "traits");
    if (!text) return undefined;
    try {
      if (text.startsWith("{")) return JSON.parse(text);
    } catch {}
    this.#tellOwner("bad_traits", "traits is not a JSON object, so it is left out.");
    return undefined;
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
    this.#isWaiting = !session.state || session.hasUnsentAnswer;
    if (this.#isSyncing) return; // the loop below gets to it
    this.#isSyncing = true;
    let refusal = null;
    try {
      if (!session.state) {
        await session.open();
        if (!isCurrent()) return;
        this.#opened();
      }
      while (isCurrent() && (session.hasUnsent || this.#isOutdated)) {
        this.#isWaiting = session.hasUnsentAnswer;
        await this.#exchange(session).catch((failure) => {
          if (!(isCurrent() && failure.isBadInput && this.#view)) throw failure;
          // The item may have gone, and then another question is waiting.
          [refusal, this.#isOutdated] = [failure, true];
        });
      }
    } catch (failure) {
      if (isCurrent()) this.#fail(failure);
      return;
    } finally {
      if (isCurrent()) this.#isWaiting = this.#isSyncing = false;
    }
    if (!isCurrent()) return;
    this.#alert.replaceChildren();
    if (takeFocus) this.#view?.focus();
    if (this.#view) this.#showList(session);
    if (refusal) this.#fail(refusal);
  }

  /** Sends what is next, or else reads what has changed elsewhere. */
  async #exchange(session) {
    const [wasDone, isSending] = [session.state.done, session.hasUnsent];
    this.#isOutdated = false;
    const change = await (isSending ? session.sendNext() : session.refresh());
    if (session !== this.#session) return;
    if (isSending) this.#tellTabs(session.id);
    this.#alert.replaceChildren(); // first, as it moves what the view scrolls to
    if (change) {
      const { item = null, rating = null, undo = false, step = "rating" } = change;
      this.#listed = null;
      this.#view?.showChange(session.state, session.latest, undo, step);
      this.#emit("answer", { item, rating, undo: undo && rating === null, step });
    } else {
      this.#view?.show(session.state, session.latest);
    }
    if (session === this.#session && session.state.done && !wasDone) this.#emit("done");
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
    if (state.done && wasAnswered(state) && !hasUnsent) this.#emit("done");
  }

  #draw() {
    const session = this.#session;
    const send = (queue) => {
      if (this.#isWaiting) return;
      queue();
      this.#sync();
    };
    this.#view = new View(session.state.scale, this.#say, {
      answer: (entry, rating) => send(() => session.answer(entry, rating)),
      answerScreen: () => send(() => session.answerScreen()),
      endStep: () => send(() => session.endStep()),
      ticks: () => session.ticks,
      tick: (entry, isTicked) => {
        session.tick(entry, isTicked);
        this.#sync();
      },
      categories: () => session.categories(MOST_CATEGORIES),
      undo: () => send(() => session.undo()),
      find: (text) => session.search(text, SEARCH_RESULTS),
      announce: (text) => session === this.#session && (this.#status.textContent = text),
      restart: session.isOwn ? () => this.#restart() : null,
    });
    this.#body.replaceChildren(this.#view.element);
    this.#view.show(session.state, session.latest);
  }

  /** The next question does not wait for the list, and a list that arrives too late is dropped. A tick leaves it be. */
  async #showList(session) {
    const { answers, picks, step, done } = session.state;
    const basis = JSON.stringify([answers, picks, step]);
    if (basis === this.#listed?.basis) return;
    const listed = (this.#listed = { basis });
    const isCurrent = () => session === this.#session && listed === this.#listed;
    try {
      const list = await session.recommendations(done ? LIST_WHEN_DONE : LIST_WHILE_ASKING);
      if (isCurrent()) this.#view.list.show(list, session.state);
    } catch (failure) {
      if (!isCurrent()) return;
      this.#listed = null;
      this.#fail(failure);
    }
  }

  #fail(failure) {
    if (!(failure instanceof Failure)) throw failure;
    const [session, say] = [this.#session, this.#say];
    const { status, code, detail } = failure;
    const isAstray = !session.state && failure.isDenial && hasStrayPath(this.#host, OWN_SERVER);
    const slip = isAstray ? "badServer" : !session.id && whyNotStarted(failure);
    if (this.#view) this.#view.showLatest(session.latest);
    else this.#body.replaceChildren();
    if (slip) {
      const value = this.#host.getAttribute("max-questions");
      this.#notice(slip, { detail, value, server: serverOf(this.#host, OWN_SERVER) });
    } else if (failure.isDenial && session.id) {
      this.#warn(say("expired"), session.isOwn && this.#restartButton(), session.hasUnsent);
    } else if (failure.isBadInput && this.#view) {
      this.#view.showChange(session.state, session.latest);
      this.#warn(say("refused"), null, true);
    } else {
      const cause = say({ 0: "offline", 429: "tooFast" }[status] ?? "failed");
      const kept = session.hasUnsent && say(session.latest?.undo ? "undoKept" : "kept");
      const retry = button({ class: "primary" }, () => this.#sync(true), say("retry"));
      this.#warn(kept ? `${cause} ${kept}` : cause, retry, session.hasUnsentAnswer);
      // A visitor who is ticking can go on doing so.
      if (session.hasUnsentAnswer || (this.#host.shadowRoot.activeElement && !session.hasUnsent)) retry.focus();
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

  /** Reports a mistake in the tag that need not stop the visitor. */
  #tellOwner(code, detail) {
    console.warn(`Foretaste: ${detail}`);
    this.#emit("error", { status: 0, code, detail });
  }

  #emit(name, more) {
    const detail = { questionnaire: this.#session?.id ?? null, state: this.#session?.state ?? null, ...more };
    emit(this.#host, name, structuredClone(detail));
  }
}
