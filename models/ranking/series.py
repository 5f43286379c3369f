"""Series in a personal list: only the next volume is offered, and it moves up if the last was liked."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Mask, find_sorted
from models.data.catalog import Catalog
from models.data.products import Products
from models.data.profile import Events, Profile
from models.data.scale import Scale
from models.data.series import NO_VOLUME, Series
from models.ranking.order import Order, Ranked, joined

_MOST_CONTINUED = 50  # series


class SeriesProgress(NamedTuple):
    """How far a person has come in the series."""

    series: Series
    offered: Mask  # the rows that their list may hold
    after: dict[int, str]  # the volumes that follow one which they liked, the latest first, and that one

    @classmethod
    def of(cls, series: Series, catalog: Catalog, profile: Profile, scale: Scale | None) -> "SeriesProgress":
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
