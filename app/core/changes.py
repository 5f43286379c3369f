"""The log of who changed which setting. A change and its entry are written in one transaction."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app.core.database import clock, metadata

Subject = Literal["placement", "synonyms", "event_type", "scale", "feed", "key", "version", "schedule"]
Via = Literal["api", "command", "worker"]

changes = sa.Table(
    "changes",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("at", sa.BigInteger, nullable=False),
    sa.Column("who", sa.Text, nullable=False),
    sa.Column("via", sa.Text, nullable=False),
    sa.Column("key_id", sa.Text),
    sa.Column("subject", sa.Text, nullable=False),
    sa.Column("name", sa.Text),
    sa.Column("before", sa.JSON(none_as_null=True)),
    sa.Column("after", sa.JSON(none_as_null=True)),
    sa.Index(None, "subject", "name"),
    sqlite_autoincrement=True,
)


class Author(NamedTuple):
    who: str  # the name of a key, or the account that ran a command
    via: Via
    key_id: str | None = None


SERVICE = Author("Foretaste", "worker")

# Set where a request, a command or a job begins, so that the code in between need not hand it on.
author: ContextVar[Author] = ContextVar("author", default=SERVICE)


@contextmanager
def acting_as(given: Author) -> Iterator[None]:
    before = author.set(given)
    try:
        yield
    finally:
        author.reset(before)


def log_change(
    connection: sa.Connection,
    subject: Subject,
    name: str | None,
    before: Mapping[str, Any] | None,
    after: Mapping[str, Any] | None,
) -> None:
    """The log is kept for good and erasure does not search it, so pass no secret and no user's id."""
    entry = {"subject": subject, "name": name, "before": before, "after": after}
    connection.execute(changes.insert().values(at=clock(connection), **author.get()._asdict(), **entry))
