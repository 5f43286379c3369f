"""The page of a list that is asked for, and the person's order of the catalogue from which it is cut."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from models.compute.arrays import Mask
from models.compute.cohort import next_stage
from models.data.catalog import Catalog
from models.data.profile import Profile
from models.data.scale import Scale
from models.ranking import tastes
from models.ranking.candidates import without
from models.ranking.order import Order, Ranked
from models.ranking.pipeline import Outcome, Scoring, rank
from models.ranking.products import (
    left_after,
    own_members,
    with_members,
)
from models.ranking.ranker import Ranker
from models.ranking.rules import NO_RULES, Rules, item_likeness, ruled_page
from models.ranking.series import SeriesProgress

_PLENTY = 3  # times the length of a list

SharedOrders: TypeAlias = list["PersonalOrder"]


@dataclass
class Page:
    """Which part of a list is wanted. `eligible` has an entry for each row of the catalogue."""

    eligible: Mask
    n: int = 10
    offset: int = 0
    rules: Rules = NO_RULES
    catalog: Catalog | None = None  # by default, just the version's items
    may_name: Callable[[str], bool] | None = bool  # whether an item may be a reason; None for no reasons
    grouped: bool = True  # whether a product is listed only once
    in_order: bool = True  # whether a personal list has only the next volume of a series
    orders: SharedOrders | None = None  # of the other lists of a web page, so that a person is ranked once

    def entries(self, order: Order, ranker: Ranker, catalog: Catalog) -> Ranked:
        """This page of the order, after the rules."""
        return ruled_page(order, self.rules, partial(item_likeness, ranker, catalog), self.n, self.offset)

    def shared_scoring(self, profile: Profile) -> Scoring | None:
        """The one that another list of the web page has made for this person, if any has."""
        for each in self.orders or ():
            if each.profile is profile and each.page.catalog is self.catalog:
                return each.scoring
        return None


class PersonalOrder(NamedTuple):
    """A person's order of the catalogue, before any rule."""

    profile: Profile
    page: Page
    scoring: Scoring
    outcome: Outcome
    order: Order
    series: SeriesProgress | None

    def narrowed_to(self, page: Page) -> Self | None:
        """For another list, if this order has all that it may hold, and plenty of that is shortlisted."""
        own = self.page
        if (own.grouped, own.in_order) != (page.grouped, page.in_order):
            return None
        if own.eligible is page.eligible or np.array_equal(own.eligible, page.eligible):
            return self
        order = replace(self.order, left=self.order.left & page.eligible)
        shortlisted = np.count_nonzero(without(order.left, page.rules.taken).take(order.head.items))
        if shortlisted < _PLENTY * (page.offset + page.n) or (page.eligible > own.eligible).any():
            return None
        return self._replace(order=order)


def personal_order(profile: Profile, page: Page, scoring: Scoring, scale: Scale | None) -> PersonalOrder:
    """One of `page.orders` if that will do, or else a new one, which is added to them."""
    for each in page.orders or ():
        if each.scoring is scoring and (narrowed := each.narrowed_to(page)):
            return narrowed
    catalog, eligible, series = scoring.query.catalog, page.eligible, None
    if page.in_order and catalog.series is not None:
        series = SeriesProgress.of(catalog.series, catalog, profile, scale)
        eligible = eligible & series.offered
    outcome, left = rank_sources(scoring, page, eligible, profile.known)
    next_stage()
    order = with_members(outcome.order, catalog, left, own_members(catalog, profile), grouped=page.grouped)
    if series:
        order = series.continued(order, catalog.products)
    if page.orders is None:
        return PersonalOrder(profile, page, scoring, outcome, order, series)
    # Without the list itself, which would make a cycle and keep a replaced version alive.
    page.orders.append(PersonalOrder(profile, replace(page, orders=None), scoring, outcome, order, series))
    return page.orders[-1]


def rank_sources(scoring: Scoring, page: Page, eligible: Mask, had: Collection[str]) -> tuple[Outcome, Mask]:
    """The rows that are scored, in order, and the rows that may be shown for them."""
    catalog = scoring.query.catalog
    left, known = left_after(catalog, eligible, had)
    if (products := catalog.products) is not None:
        return rank(scoring, products.sources_of(left), known), left
    depth = page.offset + page.n if page.rules is NO_RULES and page.orders is None else tastes.DEPTH
    return rank(scoring, left, known, depth), left
