"""Ending unused links from merged ids to their accounts, so that they do not outlast the kept events."""

import asyncio
from contextlib import suppress
from threading import Event

import sqlalchemy as sa

from app.core.database import REQUEST_SECONDS, Database, time_limit
from app.core.errors import Unavailable
from app.core.state import lock_state
from app.core.values import now
from app.events.locks import stop_appends
from app.events.merges import USE_PRECISION, merged_among, note_used
from app.events.removal import PAUSE_SECONDS
from app.events.tables import user_merges, visitor_tokens
from app.placements.erasure import forget_records, shorten_records
from models.data.profile import DAY

_BATCH = 200
_STORE_SECONDS = 10
_MOST_WAITING = 100_000


class ListedUsers:
    """Notes in the background whom lists were made for. That keeps their links, and no list waits for it."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._users: set[str] = set()

    def add(self, user: str) -> None:
        if len(self._users) < _MOST_WAITING:
            self._users.add(user)

    async def keep_storing(self) -> None:
        while True:
            await asyncio.sleep(_STORE_SECONDS)
            await self.store()

    async def store(self) -> None:
        users, self._users = self._users, set()
        if users:
            await asyncio.to_thread(self._note, users)

    def _note(self, users: set[str]) -> None:
        with suppress(Unavailable), time_limit(REQUEST_SECONDS):  # the next list is noted instead
            with self._database.read() as connection:
                merged = merged_among(connection, users)
            if merged:
                with self._database.write() as connection:
                    note_used(connection, merged)


def end_unused_links(database: Database, days: int, stop: Event) -> None:
    """End the links that were not used for `days`, unless a token of the merged id is still valid."""
    source, present = user_merges.c.user_id, now()
    unused = sa.select(source).where(
        user_merges.c.used_at < present - days * DAY - USE_PRECISION,
        ~sa.exists().where(visitor_tokens.c.user_id == source, visitor_tokens.c.expires_at > present),
    )
    query = first = unused.order_by(user_merges.c.used_at).add_columns(user_merges.c.used_at).limit(_BATCH)
    while True:
        with database.read() as connection:
            found = connection.execute(query).all()
        if not found:
            return
        names = [name for name, _ in found]
        # Erasing the account could no longer find what is kept under these ids.
        shorten_records(database, names)
        with database.write() as connection:
            lock_state(connection)
            stop_appends(connection)
            ended = connection.scalars(unused.where(source.in_(names))).all()
            forget_records(connection, ended)
            connection.execute(user_merges.delete().where(source.in_(ended)))
        query = first.where(user_merges.c.used_at >= found[-1].used_at)
        if stop.wait(PAUSE_SECONDS):
            return
