export { Foretaste, type WaitOptions } from "./client.js";
export {
  ApiError,
  ConflictError,
  ForetasteError,
  InvalidRequestError,
  JobFailedError,
  JobTimeoutError,
  NetworkError,
  NotAllowedError,
  NotFoundError,
  RateLimitedError,
  RequestTimeoutError,
  UnavailableError,
} from "./errors.js";
export { paginate } from "./paging.js";
export type { components, operations, paths } from "./schema.js";
export type { Body, Query, Reply, Schemas } from "./shapes.js";
export type { CallOptions, ClientOptions, Upload } from "./transport.js";
