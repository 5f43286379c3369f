// One questionnaire on one server: its requests, and the changes that the server has yet to confirm.

const TIMEOUT_MS = 15_000;

/** `status` is 0 where no reply could be read. `field` is the first one that the server blames. */
export class Failure extends Error {
  constructor(status, code, detail, field) {
    super(detail);
    Object.assign(this, { status, code, detail, field });
  }

  get isDenial() {
    return [401, 403, 404, 410].includes(this.status);
  }

  get isBadInput() {
    return [400, 409, 413, 422].includes(this.status);
  }
}

// Browsers may forbid storage. The questionnaire then works, but does not outlast a reload.
export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

export function remember(key, value) {
  try {
    if (value) sessionStorage.setItem(key, JSON.stringify(value));
    else sessionStorage.removeItem(key);
  } catch {}
}

export class Session {
  state = null;
  #routes;
  #options;
  #access;
  #ownKey;
  #unsent = [];
  #lastSent = null;
  #hasOfferedInterests = false;

  /** Without `access` ({id, token}), it starts a questionnaire of its own with `options`. */
  constructor(server, access, options) {
    this.#routes = `${server.replace(/\/+$/, "")}/v1/questionnaires`;
    this.#options = options;
    this.#ownKey = access ? null : `foretaste ${this.#routes} ${JSON.stringify(options)}`;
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

  /** The visitor's latest change, whether or not the server has it. It is what undo() takes back. */
  get latest() {
    const { answers } = this.state;
    const sent = this.#lastSent;
    const stands = sent && answers.some(({ item, rating }) => item === sent.item && rating === sent.rating);
    return this.#unsent.at(-1) ?? (stands ? sent : (answers.at(-1) ?? this.#latestStep));
  }

  /** The last screen, or else the interests, as a change that can be undone. */
  get #latestStep() {
    const { steps, step, screens, picks, interests } = this.state;
    const isPast = (name) => steps.includes(name) && (!step || steps.indexOf(name) < steps.indexOf(step));
    const count = picks.filter(({ picked }) => picked).length;
    if (screens || (isPast("grid") && step)) return { step: "grid", number: Math.max(screens, 1), count };
    return isPast("interests") && (interests.length || this.#hasOfferedInterests) ? { step: "interests", names: interests } : undefined;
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
    remember(this.#ownKey, this.#access);
  }

  forget() {
    this.#keepUnsent([]);
    this.#keepLastSent(null);
    remember(this.#ownKey, (this.#access = null));
  }

  /** A null `rating` is "don't know it". */
  answer({ item, title }, rating) {
    const replaced = this.state.answers.find((each) => each.item === item)?.rating;
    this.#add({ item, title, rating, replaced });
  }

  /** `body` has `interests`, `picks` or `skip`. */
  answerStep(body) {
    const { step, screens, picks } = this.state;
    const count = [...picks, ...(body.picks ?? [])].filter(({ picked }) => picked).length;
    this.#hasOfferedInterests ||= step === "interests";
    this.#add({ step, body, number: screens + 1, count, names: body.interests });
  }

  /**
   * Brings back the rating that the latest answer replaced, or else removes the answer.
   * An unsent answer is undone on the server too, since only its reply may have been lost.
   */
  undo() {
    const { item, title, replaced = null, step, number } = this.latest;
    this.#add(step ? { step, number, undo: true } : { item, title, rating: replaced, undo: true });
  }

  /** Sends the oldest change and gives it. All kinds are safe to repeat, so a lost reply does no harm. */
  async sendNext() {
    const [change, ...rest] = this.#unsent;
    try {
      this.state = await this.#send(change);
    } catch (failure) {
      if (failure.isBadInput) this.#keepUnsent(rest); // it would be refused for ever
      throw failure;
    }
    this.#keepUnsent(rest);
    this.#keepLastSent(change.undo || change.step ? null : change);
    return change;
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
    if (step && undo) return this.#call("DELETE", step === "grid" ? `/screens/${number}` : "/interests");
    if (undo && rating === null) return this.#call("DELETE", `/answers/${encodeURIComponent(item)}`);
    return this.#call("POST", "/answers", body ?? { answers: [{ item, rating }] });
  }

  /** A change replaces any unsent one for its item or its step. */
  #add(change) {
    this.#keepUnsent([...this.#unsent.filter(({ item, step }) => item !== change.item || step !== change.step), change]);
  }

  #keepLastSent(change) {
    remember(this.#lastSentKey, (this.#lastSent = change));
  }

  #keepUnsent(changes) {
    this.#unsent = changes;
    remember(this.#unsentKey, this.hasUnsent && changes);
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
