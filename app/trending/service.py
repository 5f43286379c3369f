"""The list of what is trending, from this server's windows of events."""

from collections.abc import Sequence
from functools import partial
from threading import Lock
from typing import NamedTuple
from weakref import ref

import numpy as np

from app.core.values import from_microseconds, now
from app.events.window import Windows
from app.serving.index import CatalogIndex, Filters
from app.serving.lists import entry, warned
from app.serving.rules import RuleFields
from app.serving.snapshot import Snapshot
from app.trending.schemas import TrendFields, TrendingReply, TrendingRequest
from models.data.recent import EventColumns, RecentEvents
from models.ranking.trending import TrendingList
from models.scorers.trending import count_fading, count_people

_SECOND = 1_000_000
_KEPT_COUNTS = 16


class _Count(NamedTuple):
    """One count of the windows, which serves every request with the same `hours` and `types`."""

    trends: TrendingList
    since: int | None
    until: int | None
    row_count: int  # of the catalogue at that time
    is_complete: bool  # false if that lacked an item, which another server had only just added

    def fits(self, catalog: CatalogIndex) -> bool:
        return self.row_count == catalog.row_count or (
            self.is_complete and self.row_count < catalog.row_count
        )


class Trending:
    def __init__(self, windows: Windows) -> None:
        self._reader, self._windows = windows.reader, windows.of
        self._counts: dict[object, _Count] = {}
        self._counted_for = CatalogIndex()
        self._counting = Lock()

    async def recent(self, snapshot: Snapshot, body: TrendFields) -> list[RecentEvents]:
        """The windows that the request needs. `interest` is always among them, as it helps to set `until`."""
        meanings = {"interest", *(snapshot.event_meanings.get(name, "interest") for name in body.types or ())}
        return [await self._windows[each].latest(snapshot.history_revision) for each in sorted(meanings)]

    def answer(
        self, snapshot: Snapshot, windows: Sequence[RecentEvents], body: TrendingRequest
    ) -> TrendingReply:
        filters = body.filters()
        found = self.page(snapshot, windows, body, body, filters, body.n, body.offset)
        return {**found, **warned(snapshot, filters, body)}

    def page(
        self,
        snapshot: Snapshot,
        windows: Sequence[RecentEvents],
        counted: TrendFields,
        ruled: RuleFields,
        filters: Filters,
        n: int,
        offset: int,
    ) -> TrendingReply:
        catalog, types = snapshot.catalog, frozenset(counted.types or ())
        trends, since, until, *_ = self._kept_count(catalog, windows, counted.hours, types)
        likeness = partial(snapshot.model.likeness, catalog)
        rows, scores = trends.page(catalog.eligible(filters), n, offset, ruled.rules(catalog), likeness)
        entries = zip(catalog.ids_at(rows), scores.tolist(), strict=True)
        return {
            "since": None if since is None else from_microseconds(since),
            "until": None if until is None else from_microseconds(until),
            "items": [entry(catalog.records[item], score, ruled.attributes) for item, score in entries],
        }

    def _kept_count(
        self,
        catalog: CatalogIndex,
        windows: Sequence[RecentEvents],
        hours: float | None,
        types: frozenset[str],
    ) -> _Count:
        newest = [int(times[0]) for each in windows if len(times := each.of_people.times)]
        until = min(max(newest), now()) if newest else None
        # Weak references, so that a count keeps no old window in memory.
        key = (*map(ref, windows), hours, types, until and until // _SECOND)
        with self._counting:
            if not catalog.shares_rows_with(self._counted_for):
                self._counts, self._counted_for = {}, catalog
            count = self._counts.pop(key, None)
            if count is None or not count.fits(catalog):
                count = self._count(catalog, windows, hours, types, until)
            self._counts[key] = count
            if len(self._counts) > _KEPT_COUNTS:
                del self._counts[next(iter(self._counts))]
        return count

    def _count(
        self,
        catalog: CatalogIndex,
        windows: Sequence[RecentEvents],
        hours: float | None,
        types: frozenset[str],
        until: int | None,
    ) -> _Count:
        if until is None:
            return _Count(TrendingList.of({}, catalog), None, None, catalog.row_count, is_complete=True)
        events = EventColumns.joined([each.of_people for each in windows])
        if types:
            events = events.part(np.isin(events.types, self._reader.types.find(types)))
        if hours is None:
            items, scores = count_fading(events.newest_first(), until)
        else:
            events = events.part(events.times >= until - round(hours * 3600 * _SECOND))
            items, scores = count_people(events)
        ids = map(self._reader.items.names.__getitem__, items.tolist())
        trends = TrendingList.of(dict(zip(ids, scores.tolist(), strict=True)), catalog)
        since = int(events.times.min()) if len(items) else None
        return _Count(trends, since, until, catalog.row_count, is_complete=trends.size == len(items))
