// One questionnaire on one server: its requests, and the changes that the server has yet to confirm.

import { Failure } from "./failure.js";
import { recall, remember } from "./storage.js";

const TIMEOUT_MS = 15_000;

const isTick = (change) => "tick" in change;
const subjectOf = ({ item, step, tick }) => JSON.stringify([item, step, tick?.item]);
const bodyOf = (ticks) => ({ ticks: ticks.map(({ step, tick, ticked }) => ({ step, name: tick.item, ticked })) });
const countPicked = ({ picks }, ticks = []) => new Set([...picks.filter(({ picked }) => picked), ...ticks].map(({ item }) => item)).size;

export class Session {
  state = null;
  #routes;
  #options;
  #access;
  #ownKey;
  #unsent = [];
  #lastSent = null;
  #underWay = [];
  #isClosed = false;

  /** Without `access` ({id, token}), it starts a questionnaire of its own with `options`. */
  constructor(server, access, options) {
    this.#routes = `${server.replace(/\/+$/, "")}/v1/questionnaires`;
    this.#options = options;
    // Traits such as a referrer change from page to page, which must not lose the answers.
    this.#ownKey = access ? null : `foretaste ${this.#routes} ${JSON.stringify({ ...options, traits: undefined })}`;
    this.#access = access ?? recall(this.#ownKey);
  }

  get isOwn() {
    return this.#ownKey !== null;
  }

  get id() {
    return this.#access?.id ?? null;
  }

  get hasUnsent() {
    return this.#unsent.length > 0;
  }

  /** Whether more than ticks is unsent, so that the screen is about to change. */
  get hasUnsentAnswer() {
    return !this.#unsent.every(isTick);
  }

  /** What is ticked in the pending step, whether or not the server has it. An interest's name is its `item`. */
  get ticks() {
    const { step, interests, ticks } = this.state;
    const stored = step === "interests" ? interests.map((item) => ({ item })) : ticks;
    const unsent = this.#unsent.filter((change) => isTick(change) && change.step === step);
    const standing = stored.filter(({ item }) => !unsent.some(({ tick }) => tick.item === item));
    return [...standing, ...unsent.filter(({ ticked }) => ticked).map(({ tick }) => tick)];
  }

  /** The visitor's latest answer, whether or not the server has it. It is what undo() takes back. */
  get latest() {
    const { answers, steps, step } = this.state;
    const sent = this.#lastSent;
    const stands = sent && answers.some(({ item, rating }) => item === sent.item && rating === sent.rating);
    const reached = step ? steps.slice(0, steps.indexOf(step) + 1) : steps;
    const stored = reached.map((each) => this.#latestIn(each)).findLast(Boolean) ?? answers.at(-1);
    return this.#unsent.findLast((change) => !isTick(change)) ?? (stands ? sent : stored);
  }

  #latestIn(step) {
    const { answers, interests, screens, skipped } = this.state;
    if (skipped.includes(step)) return { step, isSkip: true, number: screens + 1, names: interests };
    if (step === "rating") return answers.at(-1);
    return step === "grid" && screens ? { step, number: screens, count: countPicked(this.state) } : null;
  }

  async open() {
    if (this.#access) {
      try {
        this.state = await this.#call("GET");
        this.#unsent = recall(this.#unsentKey) ?? [];
        this.#lastSent = recall(this.#lastSentKey);
        return;
      } catch (failure) {
        if (!(this.isOwn && failure.isDenial)) throw failure;
        this.forget();
      }
    }
    const { token, ...state } = await this.#call("POST", "", this.#options);
    this.state = state;
    this.#access = { id: state.id, token };
    this.#remember(this.#ownKey, this.#access);
  }

  forget() {
    this.#keepUnsent([]);
    this.#keepLastSent(null);
    this.#remember(this.#ownKey, (this.#access = null));
  }

  /** A null `rating` is "don't know it". */
  answer({ item, title }, rating) {
    const replaced = this.state.answers.find((each) => each.item === item)?.rating;
    this.#add({ item, title, rating, replaced });
  }

  tick({ item, title, image_url }, ticked) {
    this.#add({ step: this.state.step, tick: { item, title, image_url }, ticked });
  }

  /** The server answers it with the ticks that it has, so that those of another tab count too. */
  answerScreen() {
    const number = this.state.screens + 1;
    this.#add({ step: "grid", body: { screen: number }, number, count: countPicked(this.state, this.ticks) });
  }

