// Makes a batch of events safe to send twice.

import type { Body } from "./shapes.js";

/** A copy in which the server can recognise every event, by its id or else by its timestamp. */
export function withEventIds(body: Body<"write_events">): Body<"write_events"> {
  const events = body.events.map((event) =>
    event.id == null && event.timestamp == null ? { ...event, id: randomId() } : event,
  );
  return { ...body, events };
}

// Pages without TLS lack `randomUUID`, and Node 18 has no global `crypto`.
function randomId(): string {
  const bytes = new Uint8Array(16);
  const random = globalThis.crypto?.getRandomValues(bytes) ?? bytes.map(() => Math.random() * 256);
  return Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
