"""An attribute's value as a kind and a 64-bit key. Numbers and times keep their order in it."""

import struct
from collections.abc import Sequence
from typing import Literal, TypeAlias

from app.catalog.attributes import Scalar, Value
from app.catalog.times import read_time

Kind: TypeAlias = Literal["number", "time", "text", "boolean", "empty list"]
Key: TypeAlias = tuple[Kind, int]

VALUED_KINDS: tuple[Kind, ...] = ("text", "number", "time", "boolean")
LOWEST, HIGHEST = -(2**63), 2**63 - 1

_as_bytes, _as_integer = struct.Struct("d").pack, struct.Struct("q").unpack


def key_of(value: Scalar) -> Key:
    """A value's kind and key. A text's key is its hash, whose seed differs between processes."""
    if isinstance(value, bool):
        return "boolean", int(value)
    if not isinstance(value, str):
        (bits,) = _as_integer(_as_bytes(abs(value)))
        return "number", -bits if value < 0 else bits
    if (time := read_time(value)) is not None:
        return "time", time
    # Python gives text of one byte a character the hash of any wider text with the same bytes.
    return "text", hash(value.encode())


def value_with(key: Key, given: Value | None) -> Scalar | None:
    """The member of an item's value `given` that has this key. The index itself keeps no texts."""
    members: Sequence[Scalar | None] = given if isinstance(given, list) else [given]
    return next((each for each in members if each is not None and key_of(each) == key), None)


def keys_of(value: Value | None) -> list[Key]:
    if isinstance(value, list):
        return list(map(key_of, value)) or [("empty list", 0)]
    return [] if value is None else [key_of(value)]
