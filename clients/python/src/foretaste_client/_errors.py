"""What a call may raise."""

import math
import time
from datetime import timezone
from email.utils import parsedate_to_datetime

import httpx

from .types import FieldError, JobReply


class ForetasteError(Exception):
    """The base of all these errors."""


class NetworkError(ForetasteError):
    """No whole reply came. The request may have had its effect."""


class RequestTimeoutError(NetworkError):
    """The server was silent for too long."""


class ApiError(ForetasteError):
    """A reply that is no success. `code` is `unexpected_reply` if it is not Foretaste's, as from a proxy."""

    def __init__(
        self, status: int, code: str, detail: str, errors: list[FieldError], retry_after: float | None
    ) -> None:
        super().__init__(status, code, detail, errors, retry_after)  # all of them, so that it can be pickled
        self.status = status
        self.code = code
        self.detail = detail
        self.errors = errors
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.status} {self.code}: {self.detail}"


class InvalidRequestError(ApiError):
    """400, 413 or 422."""


class NotAllowedError(ApiError):
    """401 or 403."""


class NotFoundError(ApiError):
    """404."""


class ConflictError(ApiError):
    """409."""


class RateLimitedError(ApiError):
    """429."""


class UnavailableError(ApiError):
    """502, 503 or 504."""


class _JobError(ForetasteError):
    def __init__(self, job: JobReply) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        job = self.job
        return f"Job {job['id']}: {job['status']}" + (f": {job['error']['detail']}" if job["error"] else "")


class JobFailedError(_JobError):
    """The `job` failed or was cancelled."""


class JobTimeoutError(_JobError):
    """The `job` had not ended in time."""


_BY_STATUS: dict[int, type[ApiError]] = {
    **dict.fromkeys((400, 413, 422), InvalidRequestError),
    **dict.fromkeys((401, 403), NotAllowedError),
    404: NotFoundError,
    409: ConflictError,
    429: RateLimitedError,
    **dict.fromkeys((502, 503, 504), UnavailableError),
}


def error_of(reply: httpx.Response) -> ApiError:
    try:
        problem = reply.json()
    except ValueError:
        problem = None
    if not (
        isinstance(problem, dict) and all(isinstance(problem.get(key), str) for key in ("code", "detail"))
    ):
        problem = {"code": "unexpected_reply", "detail": reply.text[:200].strip() or reply.reason_phrase}
    wait = _seconds(reply.headers.get("Retry-After", ""))
    kind = _BY_STATUS.get(reply.status_code, ApiError)
    return kind(reply.status_code, problem["code"], problem["detail"], problem.get("errors") or [], wait)


def _seconds(retry_after: str) -> float | None:
    """The header holds either seconds or a date."""
    try:
        seconds = float(retry_after)
    except ValueError:
        try:
            date = parsedate_to_datetime(retry_after)
        except (ValueError, OverflowError):
            return None
        seconds = date.replace(tzinfo=date.tzinfo or timezone.utc).timestamp() - time.time()
    return max(seconds, 0) if math.isfinite(seconds) else None
