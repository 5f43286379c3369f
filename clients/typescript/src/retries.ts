// Decides whether, and when, a failed request is sent again.

import { ApiError, NetworkError } from "./errors.js";

// Node's codes. A browser does not say how far a request got.
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** The milliseconds to wait, or null to give up. The first `retry` is 0. */
export function waitBeforeRetry(error: unknown, retry: number, repeatable: boolean, longest: number): number | null {
  let hadNoEffect: boolean;
  let asked = 0;
  if (error instanceof ApiError) {
    if (![408, 429, 502, 503, 504].includes(error.status) || error.code === "no_model") return null;
    hadNoEffect = error.status === 429 || ["overloaded", "not_ready", "too_slow"].includes(error.code);
    asked = (error.retryAfter ?? 0) * 1000;
  } else if (error instanceof NetworkError) {
    const failure = error.cause as { cause?: { code?: string } } | undefined;
    hadNoEffect = NEVER_SENT.includes(failure?.cause?.code ?? "");
  } else {
    return null;
  }
  if (!(repeatable || hadNoEffect) || asked > longest) return null;
  // The random part keeps clients that failed together from coming back together.
  return Math.min(asked + 250 * 2 ** retry * (1 + Math.random()), longest);
}
