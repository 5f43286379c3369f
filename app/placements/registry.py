"""The placements that this process serves, and the model versions that they name. It polls the database."""

import random
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from itertools import accumulate
from threading import Event, Lock

import sqlalchemy as sa

from app.core.background import keep_doing
from app.core.database import REQUEST_SECONDS, Database, time_limit
from app.core.errors import NotReady, Unavailable
from app.placements.definitions import keeps_outcomes, no_such_placement, read_placement, versions_of
from app.placements.schemas import Listing, Placement
from app.placements.service import needs_profile
from app.placements.tables import placements
from app.serving.live import POLL_SECONDS, Live
from app.serving.snapshot import Snapshot


class Served:
    """One placement, ready to serve."""

    def __init__(self, placement: Placement, comparison: int = 0, updated_at: int = 0) -> None:
        self.placement, self.comparison, self.updated_at = placement, comparison, updated_at
        variants = sorted(placement.all_variants(), key=lambda each: each.name)  # so their order moves nobody
        self.listings: Mapping[str, Listing] = {each.name: placement.listing(each) for each in variants}
        self.versions = versions_of(placement)
        self.name, self._names = placement.name or "", list(self.listings)
        self._salt = " ".join([self.name, *self._names])  # so that new variants get new groups
        # Then a hash decides only a person's first list.
        self.follows_people = len(variants) > 1 and keeps_outcomes(placement)
        self.reads_users = self.follows_people or any(map(needs_profile, self.listings.values()))
        self._ends = list(accumulate(each.share for each in variants))

    def variant_of(self, user: str | None) -> str:
        """The variant that the user's hash gives, or a random one for no user.

        The hash must never change, or running experiments would be mixed.
        """
        if len(self._names) == 1:
            return self._names[0]
        if user is None:
            point = random.random()
        else:
            digest = blake2b(f"{self._salt}\n{user}".encode(), digest_size=6).digest()
            point = int.from_bytes(digest) / 2**48
        return self._names[bisect_right(self._ends, point * self._ends[-1])]


class Registry:
    def __init__(self, database: Database, live: Live) -> None:
        self._database, self._live = database, live
        self._served: dict[str, Served] | None = None
        self._others: dict[int, Live] = {}
        self._reading, self._loading, self._stopping = Lock(), Lock(), Event()

    def start(self) -> None:
        self.refresh()
        # Apart, so that a version that takes long to load holds up no change.
        for work in (self._read_definitions, self._load_versions):
            keep_doing("follow the placements", work, POLL_SECONDS, self._stopping)

    def stop(self) -> None:
        self._stopping.set()
        for each in list(self._others.values()):
            each.stop()

    def refresh(self) -> None:
        self._read_definitions()
        self._load_versions()

    def follow_write(self) -> None:
        for each in (self._live, *self._others.values()):
            each.follow_write()

    def get(self, name: str) -> Served:
        if self._served is None:
            raise NotReady("The server has not read its placements yet.")
        if name not in self._served:
            raise no_such_placement(name)
        return self._served[name]

    def is_public(self, name: str) -> bool:
        served = (self._served or {}).get(name)
        return served is not None and served.placement.public

    def snapshot_for(self, listing: Listing) -> Snapshot:
        """That of the version which the listing names, or the active one's until that is loaded."""
        version = listing.own_version
        other = self._others.get(version) if version else None
        return other.snapshot if other and other.loaded.version == version else self._live.snapshot

    def _read_definitions(self) -> None:
        row = placements.c
        # The poller of the state logs an outage.
        with (
            self._reading,
            suppress(Unavailable),
            time_limit(REQUEST_SECONDS),
            self._database.read() as connection,
        ):
            old, new = self._served or {}, {}
            for name, *stamp in connection.execute(sa.select(row.name, row.comparison, row.updated_at)).all():
                if name in old and [old[name].comparison, old[name].updated_at] == stamp:
                    new[name] = old[name]
                else:
                    new[name] = Served(read_placement(connection, name), *stamp)
            self._served = new

    def _load_versions(self) -> None:
        with self._loading:
            named = {version for each in (self._served or {}).values() for version in each.versions}
            named.discard(self._live.loaded.version or 0)
            for version in self._others.keys() - named:
                self._others.pop(version).stop()
            for version in named - self._others.keys():
                other = self._live.pinned_to(version)
                other.start()
                self._others = self._others | {version: other}
                if self._stopping.is_set():
                    other.stop()
