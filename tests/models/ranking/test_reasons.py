from dataclasses import replace

import numpy as np
import pytest

from models.data.profile import Profile
from tests.models.shops import BESTSELLERS, GENRES, WAYS, genre_of, people, series_of, site
from tests.models.support import page

each_site = pytest.mark.parametrize("name", ["ratings", "events"])
each_way = pytest.mark.parametrize("way", WAYS)


def because(model, profile, n=10, **others):
    found = model.recommend(profile, page(model, n, **others))
    return dict(zip(found.items, found.because, strict=True))


def scores(model, profile, items):
    """Less the mean of all items, since only differences matter."""
    scoring = model.scoring(profile)
    found = scoring.scores(scoring.features(np.arange(len(model.items))))
    return found[model.items.positions(items)] - found.mean()


@each_site
@each_way
def test_the_first_reason_is_the_item_without_which_the_score_falls_most(name, way):
    """Where one plainly matters most. No two are of a series, or either could stand in for the other."""
    model, is_right = site(name), []
    for person in people(36, 9):
        history = list({series_of(item): item for item in person.liked}.values())[:5]
        named = {item: own[0] for item, own in because(model, WAYS[way](*history)).items() if own}
        without = [WAYS[way](*history[:n], *history[n + 1 :]) for n in range(len(history))]
        left = np.array([scores(model, each, named) for each in without])
        for own, first in zip(left.T, named.values(), strict=True):
            if np.diff(np.sort(own))[0] > 0.25:
                is_right.append(history[own.argmin()] == first)
    assert len(is_right) > 50
    assert np.mean(is_right) > 0.8


@each_site
@each_way
def test_a_next_volume_is_owed_to_its_series(name, way):
    for genre in GENRES:
        history = [f"{genre}-{series:02}-0" for series in (5, 2, 7)]
        found = because(site(name), WAYS[way](*history), 30)
        assert [found[f"{series_of(item)}-1"][:1] for item in history] == [[item] for item in history]


@each_site
@each_way
def test_where_popularity_decided_there_is_no_reason(name, way):
    """Everyone reads the bestsellers alike, so no book speaks for one."""
    model = site(name)
    found = [because(model, WAYS[way](f"{genre}-{n:02}-0"), 60) for genre in GENRES for n in (0, 6)]
    named = [bool(own) for each in found for item, own in each.items() if item in BESTSELLERS]
    assert len(named) > 50
    assert np.mean(named) < 0.1
    assert not any(because(model, Profile()).values())


@each_site
@each_way
def test_a_reason_is_of_the_entrys_own_taste(name, way):
    history = ["crime-00-0", "poetry-01-0", "crime-03-0", "poetry-02-0"]
    found = because(site(name), WAYS[way](*history), 20)
    pairs = [(genre_of(item), genre_of(reason)) for item, own in found.items() for reason in own]
    assert set(pairs) == {("crime", "crime"), ("poetry", "poetry")}


@each_site
def test_only_what_was_liked_is_a_reason(name):
    ratings = {"crime-00-0": 5.0, "crime-01-0": 3.0, "crime-02-0": 1.0}
    profile = Profile(ratings, picks={"crime-03-0": False}, disliked=["crime-04-0"])
    assert {each for own in because(site(name), profile, 60).values() for each in own} == {"crime-00-0"}


@each_site
@each_way
def test_a_hidden_item_is_never_named_and_changes_nothing_else(name, way):
    model, hidden = site(name), "crime-00-0"
    profile = WAYS[way]("crime-02-0", hidden, "crime-01-0")
    for own in (profile, replace(profile, excluded=())):  # in the second, a view may be its own reason
        usual, found = because(model, own, 40), because(model, own, 40, may_name=hidden.__ne__)
        assert [hidden] in usual.values()
        assert list(found) == list(usual)
        assert found == {item: [each for each in named if each != hidden] for item, named in usual.items()}
        assert not any(because(model, own, 40, may_name=None).values())
