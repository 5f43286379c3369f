"""From the rows that were scored to those that are shown: the members of groups."""

from collections.abc import Collection

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask
from models.data.catalog import Catalog
from models.data.products import Products
from models.data.profile import Profile
from models.ranking.candidates import without
from models.ranking.order import Order, Ranked, Tail

_TIE = 1e-12


def source_ids(catalog: Catalog, ids: Collection[str]) -> dict[str, str]:
    """For those of the items that are scored as another, that one's id."""
    if (products := catalog.products) is None:
        return {}
    rows = catalog.rows_of(ids)
    rows = rows[products.sources[rows] != rows]
    return dict(zip(catalog.ids_at(rows), catalog.ids_at(products.sources[rows]), strict=True))


def sources_at(catalog: Catalog, rows: Ints) -> Ints:
    """The row that is scored for each of these."""
    return rows if catalog.products is None else catalog.products.sources[rows]


def left_after(catalog: Catalog, eligible: Mask, had: Collection[str]) -> tuple[Mask, Ints]:
    """The eligible rows but for the products that the person had, and the sources of those."""
    rows = catalog.positions(had) if had else NO_ROWS
    if (products := catalog.products) is None:
        return without(eligible, rows), rows
    rows = products.with_siblings(rows)
    return without(eligible, rows), np.unique(products.sources[rows])


def own_members(catalog: Catalog, profile: Profile) -> Ints:
    """The members of groups that the person had, the latest first."""
    return NO_ROWS if catalog.products is None else catalog.positions(profile.items[::-1])


def with_members(order: Order, catalog: Catalog, left: Mask, own: Ints, *, grouped: bool) -> Order:
    """The order with each scored row replaced by its members. Of those, the person's `own` come first."""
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
    """An order of only these rows, which are of distinct products.

    Any eligible member may be shown for one, and those in `first` are preferred.
    """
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
    """The rows that questions are chosen from: one source for each product that is left."""
    if (products := catalog.products) is None:
        return left
    found = products.sources_of(left)
    rivals = products.rivals[found[products.rivals]]
    found[np.delete(rivals, products.distinct(rivals))] = False
    return found


def as_asked(catalog: Catalog, asked: Ranked, left: Mask, own: Ints) -> Ranked:
    """The chosen questions, with a member that is left in place of each source."""
    if (products := catalog.products) is None:
        return asked
    places, rows = products.by_source.at(asked.items, own)
    places, rows = places[left[rows]], rows[left[rows]]
    firsts = np.unique(places, return_index=True)[1]
    return Ranked(rows[firsts], asked.scores[places[firsts]]).part(products.distinct(rows[firsts]))
