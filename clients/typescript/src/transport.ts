// Sends requests.

import { errorOf, NetworkError, RequestTimeoutError } from "./errors.js";
import { waitBeforeRetry } from "./retries.js";
import { sleep } from "./sleep.js";

export interface ClientOptions {
  /** For each try, with its whole reply. By default 30 seconds, and at least an hour for an upload. */
  timeoutMs?: number;
  /** 3 by default. */
  retries?: number;
  /** The longest wait before a retry; 30 seconds by default. */
  maxRetryWaitMs?: number;
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
}

export interface CallOptions {
  timeoutMs?: number;
  /** Ends the call and its retries, with the signal's reason. */
  signal?: AbortSignal;
}

export type Upload = Blob | Uint8Array | ArrayBuffer;

interface Call {
  method: string;
  path: string;
  repeatable: boolean;
  query?: object;
  header?: object;
  body?: unknown;
  file?: Upload;
  text?: boolean;
}

const UPLOAD_MS = 3_600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1; // a longer one would fire at once

/** An id as one part of a path. */
export function segment(value: string | number): string {
  // With these the URL would name something else.
  if (value == null || ["", ".", ".."].includes(String(value))) {
    throw new TypeError(`${JSON.stringify(value)} cannot be an id.`);
  }
  return encodeURIComponent(value);
}

export class Transport {
  readonly #baseUrl: string;
  readonly #key: string;
  readonly #options: ClientOptions;

  /** `key` is a key or a token. */
  constructor(baseUrl: string, key?: string, options: ClientOptions = {}) {
    if (!/^https?:\/\/[^/]/i.test(baseUrl)) {
      throw new TypeError("The base URL must start with http:// or https:// and name a host.");
    }
    this.#baseUrl = baseUrl.replace(/\/+$/, "");
    this.#key = key?.trim() ?? "";
    // The error of `fetch` would show the key.
    if (/[^ -~]/.test(this.#key)) throw new TypeError("The key holds a character that a header cannot.");
    this.#options = options;
  }

  protected async send<Reply>(call: Call, options: CallOptions = {}): Promise<Reply> {
    const { timeoutMs = 30_000, retries = 3, maxRetryWaitMs = 30_000 } = this.#options;
    const limit = options.timeoutMs ?? Math.max(timeoutMs, call.file ? UPLOAD_MS : 0);
    const query = new URLSearchParams(pairs(call.query)).toString();
    const url = this.#baseUrl + call.path + (query && `?${query}`);
    const headers = Object.fromEntries(pairs(call.header));
    if (this.#key) headers.Authorization = `Bearer ${this.#key}`;
    const body = (call.file as BodyInit | undefined) ?? (call.body == null ? null : JSON.stringify(call.body, finite));
    if (body) headers["Content-Type"] = call.file ? "application/octet-stream" : "application/json";
    const init: RequestInit = { method: call.method, headers, body, redirect: "manual" };
    // Without both, Node keeps all that it has sent, in case it must send it again.
    if (call.file) Object.assign(init, { redirect: "error", window: null });

    for (let retry = 0; ; retry++) {
      try {
        const [reply, text] = await this.#exchange(url, init, limit, options.signal);
        return read(reply, text, call.text) as Reply;
      } catch (error) {
        const wait = waitBeforeRetry(error, retry, call.repeatable, maxRetryWaitMs);
        if (wait === null || retry >= retries) throw error;
        await sleep(wait, options.signal);
      }
    }
  }

  async #exchange(url: string, init: RequestInit, limit: number, signal?: AbortSignal): Promise<[Response, string]> {
    signal?.throwIfAborted();
    const controller = new AbortController();
    const abort = () => controller.abort();
    const timer = setTimeout(abort, Math.min(limit, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", abort);
    try {
      const reply = await (this.#options.fetch ?? fetch)(url, { ...init, signal: controller.signal });
      return [reply, await reply.text()];
    } catch (cause) {
      signal?.throwIfAborted();
      const route = `${init.method} ${new URL(url).pathname}`;
      if (controller.signal.aborted) throw new RequestTimeoutError(`${route}: no reply in ${limit} ms`);
      throw new NetworkError(`${route}: ${cause}`, { cause });
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
    }
  }
}

function read(reply: Response, text: string, asText = false): unknown {
  if (!reply.ok) throw errorOf(reply, text);
  if (reply.status === 204) return undefined;
  try {
    return asText ? text : JSON.parse(text);
  } catch {
    throw errorOf(reply, text);
  }
}

/** JSON would turn NaN into null, and a null rating deletes the stored one. */
function finite(name: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`${name} cannot be ${value}.`);
  return value;
}

function pairs(values: object = {}): [string, string][] {
  return Object.entries(values).flatMap(([name, value]) =>
    [value].flat().flatMap((each): [string, string][] => (each == null ? [] : [[name, String(each)]])),
  );
}
