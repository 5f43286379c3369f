import math
from collections import defaultdict

import numpy as np
import pytest
from scipy import sparse

from models.compute.top import move_best_first
from models.compute.shards import LocalShards
from models.compute.table import Table, product
from models.data.profile import DAY, MOST_EVENTS, in_order
from models.data.sharded_log import ShardedLog
from models.scorers.events.content import TitleScorer
from models.scorers.events.embedding import EventEmbeddingScorer
from models.scorers.events.tables import FollowsScorer
from models.scorers.sequence import content, pairs
from models.scorers.sequence.visits import OWN, Events, Visits
from models.scorers.sequence.worth import Worths
from tests.models.visitors import NOW, START, log_of, random_rows


@pytest.mark.parametrize(("count", "n"), [(0, 3), (1, 1), (5, 9), (50, 7), (50, 0), (64, 64)])
def test_the_heap_sorts_the_best_with_ties_by_label(count, n):
    random = np.random.default_rng(count)
    values = random.integers(0, 9, count).astype(np.float32)
    labels = random.permutation(count).astype(np.int32)
    expected = labels[np.lexsort((labels, -values))][:n].tolist()
    assert labels[: move_best_first(values, labels, count, n)].tolist() == expected


def test_a_product_keeps_the_strongest_of_each_row_but_the_diagonal():
    left, right = (sparse.random_array((30, 30), density=0.2, rng=seed) for seed in (0, 1))
    expected = (left @ right).toarray()
    np.fill_diagonal(expected, 0)
    expected[expected < np.sort(expected, axis=1)[:, [-5]]] = 0
    found = product(Table.of(left), Table.of(right), 5)
    assert found.as_matrix().toarray() == pytest.approx(expected, abs=1e-5)
    assert found.cut(1).values == pytest.approx(expected.max(axis=1), abs=1e-5)


def pairs_of(log, worths):
    return pairs.find_pairs(ShardedLog(LocalShards([log]), log.vocabulary, log.type_names), lambda _: worths)


def by_hand(log, weight):
    strongest = defaultdict(float)
    for user in range(log.user_count):
        own = range(log.starts[user], log.starts[user + 1])
        for first, second in ((a, b) for a in own for b in own if log.items[a] != log.items[b]):
            key = user, log.items[first], log.items[second]
            strongest[key] = max(strongest[key], weight(first, second, own))
    table = np.zeros((len(log.vocabulary),) * 2)
    for (_, first, second), value in strongest.items():
        table[first, second] += value
    people = np.array([len(set(log.users[log.items == item])) for item in range(len(table))]) + 1
    return table / np.outer(people**0.6, people**0.4)


@pytest.mark.parametrize("seed", range(3))
def test_pairs_agree_with_their_formulas(seed):
    log = log_of(random_rows(seed))
    worths = np.random.default_rng(seed).random(len(log))

    def in_order_of(sign):
        def weight(first, second, _own):
            steps, days = sign * (second - first), abs(log.times[second] - log.times[first]) / DAY
            freshness = 0.3 + math.exp(-(log.times > log.times[first]).mean() / 0.3)
            near = (0 < steps <= 10) / steps * (0.4 + 0.6 * math.exp(-days))
            return near * freshness * worths[first] * worths[second]

        return weight

    def shared(first, second, own):
        return worths[first] * worths[second] / math.sqrt(len(set(log.items[own])) + 1)

    for table, weight in zip(pairs_of(log, worths), (in_order_of(1), in_order_of(-1), shared), strict=True):
        assert table.as_matrix().toarray() == pytest.approx(by_hand(log, weight), abs=1e-5)


def visits_of(items, times, ranges):
    ones = np.ones(len(items), np.float32)
    events = Events(np.array(items, np.int32), np.array(times), np.array(times), ones, 0 * ones)
    return Visits.of(events, *np.array(ranges).T.copy(), 15)


