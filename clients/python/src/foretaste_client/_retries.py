"""Decides whether, and when, a failed request is sent again."""

import random

import httpx

from ._errors import ApiError, NetworkError

_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


def wait_before_retry(
    error: ApiError | NetworkError, retry: int, repeatable: bool, longest: float
) -> float | None:
    """The seconds to wait, or None to give up. The first `retry` is 0."""
    if isinstance(error, ApiError):
        may_pass = error.status in (408, 429, 502, 503, 504) and error.code != "no_model"
        had_no_effect = error.status == 429 or error.code in ("overloaded", "not_ready", "too_slow")
        asked = error.retry_after or 0
    else:
        may_pass, had_no_effect, asked = True, isinstance(error.__cause__, _NEVER_SENT), 0
    if not may_pass or not (repeatable or had_no_effect) or asked > longest:
        return None
    # The random part keeps clients that failed together from coming back together.
    return min(asked + 0.5 * 2.0 ** min(retry, 10) * random.uniform(0.5, 1), longest)
