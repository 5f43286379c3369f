// Makes the one call that its argument describes, and prints what came of it. Waits are noted, not waited.

import { Foretaste, ForetasteError } from "foretaste-client";

const { url, key, method, args, query, options } = JSON.parse(process.argv[2]);
const before = JSON.stringify(args);
const waits = [];
const realSetTimeout = setTimeout;
globalThis.setTimeout = (callback, ms, ...rest) => {
  if (!new Error().stack.split("\n")[2].includes("/sleep.js")) return realSetTimeout(callback, ms, ...rest);
  waits.push(ms / 1000);
  return realSetTimeout(callback, 0);
};
const ms = (seconds) => seconds && seconds * 1000;

let outcome;
try {
  const settings = { retries: options.retries, timeoutMs: ms(options.timeout), maxRetryWaitMs: ms(options.max_retry_wait) };
  const name = method.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
  outcome = { reply: (await new Foretaste(url, key, settings)[name](...args, ...(query ? [query] : []))) ?? null };
} catch (error) {
  outcome =
    error instanceof ForetasteError
      ? { ...error, error: error.name, retry_after: error.retryAfter }
      : { error: "misuse", detail: error.message };
}
console.log(JSON.stringify({ ...outcome, waits, arguments_unchanged: before === JSON.stringify(args) }));
