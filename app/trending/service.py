"""The list of what is trending, from this server's windows on the log."""

from functools import partial
from threading import Lock
from typing import NamedTuple
from weakref import ref

import numpy as np

from app.catalog.groups import GROUP_MARK, product_key
from app.core.errors import DatabaseUnavailable, NotReady
from app.core.values import SECOND, from_microseconds, now
from app.events.recent import NEVER
from app.events.tally import Period
from app.events.window import Held, Window, Windows
from app.serving.index import CatalogIndex, Filters
from app.serving.lists import ALONE, PageContext, entries, page_of, warned
from app.serving.rules import RuleFields
from app.serving.snapshot import Snapshot
from app.trending.counting import Counted, Trends
from app.trending.schemas import TrendFields, TrendingReply, TrendingRequest
from models.compute.arrays import Ints
from models.data.profile import HOUR
from models.ranking.order import Order, Ranked
from models.ranking.rules import ruled_page
from models.version.explaining import with_pins
from models.version.replies import Ranking

_KEPT_COUNTS = 16


class _Count(NamedTuple):
    """One count, which serves every request with the same `hours` and `types`."""

    trends: Ranked
    by_product: Ranked  # each member of a group has the group's score, and they are in their own order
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
        """With `is_patient`, as in an export, it waits for the database however long that takes."""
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
        if types & snapshot.known_types.names - snapshot.known_types.interests:
            recent = await latest(self._windows.of_types(types))
        returns = types & snapshot.known_types.returns
        held = interest.of_people, recent.events if returns else recent.of_people
        newest = [int(each.times[0]) for each in held if len(each.times)]
        until = min(max(newest), now()) if newest else None
        first = None if hours is None or until is None else until - round(hours * HOUR)
        counted = Counted(recent, types, first, until, interest.bots, returns=returns)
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
        self,
        snapshot: Snapshot,
        counted: Counted,
        rule_fields: RuleFields,
        filters: Filters,
        n: int,
        offset: int,
        around: PageContext = ALONE,
    ) -> TrendingReply:
        catalog = snapshot.catalog
        by_item, by_product, since, until, *_ = self._kept_count(catalog, counted)
        likeness = partial(snapshot.model.likeness, catalog)
        products = catalog.products if rule_fields.grouped else None
        page = page_of(snapshot, filters, n, offset, rule_fields, around)
        order = Order(page.eligible, by_item if products is None else by_product, products=products)
        rows, scores = ruled_page(order, rules := page.rules, likeness, n, offset).as_counts()
        why = with_pins(["trending"] * len(rows), rows, rules)
        ranking = Ranking(catalog.ids_at(rows), scores.tolist(), why)
        return {
            "since": None if since is None else from_microseconds(since),
            "until": None if until is None else from_microseconds(until),
            "items": entries(snapshot, ranking, rule_fields),
        }

    def size(self, catalog: CatalogIndex, counted: Counted) -> int:
        """How many items are trending."""
        return len(self._kept_count(catalog, counted).trends.items)

    def has_counted(self, catalog: CatalogIndex, counted: Counted) -> bool:
        """Whether a page of it would be quick."""
        before, count = self._counted_for, self._counts.get(_key(counted))
        is_kept = catalog.shares_rows_with(before) and catalog.products is before.products
        return is_kept and count is not None and count.fits(catalog) and not self._counting.locked()

    def _kept_count(self, catalog: CatalogIndex, counted: Counted) -> _Count:
        key = _key(counted)
        with self._counting:
            before = self._counted_for
            if not catalog.shares_rows_with(before) or catalog.products is not before.products:
                self._counts, self._counted_for = {}, catalog
            count = self._counts.pop(key, None)
            if count is None or not count.fits(catalog):
                count = self._count(catalog, counted)
            self._counts[key] = count
            if len(self._counts) > _KEPT_COUNTS:
                del self._counts[next(iter(self._counts))]
        return count

    def _count(self, catalog: CatalogIndex, counted: Counted) -> _Count:
        codes = self._windows.items

        def to_keys(items: Ints) -> Ints:
            ids = [codes.names[code] for code in items.tolist()]
            return codes.add([product_key(item, catalog.group_of(item)) for item in ids])

        def by_name(trends: Trends) -> dict[str, float]:
            return dict(
                zip(map(codes.names.__getitem__, trends[0].tolist()), trends[1].tolist(), strict=True)
            )

        trends = counted.trends(self._windows.types)
        scores = {name: score for name, score in by_name(trends).items() if not name.startswith(GROUP_MARK)}
        by_item = by_product = _ranked(catalog, scores)
        if (products := catalog.products) is not None:
            of_keys, firsts = by_name(counted.trends(self._windows.types, to_keys)), dict[str, str]()
            for item in sorted(scores):
                firsts.setdefault(product_key(item, catalog.group_of(item)), item)
            # A tally knows a new group only once it has been made again.
            leading = _ranked(catalog, {item: of_keys.get(key, scores[item]) for key, item in firsts.items()})
            places, members = products.members_of(leading.items, first=by_item.items)
            by_product = Ranked(members, leading.scores[places])
        is_complete = len(by_item.items) == len(scores)
        return _Count(by_item, by_product, trends[2], counted.until, catalog.row_count, is_complete)


def _key(counted: Counted) -> object:
    source, types, first, until, bots, *_ = counted
    length = None if first is None or until is None else until - first
    # A weak reference, so that a count keeps no old window in memory.
    return ref(source), types, length, until and until // SECOND, bots


def _ranked(catalog: CatalogIndex, scores: dict[str, float]) -> Ranked:
    """Ties go by id."""
    ids = sorted(scores)
    rows = catalog.positions(ids)
    logs = np.log(np.array([scores[each] for each in ids], np.float32), dtype=float)
    return Ranked(rows, logs).part(rows >= 0).best()