  /** Ends the pending step. What is ticked stays. */
  endStep() {
    const { step, screens } = this.state;
    this.#add({ step, body: { skip: step }, isSkip: true, number: screens + 1, names: this.ticks.map(({ item }) => item) });
  }

  /**
   * Brings back the rating that the latest answer replaced, or else removes the answer.
   * An unsent answer is undone on the server too, since only its reply may have been lost.
   */
  undo() {
    const { item, title, replaced = null, step, number } = this.latest;
    this.#add(step ? { step, number, undo: true } : { item, title, rating: replaced, undo: true });
  }

  /**
   * Sends the oldest answer and gives it, or else the ticks before it and gives null.
   * All kinds are safe to repeat, so a lost reply does no harm.
   */
  async sendNext() {
    const end = this.hasUnsentAnswer ? this.#unsent.findIndex((change) => !isTick(change)) : Infinity;
    const changes = this.#unsent.slice(0, end || 1);
    const [first] = changes;
    const drop = (some) => this.#keepUnsent(this.#unsent.filter((change) => !some.includes(change)));
    this.#underWay = changes;
    try {
      this.state = await (isTick(first) ? this.#call("POST", "/answers", bodyOf(changes)) : this.#send(first));
    } catch (failure) {
      const blamed = changes[/^ticks\[(\d+)/.exec(failure.field)?.[1]];
      if (failure.isBadInput) drop(blamed ? [blamed] : changes); // it would be refused for ever
      throw failure;
    } finally {
      this.#underWay = [];
    }
    drop(changes);
    if (isTick(first)) return null;
    this.#keepLastSent(first.undo || first.step ? null : first);
    return first;
  }

  /** For a page that is being left: ticks that wait for their turn would never get it. */
  flush() {
    const waiting = this.#unsent.filter((change) => isTick(change) && !this.#underWay.includes(change));
    this.#underWay = [...this.#underWay, ...waiting];
    if (waiting.length) this.#call("POST", "/answers", bodyOf(waiting)).catch(() => {});
  }

  /** From now on, a late reply stores nothing in the tab, which may be the next person's. */
  close() {
    this.#isClosed = true;
  }

  async refresh() {
    this.state = await this.#call("GET");
  }

  async recommendations(n) {
    return this.#call("GET", `/recommendations?n=${n}`);
  }

  async categories(n) {
    return (await this.#call("GET", `/categories?n=${n}`)).categories;
  }

  async search(q, limit) {
    return (await this.#call("GET", `/items?${new URLSearchParams({ q, limit, rated: true })}`)).items;
  }

  get #unsentKey() {
    return `foretaste unsent ${this.id}`;
  }

  get #lastSentKey() {
    return `foretaste sent ${this.id}`;
  }

  #send({ item, rating = null, undo, step, number, body }) {
    if (step === "grid" && undo) return this.#call("DELETE", `/screens/${number}?keep_ticks=true`);
    if (step && undo) return this.#call("POST", "/answers", { resume: step });
    if (undo && rating === null) return this.#call("DELETE", `/answers/${encodeURIComponent(item)}`);
    return this.#call("POST", "/answers", body ?? { answers: [{ item, rating }] });
  }

  /** A change replaces any unsent one for its item, its tick or its step. */
  #add(change) {
    this.#keepUnsent([...this.#unsent.filter((each) => subjectOf(each) !== subjectOf(change)), change]);
  }

  #remember(key, value) {
    if (!this.#isClosed) remember(key, value);
  }

  #keepLastSent(change) {
    this.#remember(this.#lastSentKey, (this.#lastSent = change));
  }

  #keepUnsent(changes) {
    this.#unsent = changes;
    this.#remember(this.#unsentKey, this.hasUnsent && changes);
  }

  async #call(method, path = "", body) {
    const address = this.#access ? `${this.#routes}/${encodeURIComponent(this.id)}${path}` : this.#routes;
    let reply, content;
    try {
      reply = await fetch(address, {
        method,
        headers: {
          ...(this.#access && { Authorization: `Bearer ${this.#access.token}` }),
          ...(body && { "Content-Type": "application/json" }),
        },
        body: body && JSON.stringify(body),
        credentials: "omit",
        keepalive: method !== "GET", // the same tap may leave the page
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      content = await reply.json();
    } catch {
      const detail = "No usable reply. Is the server up, and this page's origin in FORETASTE_CORS_ORIGINS?";
      throw new Failure(0, "network", detail);
    }
    if (!reply.ok) throw new Failure(reply.status, content.code, content.detail, content.errors?.[0]?.field);
    return content;
  }
}
