import numpy as np

from models.data.catalog import TrainedItems
from models.data.categories import Categories
from models.data.interactions import Interactions
from models.data.profile import Profile
from models.data.query import Query
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths
from models.scorers.terms import CategoryScorer
from tests.models.planted import STARS


def test_matching_categories_equals_the_matrix_product():
    items, types, every = Vocabulary("abcd"), Vocabulary([]), np.arange(4)
    categories = Categories.of(items, {"a": ["x", "y", "x"], "b": ["y"], "d": ["z", "x"]})
    matrix, weights, usual = (
        categories.as_matrix().toarray(),
        np.array([1, -0.25, 0.5]),
        np.array([0.1, 0.2, 0.3]),
    )
    rows = Interactions.of_profile(Profile({"a": 5, "b": 1, "c": 3}), (items, types))
    weighed, catalog = Worths.equal(types).weigh(rows, STARS), TrainedItems(items, categories)
    query, scorer = (
        Query(rows, weighed, rows.starts[:1], rows.starts[1:], 4, catalog),
        CategoryScorer(categories, usual),
    )
    expected = matrix @ (weights @ (matrix[:3] - usual)) / 2
    np.testing.assert_allclose(scorer.features(query, every[None])[0, 0], expected, rtol=1e-5)
    np.testing.assert_allclose(scorer.of_new_items(query, every)["kinship"], expected, rtol=1e-5)
