import numpy as np
import pytest
from scipy.sparse import csr_array

from models.compute.table import Table
from models.scorers.neighbours import pairs
from tests.models.planted import random_ratings, ratings_from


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
    np.testing.assert_allclose(as_table(found), strengths, rtol=1e-5)
    np.testing.assert_allclose(found.correlations_between(items[:3], items), correlations[:3], atol=1e-4)
    scores = np.array([1, -0.25]) @ strengths[:2] * (items >= 2)
    np.testing.assert_allclose(
        found.scores(items[:2], np.array([1, -0.25])), scores / abs(scores).max(), atol=1e-5
    )


def test_only_the_strongest_are_kept(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_NEIGHBOURS", 4)
    ratings = random_ratings(0)
    found = pairs.find_neighbours(ratings)
    strongest = np.sort(by_definition(ratings)[0])[:, -4:]
    np.testing.assert_allclose(np.sort(found.strengths.reshape(-1, 4)), strongest, rtol=1e-5)


def test_no_single_user_shows_through():
    found = pairs.find_neighbours(ratings_from([{"a": 5, "b": 5, "secret": 5}, {"a": 4, "b": 4}]))
    assert found.items.tolist() == [1, 0]


def test_a_sample_stands_for_an_item_that_everyone_rated():
    ratings = ratings_from([{"all": 3, f"some{user % 7}": 3} for user in range(6000)])
    with np.errstate(invalid="ignore"):
        exact = by_definition(ratings)[0]
    np.testing.assert_allclose(as_table(pairs.find_neighbours(ratings)), exact, rtol=0.02)


def singly(rated):
    """Each item as a history of its own, which is how reasons ask what it contributed."""
    return Table(np.arange(len(rated) + 1), rated.astype(np.int32), np.ones((len(rated), 1), np.float32))


@pytest.mark.parametrize("seed", range(3))
def test_each_sources_part_is_its_entry_of_the_table(seed):
    found = pairs.find_neighbours(random_ratings(seed, users=8))
    table = as_table(found)
    rated, others = np.arange(0, len(table), 2), np.arange(1, len(table), 2)[::-1]
    (parts,) = found.by_strength.sums_at(singly(rated), np.tile(others, (len(rated), 1)))
    np.testing.assert_array_equal(parts, table[rated][:, others])
    assert parts.any()
