"""Users' lists outside a server: plain recommendations, or those of a placement."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import BadInput
from app.core.state import read_state
from app.core.values import from_microseconds, to_microseconds
from app.exports.writing import Page
from app.placements import service
from app.placements.assigning import variants_of
from app.placements.batches import new_list_id
from app.placements.definitions import read_placement
from app.placements.impressions import Visit, read_impressions
from app.placements.registry import Served
from app.placements.rows import Row
from app.placements.schemas import ListRequest, PlacedItem, Placement
from app.placements.tables import placements
from app.ratings.profiles import stored_profiles
from app.serving.live import Live
from app.serving.snapshot import Snapshot
from app.trending.service import Trending


class ListSpec(NamedTuple):
    """Which lists to make. It is settled first, so that every process makes the same."""

    placement: Placement
    version: int | None
    n: int | None
    at: int | None = None
    comparison: int = 0

    @property
    def has_due_dates(self) -> bool:
        return any(each.kind == "buy-again" for each in Served(self.placement).listings.values())

    @classmethod
    def of(cls, database: Database, name: str | None, n: int | None, at: int | None = None) -> Self:
        with database.read() as connection:
            placement = Placement() if name is None else read_placement(connection, name)
            version = read_state(connection).active_version
            comparison = connection.scalar(sa.select(placements.c.comparison).filter_by(name=name)) or 0
        kinds = {each.kind for each in Served(placement).listings.values()}
        if "similar-items" in kinds:
            raise BadInput(f"The placement {name!r} lists similar items, which need an item and not a user.")
        if "search" in kinds:
            raise BadInput(f"The placement {name!r} is a search, which needs a query and not a user.")
        return cls(placement, version, n, at, comparison)

    def source(self, database: Database) -> Callable[[Sequence[str]], Page]:
        return ListSource(database, self).rows_of


class ListSource:
    def __init__(self, database: Database, spec: ListSpec) -> None:
        self._database, live = database, Live(database)
        self._served = Served(spec.placement, spec.comparison)
        self._at, self._has_due_dates = spec.at, spec.has_due_dates
        snapshots: dict[int | None, Snapshot] = {
            None: loaded_snapshot(live if spec.version is None else live.pinned_to(spec.version))
        }
        snapshots.update((each, loaded_snapshot(live.pinned_to(each))) for each in self._served.versions)
        self._rows, trending = {}, Trending(live.windows, is_patient=True)
        for name, own in self._served.listings.items():
            snapshot, body = snapshots[own.model_version], ListRequest(n=spec.n)
            body.at = None if spec.at is None else from_microseconds(spec.at)
            self._rows[name] = asyncio.run(Row.of(snapshot, trending, name, own, body))

    def rows_of(self, users: Sequence[str]) -> list[tuple[Any, ...]]:
        """Each entry's user, position, item, title, score and rating, and perhaps `why` and `due_at`."""
        listings = self._served.listings
        with self._database.read() as connection:
            variants = variants_of(connection, self._served, users)
            wanted = [
                service.wanted(user, [listings[own]]) for user, own in zip(users, variants, strict=True)
            ]
            profiles = [each.profile for each in stored_profiles(connection, wanted)]
            visits = {
                user: Visit.of(read_impressions(connection, user, self._served.name), new_list_id(), None, 0)
                for user, own in zip(users, variants, strict=True)
                if listings[own].rotation
            }
        if self._at is not None:
            profiles = [replace(each, at=self._at) for each in profiles]
        rows: list[tuple[Any, ...]] = []
        for user, variant, profile in zip(users, variants, profiles, strict=True):
            filled = self._rows[variant].fill(profile, visits.get(user), explain=self._has_due_dates)
            for position, entry in enumerate(filled["items"], 1):
                cells = entry["item"], entry["title"], entry["score"], entry.get("rating")
                rows.append((user, position, *cells, *self._dues(entry)))
        return rows

    def _dues(self, entry: PlacedItem) -> tuple[Any, ...]:
        due = entry.get("due_at")
        return (entry.get("why"), due and to_microseconds(due)) if self._has_due_dates else ()


def loaded_snapshot(live: Live) -> Snapshot:
    live.refresh()
    if live.loaded.active_version is not None:
        live.loaded.require_version()
    live.refresh_live_data()
    return live.snapshot
