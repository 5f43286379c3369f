// Requests with a visitor's token, their visit, and the events that must arrive even if the page is left.

import { Failure } from "./failure.js";
import { forget, recall, remember } from "./storage.js";

const TIMEOUT_MS = 15_000;
const MOST_UNSENT = 50;
const MOST_REFUSALS = 3; // with 429, which may last all day
const IDLE_MS = 30 * 60_000; // that end a visit
const EVENTS = "foretaste events";
const VISIT = "foretaste visit";

const underWay = new Map(); // by the event's id

/** `visitor` is {server, token}. */
export async function call({ server, token }, method, path, body, keepalive = false) {
  let reply, content;
  try {
    reply = await fetch(`${server.replace(/\/+$/, "")}/v1/${path}`, {
      method,
      headers: { ...(body && { "Content-Type": "application/json" }), ...(token && { Authorization: `Bearer ${token}` }) },
      body: body && JSON.stringify(body),
      keepalive,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    content = reply.status === 204 ? {} : await reply.json();
  } catch {
    if (!reply) throw new Failure(0, "network", `No reply from ${server}. Is ${location.origin} in FORETASTE_CORS_ORIGINS?`);
  }
  if (reply.ok && content) return content;
  throw new Failure(reply.status, content?.code, content?.detail ?? `The server answered with status ${reply.status}.`);
}

// The end of the token tells visitors apart, and opens nothing.
const keyOf = ({ server, token }, kind = EVENTS) => `${kind} ${server.replace(/\/+$/, "")} ${token?.slice(-8)}`;
const newId = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

/** The name of the tab's visit, which this call prolongs. Rotation marks down only what other visits showed. */
export function visitOf(visitor) {
  if (!visitor.token) return undefined;
  const [last, time] = [recall(keyOf(visitor, VISIT)), Date.now()];
  const name = last && time - last.time < IDLE_MS ? last.name : newId();
  remember(keyOf(visitor, VISIT), { name, time });
  return name;
}

function changeUnsent(visitor, change) {
  const events = change(recall(keyOf(visitor)) ?? []);
  remember(keyOf(visitor), events.length && events);
}

/** The event is kept until the server has judged it, and its id makes it safe to send again. */
export function sendEvent(visitor, event) {
  const sent = { ...event, id: event.id ?? newId() };
  // If it has to be sent again, it keeps its time, and so its place before what it led to.
  const kept = { timestamp: new Date().toISOString(), ...sent };
  if (visitor.token) changeUnsent(visitor, (events) => [...events.filter((each) => identityOf(each) !== identityOf(sent)), kept].slice(-MOST_UNSENT));
  return deliver(visitor, [sent]);
}

// The lines of one order may share an id.
const identityOf = ({ id, item, type }) => JSON.stringify([String(id), String(item), type]);

async function deliver(visitor, events) {
  const names = events.map(identityOf);
  const isSent = (event) => names.includes(identityOf(event));
  const drop = () => changeUnsent(visitor, (kept) => kept.filter((each) => !isSent(each)));
  const request = call(visitor, "POST", "events", { events: events.map(({ refusals, ...event }) => event) }, true);
  for (const name of names) underWay.set(name, request);
  try {
    await request;
    drop();
  } catch (failure) {
    if (failure.status === 429) {
      const counted = (each) => (isSent(each) ? { ...each, refusals: (each.refusals ?? 0) + 1 } : each);
      changeUnsent(visitor, (kept) => kept.map(counted).filter(({ refusals = 0 }) => refusals < MOST_REFUSALS));
    } else if (failure.isDenial || failure.isBadInput) {
      // One bad event refuses the whole batch, and must not take the others with it.
      if (events.length > 1 && failure.status !== 401) await Promise.allSettled(events.map((each) => deliver(visitor, [each])));
      else drop();
    }
    throw failure;
  } finally {
    for (const name of names) underWay.delete(name);
  }
}

/** Sends what could not be confirmed, and waits for what is under way, so that the next list knows of it. */
export function resend(visitor) {
  const unsent = recall(keyOf(visitor)) ?? [];
  const requests = unsent.map((each) => underWay.get(identityOf(each)));
  const waiting = unsent.filter((_, index) => !requests[index]);
  return Promise.allSettled([...requests, waiting.length && deliver(visitor, waiting)]);
}

/** Drops the tab's events and visits of all but these visitors. */
export function keepOnly(visitors) {
  for (const kind of [EVENTS, VISIT]) {
    const keys = visitors.map((visitor) => keyOf(visitor, kind));
    forget((key) => key.startsWith(`${kind} `) && !keys.includes(key));
  }
}

/** Forgets a visitor. Their unconfirmed events get one last try, with their own token. */
export function letGo(visitor) {
  resend(visitor);
  for (const kind of [EVENTS, VISIT]) remember(keyOf(visitor, kind), null);
}

/** Ends a token. It does not wait for the token's last events, since the same click may leave the page. */
export async function endToken(visitor) {
  letGo(visitor);
  await call(visitor, "DELETE", "visitor-tokens", undefined, true).catch((failure) => {
    if (failure.status !== 401) throw failure; // it had ended before
  });
}
