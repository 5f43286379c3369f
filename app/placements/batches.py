"""Served lists on their way from a server's memory to the sums."""

import re
import secrets
import time
from collections.abc import Iterator
from typing import NamedTuple, Self, TypeAlias

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from app.placements.tables import list_batches
from models.data.profile import DAY, HOUR

# An id, a comparison, a variant, a user and the items, which are None once the user is erased.
Record: TypeAlias = tuple[str, int, str, str | None, list[str] | None]

LONGEST_WAIT = HOUR  # in a server's buffer; an older list is dropped

_LIST_ID = re.compile(r"[0-9a-f]{32}")


class Batch(NamedTuple):
    lists: list[Record]
    dropped: list[tuple[int, int, str, int]]  # a comparison, a day, a variant and how many

    def as_text(self) -> str:
        return to_json(tuple(self)).decode()

    @classmethod
    def of_text(cls, text: str) -> Self:
        return cls(*from_json(text))


def stored_batches(connection: sa.Connection) -> Iterator[tuple[int, Batch]]:
    """Those that wait for a worker, with their keys. Only one is in memory at a time."""
    for key in connection.scalars(sa.select(list_batches.c.id)).all():
        content = sa.select(list_batches.c.content).filter_by(id=key)
        yield key, Batch.of_text(connection.execute(content).scalar_one())


def new_list_id(at: int | None = None) -> str:
    """It begins with its time, so that lists go in at one end of a table and expire from the other."""
    return first_id_at(time.time_ns() // 1_000 if at is None else at) + secrets.token_hex(10)


def first_id_at(microseconds: int) -> str:
    return f"{microseconds // 1_000:012x}"


def time_of(list_id: str) -> int:
    """When a list was made. 0 for an id that is none of ours."""
    return int(list_id[:12], 16) * 1_000 if _LIST_ID.fullmatch(list_id) else 0


def day_of(list_id: str) -> int:
    return time_of(list_id) // DAY
