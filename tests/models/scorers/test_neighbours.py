import numpy as np
import pytest
from scipy.sparse import csr_array

from models.data.catalog import TrainedItems
from models.data.categories import Categories
from models.data.interactions import Interactions
from models.data.profile import Profile
from models.data.query import Query
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.scorers.neighbours import pairs
from models.scorers.neighbours.scorer import MOST_READ, NeighbourScorer
from tests.models.planted import random_ratings, ratings_from

STORED = 2**-11  # the rounding of half precision


def as_table(found):
    size = len(found.starts) - 1
    return csr_array((found.strengths, found.items, found.starts), shape=(size, size)).toarray()


def by_definition(ratings):
    rated = ratings.as_matrix(np.ones(len(ratings))).toarray()
    interest = ratings.as_matrix(np.array([0.1, 0.1, 0.3, 1, 1])[ratings.bins]).toarray()
    common = interest.T @ (interest / np.sqrt(rated.sum(axis=1, keepdims=True)))
    strengths = common / np.outer((common.diagonal() + 1) ** 0.7, (common.diagonal() + 1) ** 0.5)
    kept = (rated.T @ rated >= 2) & ~np.eye(len(common), dtype=bool)
    return strengths * kept, np.corrcoef(rated.T).clip(0) * kept


@pytest.mark.parametrize("seed", range(3))
def test_neighbours_equal_their_definition(seed):
    ratings = random_ratings(seed, users=8)
    found, items = pairs.find_neighbours(ratings), np.arange(ratings.item_count)
    strengths, correlations = by_definition(ratings)
    np.testing.assert_allclose(as_table(found), strengths, rtol=STORED)
    np.testing.assert_allclose(found.correlations_between(items[:3], items), correlations[:3], atol=STORED)
    scores = np.array([1, -0.25]) @ strengths[:2] * (items >= 2)
    np.testing.assert_allclose(
        found.scores(items[:2], np.array([1, -0.25])), scores / abs(scores).max(), atol=2 * STORED
    )


def test_only_the_strongest_are_kept(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_NEIGHBOURS", 4)
    ratings = random_ratings(0)
    found = pairs.find_neighbours(ratings)
    strongest = np.sort(by_definition(ratings)[0])[:, -4:]
    np.testing.assert_allclose(np.sort(found.strengths.reshape(-1, 4)), strongest, rtol=STORED)


def test_no_single_user_shows_through():
    found = pairs.find_neighbours(ratings_from([{"a": 5, "b": 5, "secret": 5}, {"a": 4, "b": 4}]))
    assert found.items.tolist() == [1, 0]


def test_a_sample_stands_for_an_item_that_everyone_rated():
    ratings = ratings_from([{"all": 3, f"some{user % 7}": 3} for user in range(6000)])
    with np.errstate(invalid="ignore"):
        exact = by_definition(ratings)[0]
    np.testing.assert_allclose(as_table(pairs.find_neighbours(ratings)), exact, rtol=0.02)


@pytest.mark.parametrize("size", [3, 40])  # all of each row is read, and only its strongest entries
def test_features_and_proposals_equal_their_definition(size):
    random, count = np.random.default_rng(size), 300
    strengths = -np.sort(-random.random((count, 200), np.float32))
    columns = np.array([random.permutation(count)[:200] for _ in range(count)], np.int32)
    phis, shares = (
        random.random((count, 200), np.float32),
        random.uniform(0.01, 0.3, count).astype(np.float32),
    )
    table = pairs.Neighbours(200 * np.arange(count + 1), columns.ravel(), strengths.ravel(), phis.ravel())
    scorer, items = NeighbourScorer(table, shares), Vocabulary(f"{n:03}" for n in range(count))
    own, values = np.sort(random.permutation(count)[:size]), np.resize([5, 1, 3], size)
    rows = Interactions.of_profile(Profile(dict(zip(items.at(own), values, strict=True))), (items, items))
    weighed = Worths.equal(items).weigh(rows, Scale(1, 5, 1))
    query = Query(
        rows, weighed, rows.starts[:1], rows.starts[1:], count, TrainedItems(items, Categories.none(count))
    )

    weights = np.resize([1, -0.25, 0.5], size)
    depths = np.maximum(MOST_READ // size, (MOST_READ * abs(weights) / abs(weights).sum()).astype(int))
    is_read = np.arange(200) < depths[:, None]
    assert is_read.all() == (size == 3)

    def summed(entries):
        return np.bincount(columns[own].ravel(), (entries * weights[:, None] * is_read).ravel(), count)

    odds, near, cubed = (
        np.sqrt((1 - shares) / (shares + 1e-6)),
        summed(strengths[own]),
        summed(phis[own] ** 3),
    )
    scaled = np.where(np.isin(np.arange(count), own), 0, near)
    scaled /= abs(scaled).max()
    lift = np.log1p(np.maximum(summed(phis[own] * odds[own, None]) * odds / size, 0))
    closeness, correlation, lifts, _, aversion = scorer.features(
        query, np.arange(count, dtype=np.int32)[None]
    )[:, 0]
    expected = (
        scaled.clip(0),
        summed(phis[own]) / size**0.5,
        lift,
        scaled.clip(max=0) * (values == 1).mean() ** 3,
    )
    np.testing.assert_allclose([closeness, correlation, lifts, aversion], expected, atol=1e-4)
    eligible = np.arange(count) % 2 == 0
    (proposed,) = scorer.propose(query, eligible)
    assert proposed[:3].tolist() == np.argsort(-near * eligible)[:3].tolist()
    assert proposed[3] == next(each for each in np.argsort(-cubed * eligible) if each not in proposed[:3])
