"""Going through the users of whom anything is stored."""

import heapq
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain, groupby, islice

import sqlalchemy as sa

from app.core.database import Database
from app.events.lookups import ask_each
from app.events.merges import merged_among
from app.events.tables import events
from app.ratings.tables import dont_knows, ratings, user_picks
from app.training.loading import pages_of_ids
from app.traits.tables import user_traits

_TABLES = ratings, events, user_picks, dont_knows, user_traits
_IS_STORED = "SELECT 1 WHERE " + " OR ".join(
    f"EXISTS (SELECT 1 FROM {table.name} WHERE user_id = member.value)" for table in _TABLES
)
_IDS_PER_READ, _USERS_PER_BATCH = 2_000, 100


class UserBatches:
    """The named users, or else all stored ones, in batches. It counts them and reports the progress."""

    def __init__(
        self, database: Database, named: Sequence[str] | None, progress: Callable[[float], None]
    ) -> None:
        self._database, self._named, self._progress = database, named, progress
        self.total = sum(1 for _ in self._stored()) if named is None else len(named)
        self.done = self.unknown = 0  # the latter were named, but nothing is stored of them

    def __iter__(self) -> Iterator[list[str]]:
        waiting = self._stored() if self._named is None else iter(self._named)
        while some := list(islice(waiting, _USERS_PER_BATCH)):
            if self._named is not None:
                with self._database.read() as connection:
                    self.unknown += len(some) - len(stored_among(connection, some))
            self._progress(self.done / max(self.total, self.done + 1))
            self.done += len(some)
            yield some

    def _stored(self) -> Iterator[str]:
        pages = (pages_of_ids(self._database, table.c.user_id, _IDS_PER_READ) for table in _TABLES)
        merged = heapq.merge(*map(chain.from_iterable, pages))
        return (user for user, _ in groupby(merged))


def stored_among(connection: sa.Connection, users: Collection[str]) -> dict[str, str]:
    """Those of whom anything is stored, each with the id under which it is."""
    accounts = {user: user for user in users} | merged_among(connection, users)
    stored = ask_each(connection, set(accounts.values()), _IS_STORED)
    return {user: account for user, account in accounts.items() if account in stored}
