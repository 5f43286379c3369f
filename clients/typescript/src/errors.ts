// What a call may throw. The names are spelled out, because minifiers rename classes.

import type { Schemas } from "./shapes.js";

/** The base of all these errors. */
export class ForetasteError extends Error {
  name = "ForetasteError";
}

/** No whole reply came. The request may have had its effect. */
export class NetworkError extends ForetasteError {
  name = "NetworkError";
}

/** The reply took too long. */
export class RequestTimeoutError extends NetworkError {
  name = "RequestTimeoutError";
}

/** A reply that is no success. `code` is `unexpected_reply` if it is not Foretaste's, as from a proxy. */
export class ApiError extends ForetasteError {
  name = "ApiError";

  constructor(
    readonly status: number,
    readonly code: string,
    readonly detail: string,
    readonly errors: Schemas["FieldError"][],
    /** In seconds. */
    readonly retryAfter: number | null,
  ) {
    super(`${status} ${code}: ${detail}`);
  }
}

/** 400, 413 or 422. */
export class InvalidRequestError extends ApiError {
  name = "InvalidRequestError";
}

/** 401 or 403. */
export class NotAllowedError extends ApiError {
  name = "NotAllowedError";
}

/** 404. */
export class NotFoundError extends ApiError {
  name = "NotFoundError";
}

/** 409. */
export class ConflictError extends ApiError {
  name = "ConflictError";
}

/** 429. */
export class RateLimitedError extends ApiError {
  name = "RateLimitedError";
}

/** 502, 503 or 504. */
export class UnavailableError extends ApiError {
  name = "UnavailableError";
}

class JobError extends ForetasteError {
  constructor(readonly job: Schemas["JobReply"]) {
    super(`Job ${job.id}: ${job.status}${job.error ? `: ${job.error.detail}` : ""}`);
  }
}

/** The `job` failed or was cancelled. */
export class JobFailedError extends JobError {
  name = "JobFailedError";
}

/** The `job` had not ended in time. */
export class JobTimeoutError extends JobError {
  name = "JobTimeoutError";
}

const BY_STATUS: Record<number, typeof ApiError> = {
  400: InvalidRequestError,
  401: NotAllowedError,
  403: NotAllowedError,
  404: NotFoundError,
  409: ConflictError,
  413: InvalidRequestError,
  422: InvalidRequestError,
  429: RateLimitedError,
  502: UnavailableError,
  503: UnavailableError,
  504: UnavailableError,
};

export function errorOf(reply: Response, text: string): ApiError {
  const { code, detail, errors } = problemIn(text) ?? {
    code: "unexpected_reply",
    detail: text.slice(0, 200).trim() || reply.statusText,
  };
  const Kind = BY_STATUS[reply.status] ?? ApiError;
  return new Kind(reply.status, code, detail, errors ?? [], seconds(reply.headers.get("Retry-After")));
}

function problemIn(text: string): Schemas["Problem"] | undefined {
  try {
    const problem = JSON.parse(text);
    return typeof problem.code === "string" && typeof problem.detail === "string" ? problem : undefined;
  } catch {
    return undefined;
  }
}

/** The header holds either seconds or a date. */
function seconds(retryAfter: string | null): number | null {
  if (!retryAfter) return null;
  const wait = Number.isNaN(Number(retryAfter)) ? (Date.parse(retryAfter) - Date.now()) / 1000 : Number(retryAfter);
  return Number.isFinite(wait) ? Math.max(wait, 0) : null;
}
