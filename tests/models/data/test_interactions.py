import math
from dataclasses import replace

import numpy as np
import pytest

from models.data.interactions import EVENT, NO_TIME, Interactions
from models.data.profile import DAY, MOST_EVENTS, Profile, in_order
from models.data.summary import OWN, Summary
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from tests.models.visitors import NOW, START, dataset_of


def test_a_log_keeps_each_users_newest_events_and_puts_a_wrong_date_first():
    rows = [("a", f"i{n % 7}", "view", START + n, None) for n in range(MOST_EVENTS + 5)]
    rows += [
        ("b", "late", "view", NOW + 9 * DAY, None),
        *(("b", item, "view", START + 9, None) for item in "zy"),
    ]
    data = dataset_of(rows)
    log = data.log.sample
    assert (log.starts.tolist(), log.times[0]) == ([0, MOST_EVENTS, MOST_EVENTS + 3], START + 5)
    assert data.items.at(log.items[-3:]) == ["late", "z", "y"]


def test_a_profiles_events_are_put_in_order():
    times = {"b": None, "d": 50, "a": 7, "wrong": NOW + 9 * DAY, "ahead": NOW + 5, "e": None, "f": None}
    found = in_order([(item, "view", time, None, None) for item, time in times.items()], NOW)
    assert [each.item for each in found] == ["wrong", "a", "b", "d", "e", "f", "ahead"]
    assert max(each.time for each in found) == NOW


def test_a_history_has_the_times_that_are_known():
    items, profile = Vocabulary("abc"), Profile({"a": 1, "b": 5, "c": 5}, times={"c": 5, "a": 9})
    rows = Interactions.of_profile(profile, (items, Vocabulary([])), timed_above=0)
    assert (items.at(rows.items), rows.times.tolist()) == (["b", "c", "a"], [NO_TIME, 5, 9])


def test_a_visit_sums_up_each_item_and_takes_a_basket_as_the_last_step():
    columns = np.int32([3, 5, -1, 3, 7]), np.full(5, EVENT, np.int8), np.zeros(5, np.int16)
    rows = Interactions(
        np.array([0, 5]), np.zeros(1), *columns, np.array([0, 0, 0, DAY, DAY]), np.full(5, np.nan)
    )
    worths = replace(Worths.equal(Vocabulary(["view"])), has_baskets=True)
    visits = Summary.of(rows, worths.weigh(rows, None), np.array([0, 0]), np.array([5, 2]), 15)
    assert (visits.starts.tolist(), visits.items.tolist()) == ([0, 3, 5], [7, 3, 5, 5, 3])
    day_old = 0.4 + 0.6 / math.e
    assert visits.by_span[:3, 0] == pytest.approx([0.5**0.5, 0.5**0.5, 0])
    assert visits.by_span[:3, 1] == pytest.approx(
        [1, math.exp(-1 / 3) + day_old * math.exp(-4 / 3), day_old / math.e]
    )
    assert visits.own[:3, OWN.index("count")] == pytest.approx(np.log([2, 3, 2]))
    assert visits.own[:3, OWN.index("basket_share")] == pytest.approx([1 / 3, 2 / 3, 1 / 3])