def test_a_visit_sums_up_each_item_and_takes_a_basket_as_the_last_step():
    visits = visits_of([3, 5, -1, 3, 7], [0, 0, 0, DAY, DAY], [(0, 5), (0, 2)])
    assert (visits.starts.tolist(), visits.items.tolist()) == ([0, 3, 5], [7, 3, 5, 5, 3])
    day_old = 0.4 + 0.6 / math.e
    assert visits.weights[:3, 0] == pytest.approx([0.5**0.5, 0.5**0.5, 0])
    assert visits.weights[:3, 1] == pytest.approx(
        [1, math.exp(-1 / 3) + day_old * math.exp(-4 / 3), day_old / math.e]
    )
    assert visits.own[:3, OWN.index("count")] == pytest.approx(np.log([2, 3, 2]))
    assert visits.own[:3, OWN.index("basket_share")] == pytest.approx([1 / 3, 2 / 3, 1 / 3])


def test_features_of_many_visits_agree_with_dense_products():
    random, log = np.random.default_rng(0), log_of(random_rows(0))
    visits = visits_of(random.integers(0, 15, 30), np.arange(30) * DAY, [(0, 9), (4, 30), (29, 30)])
    candidates = np.array([random.permutation(15)[:6] for _ in range(3)], np.int32)
    table = pairs_of(log, np.ones(len(log))).follows
    titles = content.of_titles([" ".join(random.choice(list("abcdefgh"), 3)) for _ in range(15)])
    terms = sparse.csr_array((titles.values, titles.columns, titles.starts)).toarray()
    for visit, own in enumerate(candidates):
        rows = slice(*visits.starts[visit : visit + 2])
        items, weights = visits.items[rows], visits.weights[rows]
        sums = table.as_matrix().toarray()[items][:, own].T @ weights
        found = FollowsScorer(*table).describe(visits, candidates)[visit]
        assert found == pytest.approx(np.log1p(100 * sums), abs=1e-4)
        whole = terms[items].T @ weights
        for scorer in (TitleScorer(*titles), EventEmbeddingScorer(terms)):
            cosines = terms[own] @ whole / np.linalg.norm(whole, axis=0)
            assert scorer.describe(visits, candidates)[visit] == pytest.approx(cosines, abs=1e-4)


def test_a_log_keeps_each_users_newest_events_and_puts_a_wrong_date_first():
    rows = [("a", f"i{n % 7}", "view", START + n, None) for n in range(MOST_EVENTS + 5)]
    rows += [
        ("b", "late", "view", NOW + 9 * DAY, None),
        *(("b", item, "view", START + 9, None) for item in "zy"),
    ]
    log = log_of(rows)
    assert (log.starts.tolist(), log.times[0]) == ([0, MOST_EVENTS, MOST_EVENTS + 3], START + 5)
    assert log.vocabulary.at(log.items[-3:]) == ["late", "z", "y"]


def test_a_profiles_events_are_put_in_order():
    times = {"b": None, "d": 50, "a": 7, "wrong": NOW + 9 * DAY, "ahead": NOW + 5, "e": None, "f": None}
    found = in_order([(item, "view", time, None) for item, time in times.items()], NOW)
    assert [each.item for each in found] == ["wrong", "a", "b", "d", "e", "f", "ahead"]
    assert max(each.time for each in found) == NOW


def test_the_worth_of_a_value_is_learned():
    """After a long read comes the item's neighbour, and after a short one anything."""
    random, rows = np.random.default_rng(0), []
    for user in range(1_500):
        item, seconds = random.integers(50), random.uniform(1, 90)
        following = (item + 1) % 50 if seconds > 60 or random.random() < 0.2 else random.integers(50)
        rows += [
            (user, f"{item:02}", "read", START, seconds),
            (user, f"{following:02}", "read", START + 1, seconds),
        ]
    log, neighbours = log_of(rows), Table.of(np.roll(np.eye(50), 1, axis=1))
    worths = Worths.equal(log).learned(log, log.starts[:-1] + 1, neighbours)
    kinds = worths.kinds(np.array([0, 0, -1]), np.array([10, 80, 80], np.float32))
    assert worths.worths.take(kinds) == pytest.approx([0.22 / 0.48, 1 / 0.48, 1], rel=0.2)
