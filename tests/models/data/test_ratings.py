import numpy as np
import pytest

from models.compute.errors import ModelError
from models.data.profile import Profile
from tests.models.planted import random_ratings, ratings_from


def test_ratings_are_ordered_by_value_then_id():
    ratings = ratings_from([{"b": 5, "7": 1, "007": 5}, {}, {"b": 2}])
    items, values = ratings.of_user(0)
    assert ratings.vocabulary.at(items) == ["7", "007", "b"]
    assert values.tolist() == [1, 5, 5]
    assert ratings.per_user.tolist() == [3, 1]
    assert ratings.per_item.tolist() == [1, 1, 2]


@pytest.mark.parametrize("parts", [1, 3, 1000])
def test_blocks_cover_every_rating_once(parts):
    ratings = random_ratings(0)
    blocks = [ratings.of_block(users) for users in ratings.blocks(parts)]
    assert np.array_equal(np.concatenate([block.items for block in blocks]), ratings.items)
    assert np.array_equal(np.concatenate([block.per_user for block in blocks]), ratings.per_user)


def test_no_ratings_is_a_clear_error():
    with pytest.raises(ModelError, match="no ratings"):
        ratings_from([])


def test_an_answer_wins_but_dont_know_removes_nothing():
    profile = Profile({"a": 1, "b": 2}, {"a": 5, "b": None, "c": None})
    assert profile.rated == {"a": 5, "b": 2}
    assert profile.seen == {"a", "b", "c"}
