// Where /embed/v1.js came from, when its elements may start, and the files that it fetches later.

import { Failure } from "./failure.js";

const FOLDER = "../static/web/widget/"; // as seen from /embed/v1.js
const script = document.currentScript; // null in a module
// A classic script from another origin cannot import by a relative address.
const folder = script ? new URL(FOLDER, script.src).href : FOLDER;
let failures = 0;
let server = script && new URL("../", script.src).href;

export async function load(file) {
  try {
    // A browser may remember that an address failed.
    return await import(`${folder}${file}${failures ? `?attempt=${failures}` : ""}`);
  } catch (error) {
    failures += 1;
    throw notLoaded(error.message);
  }
}

export function notLoaded(cause) {
  return new Failure(0, "not_loaded", `The widget's files did not load. ${cause}`);
}

export async function ownServer() {
  return (server ??= (await load("address.js")).OWN_SERVER);
}

/**
 * An async script may run before the page's own have set attributes and added listeners, so it waits for them.
 * A deferred one has its place among them.
 */
export function isParsed() {
  const hasPassed = document.readyState === "complete" || performance.getEntriesByType("navigation")[0]?.domContentLoadedEventStart > 0;
  return hasPassed || (document.readyState !== "loading" && Boolean(script?.defer && !script.async));
}

export const parsed = new Promise((resolve) => {
  if (isParsed()) resolve();
  for (const name of ["DOMContentLoaded", "load"]) addEventListener(name, resolve, { once: true });
});

// Ahead, so that an event is on its way before the same click leaves the page.
ownServer().catch(() => {});
