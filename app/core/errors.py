"""The errors that users see: a problem document over HTTP, one line from a command."""

from collections.abc import Mapping, Sequence
from typing import Any


def reason_of(fault: Mapping[str, Any]) -> str:
    """The message of one of Pydantic's errors, without the prefix that it puts before our own."""
    return str(fault["msg"]).removeprefix("Value error, ")


def driver_message(error: BaseException) -> str:
    """The first line of what the database's driver said. The others may quote a row."""
    return str(getattr(error, "orig", error)).partition("\n")[0]


class ForetasteError(Exception):
    """A failure whose `detail` is fit to show. `code` is stable, so programs may test it."""

    status = 500
    code = "internal_error"

    def __init__(self, detail: str, *, flags: Sequence[str] = ()) -> None:
        """`flags` are the import options that `detail` advises, named like `skip_bad_rows`."""
        super().__init__(detail)
        self.flags = list(flags)
        self.detail = detail


class BadInput(ForetasteError):
    status = 422
    code = "invalid_input"


class BadField(BadInput):
    """Bad input that one field is to blame for, named like `ratings[2].rating`."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(f"{field}: {reason}")
        self.field = field
        self.reason = reason


class OffScale(BadField):
    code = "off_scale"


class BadJson(BadInput):
    status = 400
    code = "invalid_json"


class TooLarge(BadInput):
    status = 413
    code = "too_large"


class HeadersTooLarge(TooLarge):
    status = 431


class TooSlow(ForetasteError):
    status = 408
    code = "too_slow"


class BadSettings(ForetasteError):
    code = "invalid_settings"


class DatabaseRefused(ForetasteError):
    """A statement that would fail again, however often it was sent."""


class Unauthorized(ForetasteError):
    status = 401
    code = "unauthorized"


class Forbidden(ForetasteError):
    status = 403
    code = "forbidden"


class NotFound(ForetasteError):
    status = 404
    code = "not_found"


class Conflict(ForetasteError):
    status = 409
    code = "conflict"


class NoScale(Conflict):
    code = "no_scale"


class ScaleConflict(Conflict):
    code = "scale_conflict"


class AlreadyLinked(Conflict):
    code = "already_linked"


class RateLimited(ForetasteError):
    status = 429
    code = "rate_limited"

    def __init__(self, detail: str, retry_after: int) -> None:
        super().__init__(f"{detail} Try again in {retry_after} s.")
        self.retry_after = retry_after


class Unavailable(ForetasteError):
    status = 503
    code = "unavailable"


class DatabaseUnavailable(Unavailable):
    code = "database_unavailable"


class SchemaTooNew(DatabaseUnavailable):
    """To this process it is an outage: its work is left for one of the newer release."""

    code = "schema_too_new"


class Overloaded(Unavailable):
    code = "overloaded"


class NotReady(Unavailable):
    code = "not_ready"


class NoModel(Unavailable):
    code = "no_model"


class NoRatings(Conflict):
    code = "no_ratings"
