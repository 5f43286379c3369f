"""Ratings that answer a question teach what is liked, but not what people choose."""

import numpy as np

from models.data.matrix import chosen_ratings
from models.data.profile import Profile
from models.data.ratings import RatingsBuilder
from tests.models.planted import STARS, genre_fans
from tests.models.support import fitted


def with_answers(users, asked):
    builder = RatingsBuilder()
    for rated in users:
        builder.add_user(list(rated), list(rated.values()), asked(rated))
    return builder.build(STARS)


def test_asking_everyone_about_an_item_does_not_make_it_popular():
    ratings = with_answers([fan | {"quiz": 1} for fan in genre_fans()], lambda _: {"quiz"})
    model = fitted(ratings)
    raters = dict(zip(model.items.ids, model.people, strict=True))
    assert 0 < raters["quiz"] < raters["classic0"] / 2
    assert model.predict(Profile(), ["quiz"]).mean[0] < 1.5


def test_where_all_was_asked_all_counts():
    ratings = with_answers(genre_fans(), set)
    assert ratings.asked.all()
    np.testing.assert_array_equal(chosen_ratings(ratings).per_item, ratings.per_item)
    model = fitted(ratings)
    flop, classic = model.predict(Profile({"crime04": 5}), ["flop0", "classic0"]).mean
    assert flop < 2 < 4 < classic
