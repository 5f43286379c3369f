"""The list of what is trending, from this server's windows on the log."""

from functools import partial
from threading import Lock
from typing import NamedTuple
from weakref import ref

import numpy as np

from app.core.errors import DatabaseUnavailable, NotReady
from app.core.values import from_microseconds, now
from app.events.recent import NEVER
from app.events.tally import Period
from app.events.window import Held, Window, Windows
from app.serving.index import CatalogIndex, Filters
from app.serving.lists import entry, warned
from app.serving.rules import RuleFields
from app.serving.snapshot import Snapshot
from app.trending.counting import Counted
from app.trending.schemas import TrendFields, TrendingReply, TrendingRequest
from models.data.profile import HOUR
from models.ranking.order import Order, Ranked
from models.ranking.rules import ruled_page

_SECOND = 1_000_000
_KEPT_COUNTS = 16


class _Count(NamedTuple):
    """One count, which serves every request with the same `hours` and `types`."""

    trends: Ranked
    since: int | None
    until: int | None
    row_count: int  # of the catalogue at that time
    is_complete: bool  # false if that lacked an item, which another server had only just added

    def fits(self, catalog: CatalogIndex) -> bool:
        return self.row_count == catalog.row_count or (
            self.is_complete and self.row_count < catalog.row_count
        )


class Trending:
    def __init__(self, windows: Windows, *, is_patient: bool = False) -> None:
        """A patient one waits for the database, however long that takes."""
        self._windows, self._is_patient = windows, is_patient
        self._counts: dict[object, _Count] = {}
        self._counted_for = CatalogIndex()
        self._counting = Lock()

    async def recent(self, snapshot: Snapshot, body: TrendFields, *, or_part: bool = False) -> Counted:
        """What the request is counted from.

        While the database is away, the newest events stand in for a count that this server has not made.
        With `or_part` they also do while that count is under way.
        """

        async def latest(window: Window[Held]) -> Held:
            return await window.latest(snapshot.history_revision, is_patient=self._is_patient)

        types, hours = frozenset(body.types or ()), body.hours
        recent = interest = await latest(self._windows.interest)
        if not types.isdisjoint(snapshot.event_meanings):
            recent = await latest(self._windows.of_types(types))
        newest = [int(times[0]) for each in (interest, recent) if len(times := each.of_people.times)]
        until = min(max(newest), now()) if newest else None
        first = None if hours is None or until is None else until - round(hours * HOUR)
        counted = Counted(recent, types, first, until, interest.bots)
        if until is None or recent.whole_after < (NEVER + 1 if first is None else first):
            return counted
        try:
            if hours is not None and first is not None:
                tally = self._windows.tally(types, hours, Period(first, until, max(newest)))
                return Counted.of_tally(await latest(tally), types)
            return counted._replace(source=await latest(self._windows.of_types(types))) if types else counted
        except (DatabaseUnavailable, NotReady) as error:
            if self._is_patient or (isinstance(error, NotReady) and not or_part):
                raise
            return counted._replace(is_partial=True)

    def answer(self, snapshot: Snapshot, counted: Counted, body: TrendingRequest) -> TrendingReply:
        filters = body.filters()
        found = self.page(snapshot, counted, body, filters, body.n, body.offset)
        return {**found, **counted.warned(warned(snapshot, filters, body, counted.types))}

    def page(
        self, snapshot: Snapshot, counted: Counted, ruled: RuleFields, filters: Filters, n: int, offset: int
    ) -> TrendingReply:
        catalog = snapshot.catalog
        trends, since, until, *_ = self._kept_count(catalog, counted)
        likeness = partial(snapshot.model.likeness, catalog)
        order = Order(catalog.eligible(filters), trends)
        rows, scores = ruled_page(order, ruled.rules(catalog), likeness, n, offset).as_counts()
        entries = zip(catalog.ids_at(rows), scores.tolist(), strict=True)
        return {
            "since": None if since is None else from_microseconds(since),
            "until": None if until is None else from_microseconds(until),
            "items": [entry(catalog.records[item], score, ruled.attributes) for item, score in entries],
        }

    def _kept_count(self, catalog: CatalogIndex, counted: Counted) -> _Count:
        source, types, first, until, bots, _ = counted
        length = None if first is None or until is None else until - first
        # A weak reference, so that a count keeps no old window in memory.
        key = (ref(source), types, length, until and until // _SECOND, bots)
        with self._counting:
            if not catalog.shares_rows_with(self._counted_for):
                self._counts, self._counted_for = {}, catalog
            count = self._counts.pop(key, None)
            if count is None or not count.fits(catalog):
                count = self._count(catalog, counted)
            self._counts[key] = count
            if len(self._counts) > _KEPT_COUNTS:
                del self._counts[next(iter(self._counts))]
        return count

    def _count(self, catalog: CatalogIndex, counted: Counted) -> _Count:
        items, scores, since = counted.trends(self._windows.types)
        by_id = dict(
            sorted(
                zip(map(self._windows.items.names.__getitem__, items.tolist()), scores.tolist(), strict=True)
            )
        )
        rows = catalog.positions(by_id)  # in the order of their ids, which breaks ties
        trends = (
            Ranked(rows, np.log(np.array(list(by_id.values()), np.float32), dtype=np.float64))
            .part(rows >= 0)
            .best()
        )
        return _Count(
            trends, since, counted.until, catalog.row_count, is_complete=len(trends.items) == len(items)
        )
