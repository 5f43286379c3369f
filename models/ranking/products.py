"""From the rows that were scored to those that are shown: the members of groups, and series in order."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask, find_sorted
from models.data.catalog import Catalog
from models.data.products import Products
from models.data.profile import Events, Profile
from models.data.scale import Scale
from models.data.series import NO_VOLUME, Series
from models.ranking.candidates import without
from models.ranking.order import Order, Ranked, Tail, joined

_MOST_CONTINUED = 50  # series
_TIE = 1e-12


def source_ids(catalog: Catalog, ids: Collection[str]) -> dict[str, str]:
    """For those of the items that are scored as another, that one's id."""
    if (products := catalog.products) is None:
        return {}
    rows = catalog.rows_of(ids)
    rows = rows[products.sources[rows] != rows]
    return dict(zip(catalog.ids_at(rows), catalog.ids_at(products.sources[rows]), strict=True))


def sources_at(catalog: Catalog, rows: Ints) -> Ints:
    return rows if catalog.products is None else catalog.products.sources[rows]


def left_after(catalog: Catalog, eligible: Mask, had: Collection[str]) -> tuple[Mask, Ints]:
    """The eligible rows but for the products that the person had, and the sources of those."""
    rows = catalog.positions(had) if had else NO_ROWS
    if (products := catalog.products) is None:
        return without(eligible, rows), rows
    rows = products.with_siblings(rows)
    return without(eligible, rows), np.unique(products.sources[rows])


def with_members(order: Order, catalog: Catalog, left: Mask, own: Ints, *, grouped: bool) -> Order:
    """Each source gives way to its members. Of those, the person's `own` come first."""
    if (products := catalog.products) is None:
        return order
    places, rows = products.by_source.at(order.head.items, own)
    head, tail = Ranked(rows, order.head.scores[places]).part(left[rows]), order.tail
    count = len(tail.orders[0])

    def of_tail(rows: Ints) -> Floats:
        if products.sources[rows[0]] >= count:
            return tail.scores(rows)
        sources, inverse = np.unique(products.sources[rows], return_inverse=True)
        scores: Floats = tail.scores(sources)[inverse] - _TIE * products.ranks[rows]
        return scores

    whole = Tail((products.best_first, tail.orders[1]), of_tail, tail.ceiling)
    return Order(left, head, whole, products=products if grouped else None)


def order_of(ranked: Ranked, eligible: Mask, products: Products | None, first: Ints) -> Order:
    """Only these rows, each of another product. Any member may stand for one, those of `first` first."""
    if products is not None:
        places, rows = products.members_of(ranked.items, first)
        ranked = Ranked(rows, ranked.scores[places])
    left = np.zeros_like(eligible)
    left[ranked.items] = eligible[ranked.items]
    return Order(left, ranked, products=products)


def size_of(rows: Mask, products: Products | None) -> int:
    """How many entries a list of these rows has."""
    return int(np.count_nonzero(rows if products is None else products.labels_of(rows)))


def to_ask(catalog: Catalog, left: Mask) -> Mask:
    """One source for each product."""
    if (products := catalog.products) is None:
        return left
    found = products.sources_of(left)
    rivals = products.rivals[found[products.rivals]]
    found[np.delete(rivals, products.distinct(rivals))] = False
    return found


def as_asked(catalog: Catalog, asked: Ranked, left: Mask, own: Ints) -> Ranked:
    """With a member in place of each source of `to_ask`."""
    if (products := catalog.products) is None:
        return asked
    places, rows = products.by_source.at(asked.items, own)
    places, rows = places[left[rows]], rows[left[rows]]
    firsts = np.unique(places, return_index=True)[1]
    return Ranked(rows[firsts], asked.scores[places[firsts]]).part(products.distinct(rows[firsts]))


class Reading(NamedTuple):
    """How far a person has come in the series."""

    series: Series
    offered: Mask
    after: dict[int, str]  # the volumes that follow one which they liked, the latest first, and that one

    @classmethod
    def of(cls, series: Series, catalog: Catalog, profile: Profile, scale: Scale | None) -> "Reading":
        bought, rated = Events.of(profile.bought), profile.rated
        times = {item: profile.times.get(item, 0) for item in sorted([*rated, *profile.picked])}
        times.update(zip(bought.items, bought.times, strict=True))
        had = sorted(times, key=times.__getitem__, reverse=True)
        offered, following = series.offered(catalog.positions(had))
        lasts = [(item, own) for item, own in zip(had, following.tolist(), strict=True) if own != NO_VOLUME]
        least = scale.least_liked if scale else -np.inf
        # A rating of any edition outweighs the purchase of another.
        liked = {own for item, own in lasts if rated.get(item, -np.inf) >= least and item in rated}
        unliked = {own for item, own in lasts if item in rated or item in profile.disliked} - liked
        after: dict[int, str] = {}
        for item, own in lasts:
            if own not in unliked:
                after.setdefault(own, item)
        return cls(series, offered, after)

    def continued(self, order: Order, products: Products | None) -> Order:
        """The next volumes take every other place from the top, unless their own scores give them more."""
        if not self.after:
            return order
        volumes = np.array(list(self.after))
        rows = np.flatnonzero(order.left & np.isin(self.series.volumes, volumes))
        rows = rows if products is None else rows[np.argsort(products.ranks[rows])]
        turns = find_sorted(self.series.volumes[rows], np.sort(volumes), np.argsort(volumes))[1]
        turns = np.unique(turns, return_inverse=True)[1]
        rows, turns = rows[turns < _MOST_CONTINUED], turns[turns < _MOST_CONTINUED]
        if not len(rows):
            return order
        top, head = order.page(int(turns.max()) + 1).scores, order.head
        scores, is_own = top[np.minimum(turns, len(top) - 1)], np.isin(head.items, rows)
        own, places = find_sorted(head.items, np.sort(rows), np.argsort(rows))
        scores[places] = np.maximum(scores[places], head.scores[own])
        return replace(order, head=joined(Ranked(rows, scores), head.part(~is_own)).best())
