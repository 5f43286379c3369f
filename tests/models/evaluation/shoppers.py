"""Simulated experiments in a shop, and the verdict's interval at each day's look.

People buy at very unequal rates, orders are log-normal, and one in 500 orders thirty times as much. A tenth
of orders is refunded within three weeks. Guests' earlier spending is unknown, and some turn out, by signing
in, to be somebody who is in the experiment already.
"""

from typing import NamedTuple

import numpy as np

from models.evaluation.experiments import Moments, difference
from models.evaluation.spending import EDGES, Cell, Group, cap_of, moments

DAYS, FOLLOW_UP = 28, 7
ORDERS, SHAPE = 0.15, 0.25  # in the follow-up; the gamma's shape, so that few people place most
BASKET, OF_PEOPLE, OF_ORDERS = 40, 0.6, 0.5  # its median, and the deviations of its logarithm
HUGE, HUGE_FACTOR, REFUNDED, GUESTS, SIGNING_IN = 0.002, 30, 0.1, 0.4, 0.1
YEAR = 26  # earlier orders for each one in the follow-up. The average customer is half a year old
DRIFT = 2  # the shape of a gamma by which a person's rate differs from their earlier one


class Shoppers(NamedTuple):
    """Ids, and their orders. From the day `signs_in`, an id is part of the person `account`."""

    first: np.ndarray
    is_treated: np.ndarray
    earlier: np.ndarray
    account: np.ndarray
    signs_in: np.ndarray
    buyer: np.ndarray
    value: np.ndarray
    refunded_on: np.ndarray


def shoppers(random, count, share=0.5, lift=0.0, by="orders"):
    """`share` is the control's. The others place more `orders`, or larger `baskets`."""
    first, is_treated = np.sort(random.integers(DAYS, size=count)), random.random(count) >= share
    rate = random.gamma(SHAPE, ORDERS / SHAPE, count)
    basket = (
        BASKET * random.lognormal(0, OF_PEOPLE, count) * np.where(random.random(count) < HUGE, HUGE_FACTOR, 1)
    )
    is_guest = random.random(count) < GUESTS
    orders = random.poisson(YEAR * rate * random.gamma(DRIFT, 1 / DRIFT, count)) * ~is_guest
    earlier = orders * basket * random.lognormal(0, OF_ORDERS / np.sqrt(orders + 1))

    # A second device: the person came before, and what they buy on it falls into their own follow-up.
    ids, accounts = np.arange(count), np.flatnonzero(~is_guest)
    before = accounts[np.maximum(np.searchsorted(accounts, ids) - 1, 0)]
    is_second = is_guest & (random.random(count) < SIGNING_IN) & (before < ids)
    account, signs_in = np.where(is_second, before, ids), first + random.integers(14, size=count)
    gain = 1 + lift * is_treated
    buyer = np.repeat(ids, random.poisson(rate * (gain if by == "orders" else 1)))
    value = (basket * (1 if by == "orders" else gain))[buyer] * random.lognormal(0, OF_ORDERS, len(buyer))
    delay = np.where(random.random(len(buyer)) < REFUNDED, random.integers(21, size=len(buyer)), 10**6)
    return Shoppers(
        first, is_treated, earlier, account, signs_in, buyer, value.round(2), first[buyer] + delay
    )


def judged_on(people, day):
    """For each person whose follow-up is over: whether they were treated, their value and earlier value."""
    count = np.searchsorted(people.first, day - FOLLOW_UP, side="right")
    owner = np.where(people.signs_in[:count] <= day, people.account[:count], np.arange(count))
    stands = (people.buyer < count) & (people.refunded_on > day)
    value = np.bincount(owner[people.buyer[stands]], people.value[stands], minlength=count)
    own = np.flatnonzero(owner == np.arange(count))
    return people.is_treated[own], value[own], people.earlier[own]


def group_of(y, x):
    """As the service sums them."""
    return Group(_cells(np.zeros_like(y), x), _cells(y[y != 0], x[y != 0]))


def _cells(y, x):
    bands = [np.sign(each).astype(int) * (1 + np.searchsorted(EDGES, abs(each))) for each in (y, x)]
    keys = (bands[0] + 100) * 100 + bands[1]
    sums = np.array([np.bincount(keys, each) for each in (None, y, y * y, x, x * x, x * y)])
    return [
        Cell(key >= 10_100, key // 100 - 100, key % 100, Moments(int(sums[0, key]), *sums[1:, key].tolist()))
        for key in np.flatnonzero(sums[0]).tolist()
    ]


def capped(groups, measure, cuped=True):
    cap = cap_of(cell for each in groups for cell in each.active)
    earlier_cap = cap_of((cell for each in groups for cell in each.everyone), earlier=True)
    found = [moments(each, cap, earlier_cap, is_share=measure == "rate") for each in groups]
    return found if cuped else [Moments(*each[:3]) for each in found]


def looks(people, ways=(("rate", True), ("value", True))):
    """For each day, the difference by each measure, with or without CUPED."""
    for day in range(FOLLOW_UP, FOLLOW_UP + DAYS):
        is_treated, y, x = judged_on(people, day)
        if 0 < is_treated.sum() < len(y):
            groups = [group_of(y[own], x[own]) for own in (~is_treated, is_treated)]
            yield [difference(*capped(groups, *way), is_share=way[0] == "rate") for way in ways]


def true_differences(lift, by, share=0.5, count=8_000_000):
    """In the rate, and in the value with no cap, from a shop so large that chance hardly matters."""
    people = shoppers(np.random.default_rng(0), count, share, lift, by)
    is_treated, y, _ = judged_on(people, FOLLOW_UP + DAYS)
    rates = [np.mean(y[own] > 0) for own in (~is_treated, is_treated)]
    # An id's expected value is known exactly. Second devices add as much to either variant.
    size = BASKET * np.exp((OF_PEOPLE**2 + OF_ORDERS**2) / 2) * (1 + HUGE * (HUGE_FACTOR - 1))
    return rates[1] - rates[0], lift * ORDERS * size * (1 - REFUNDED)
