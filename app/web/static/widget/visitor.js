// Requests with a visitor's token, and the events that must arrive even if the page is left.

import { serverOf } from "./attributes.js";
import { Failure, recall, remember } from "./session.js";

const TIMEOUT_MS = 15_000;
const MOST_UNSENT = 50;

let resending = null;

export const prepare = () => track;

/** {server, token}, from an element's attributes. */
export const visitorOf = (host) => ({ server: serverOf(host).replace(/\/+$/, ""), token: host.getAttribute("token")?.trim() });

export async function post({ server, token }, path, body, keepalive = false) {
  let reply, content;
  try {
    reply = await fetch(`${server}/v1/${path}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
      body: JSON.stringify(body),
      keepalive,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    content = await reply.json();
  } catch {
    if (!reply) throw new Failure(0, "network", `No reply from ${server}. Is ${location.origin} in FORETASTE_CORS_ORIGINS?`);
  }
  if (reply.ok && content) return content;
  throw new Failure(reply.status, content?.code, content?.detail ?? `The server answered with status ${reply.status}.`);
}

// The end of the token tells visitors apart, and opens nothing.
const keyOf = ({ server, token }) => `foretaste events ${server} ${token?.slice(-8)}`;

/** The event is kept until the server has judged it, and its id makes it safe to send again. */
export async function sendEvent(visitor, event) {
  const id = event.id ?? crypto.getRandomValues(new BigUint64Array(2)).join("-");
  const [key, sent] = [keyOf(visitor), { ...event, id }];
  const others = () => (recall(key) ?? []).filter((each) => each.id !== id);
  // If it has to be sent again, it keeps its time, and so its place before what it led to.
  remember(key, [...others(), { timestamp: new Date().toISOString(), ...sent }].slice(-MOST_UNSENT));
  try {
    await post(visitor, "events", { events: [sent] }, true);
    remember(key, others());
  } catch (failure) {
    if (failure.isDenial || failure.isBadInput) remember(key, others());
    throw failure;
  }
}

/** Sends what an earlier page could not confirm, so that this page's lists know of it. */
export function resend(visitor) {
  resending ??= Promise.allSettled((recall(keyOf(visitor)) ?? []).map((each) => sendEvent(visitor, each)));
  return resending.finally(() => (resending = null));
}

/** `options` may give the `token` and the `server`. By default they are those of the page's first list. */
function track(event, options = {}) {
  const first = document.querySelector("foretaste-recommendations[token]") ?? document.createElement("span");
  return sendEvent({ ...visitorOf(first), ...options }, event);
}
