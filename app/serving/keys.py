"""An attribute's value as a kind and a 64-bit key. Numbers and times keep their order in it."""

import re
import struct
from contextlib import suppress
from datetime import UTC, datetime
from typing import Literal, TypeAlias

from app.catalog.attributes import Scalar, Value
from app.core.values import to_microseconds

Kind: TypeAlias = Literal["number", "time", "text", "boolean", "empty list"]
Key: TypeAlias = tuple[Kind, int]

LOWEST, HIGHEST = -(2**63), 2**63 - 1

_TIME = re.compile(r"\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:\d\d)?)?", re.ASCII)
_as_bytes, _as_integer = struct.Struct("d").pack, struct.Struct("q").unpack


def key_of(value: Scalar) -> Key:
    """Text is known by its hash, whose seed is secret and differs between processes."""
    if isinstance(value, bool):
        return "boolean", int(value)
    if not isinstance(value, str):
        (bits,) = _as_integer(_as_bytes(abs(value)))
        return "number", -bits if value < 0 else bits
    if _TIME.fullmatch(value):
        with suppress(ValueError):
            time = datetime.fromisoformat(value.upper())
            return "time", to_microseconds(time if time.tzinfo else time.replace(tzinfo=UTC))
    # Python gives text of one byte a character the hash of any wider text with the same bytes.
    return "text", hash(value.encode())


def keys_of(value: Value | None) -> list[Key]:
    if isinstance(value, list):
        return list(map(key_of, value)) or [("empty list", 0)]
    return [] if value is None else [key_of(value)]
