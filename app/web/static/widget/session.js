// One questionnaire on one server: its requests, and the changes that the server has yet to confirm.

const TIMEOUT_MS = 15_000;

/** `status` is 0 where no reply could be read. */
export class Failure extends Error {
  constructor(status, code, detail) {
    super(detail);
    Object.assign(this, { status, code, detail });
  }

  get isDenial() {
    return [401, 403, 404, 410].includes(this.status);
  }

  get isBadInput() {
    return [400, 409, 413, 422].includes(this.status);
  }
}

// Browsers may forbid storage. The questionnaire then works, but does not outlast a reload.
function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key));
  } catch {
    return null;
  }
}

function remember(key, value) {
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

  async open() {
    if (this.#access) {
      try {
        this.state = await this.#call("GET");
        this.#unsent = recall(this.#unsentKey) ?? [];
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
    remember(this.#ownKey, (this.#access = null));
  }

  /** A change is {item, rating}, or {item, undo: true}. It replaces any unsent one for its item. */
  add(change) {
    this.#keepUnsent([...this.#unsent.filter(({ item }) => item !== change.item), change]);
  }

  /** Sends the oldest change and gives it. Both kinds are safe to repeat, so a lost reply does no harm. */
  async sendNext() {
    const [change, ...rest] = this.#unsent;
    try {
      this.state = change.undo
        ? await this.#call("DELETE", `/answers/${encodeURIComponent(change.item)}`)
        : await this.#call("POST", "/answers", { answers: [change] });
    } catch (failure) {
      if (failure.isBadInput) this.#keepUnsent(rest); // it would be refused for ever
      throw failure;
    }
    this.#keepUnsent(rest);
    return change;
  }

  async refresh() {
    this.state = await this.#call("GET");
  }

  async recommendations(n) {
    return (await this.#call("GET", `/recommendations?n=${n}`)).recommendations;
  }

  async search(q, limit) {
    return (await this.#call("GET", `/items?${new URLSearchParams({ q, limit })}`)).items;
  }

  get #unsentKey() {
    return `foretaste unsent ${this.id}`;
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
    if (!reply.ok) throw new Failure(reply.status, content.code, content.detail);
    return content;
  }
}
