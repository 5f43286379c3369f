"""A typed client of the Foretaste recommendation service."""

from . import types
from ._client import Foretaste
from ._errors import (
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
)
from ._paging import paginate

__all__ = [
    "ApiError",
    "ConflictError",
    "Foretaste",
    "ForetasteError",
    "InvalidRequestError",
    "JobFailedError",
    "JobTimeoutError",
    "NetworkError",
    "NotAllowedError",
    "NotFoundError",
    "RateLimitedError",
    "RequestTimeoutError",
    "UnavailableError",
    "paginate",
    "types",
]
