// The key of whoever is signed in, and requests that carry it.

import { h } from "../widget/dom.js";
import { Failure } from "../widget/failure.js";

const TIMEOUT_MS = 30_000;
const STORED_AS = "foretaste admin key";
const NO_REPLY = "The server did not answer. Check your connection, and that Foretaste is running.";

// Browsers may forbid storage. The console then works, but asks for the key after a reload.
let key = null;
try {
  key = sessionStorage.getItem(STORED_AS);
} catch {}

let serverAheadMs = 0;

/** The time by the server's clock, to a second or two. A browser's own may be far off. */
export const now = () => Date.now() + serverAheadMs;

export const hasKey = () => key !== null;

export function keepKey(value) {
  key = value;
  try {
    if (value) sessionStorage.setItem(STORED_AS, value);
    else sessionStorage.removeItem(STORED_AS);
  } catch {}
}

export function signOut() {
  keepKey(null);
  location.reload(); // so that nothing read with the key stays in memory
}

/** Paths are relative to the page, so that a proxy may serve Foretaste under a prefix. */
export async function request(method, path, { body, bearer, as = "json" }) {
  let reply, content;
  try {
    reply = await fetch(`v1/${path}`, {
      method,
      headers: {
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
        ...(body && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
      cache: "no-store",
      signal: as === "json" ? AbortSignal.timeout(TIMEOUT_MS) : null,
    });
    serverAheadMs = Date.parse(reply.headers.get("Date")) - Date.now() || 0;
    if (reply.ok) return reply.status === 204 ? null : await reply[as]();
    content = await reply.json().catch(() => null);
  } catch {
    throw new Failure(0, "network", NO_REPLY);
  }
  throw failureOf(reply.status, content);
}

export const get = (path) => signOutIfRefused(request("GET", path, { bearer: key }));
/** Gives null where there is no such thing. */
export const getOrNull = (path) => get(path).catch((failure) => (failure.status === 404 ? null : Promise.reject(failure)));
export const send = (method, path, body) => signOutIfRefused(request(method, path, { body, bearer: key }));

/** Saves a reply as a file. A plain link could not carry the key. */
export async function download(path, name) {
  const href = URL.createObjectURL(await signOutIfRefused(request("GET", path, { bearer: key, as: "blob" })));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** By XMLHttpRequest, since `fetch` does not tell how much has been sent. */
export function sendFile(path, file, onProgress, signal) {
  const sending = new Promise((resolve, reject) => {
    const http = new XMLHttpRequest();
    http.open("POST", `v1/${path}`);
    http.setRequestHeader("Authorization", `Bearer ${key}`);
    http.setRequestHeader("Content-Type", "application/octet-stream");
    http.responseType = "json";
    http.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    http.onload = () => (http.status === 202 ? resolve(http.response) : reject(failureOf(http.status, http.response)));
    http.onerror = () => reject(new Failure(0, "network", NO_REPLY));
    http.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => http.abort());
    http.send(file);
  });
  return signOutIfRefused(sending);
}

/** Whether the same request may well succeed a little later. */
export const isTransient = (failure) => [0, 502, 503, 504].includes(failure.status);

/** `problem` is the reply's JSON, which a proxy's error page lacks. */
function failureOf(status, problem) {
  const failure = new Failure(status, problem?.code, problem?.detail ?? `The server or its proxy answered with error ${status}.`);
  return Object.assign(failure, { errors: problem?.errors ?? [] });
}

async function signOutIfRefused(pending) {
  try {
    return await pending;
  } catch (failure) {
    if (failure.status === 401 && hasKey()) {
      keepKey(null);
      dispatchEvent(new Event("key-refused"));
    }
    throw failure;
  }
}
