"""Planted fans of three genres are found by covers, by interests and by their noes."""

from dataclasses import replace

import pytest

from models.data.dataset import Dataset
from models.data.profile import Profile
from tests.models.planted import GENRES, genre_fans, ratings_from
from tests.models.support import page, trained


def genre_of(item):
    return item.rstrip("0123456789")


@pytest.fixture(scope="module")
def ratings():
    plain = ratings_from(genre_fans())
    return plain.with_categories({item: [genre_of(item)] for item in plain.vocabulary.ids})


@pytest.fixture(scope="module")
def model(ratings):
    return trained(ratings)


def genres_listed(model, profile):
    """Of the first five that are of any genre; everyone likes the classics."""
    listed = model.recommend(profile, page(model, 20)).items
    return [genre_of(item) for item in listed if genre_of(item) in GENRES][:5]


@pytest.mark.parametrize("genre", GENRES)
def test_one_screen_or_one_interest_finds_a_fan(model, genre):
    screen = model.grid(Profile(), page(model, 12)).items
    assert {genre_of(item) for item in screen} >= set(GENRES)
    picks = {item: genre_of(item) == genre for item in screen}
    assert genres_listed(model, Profile(picks=picks)) == [genre] * 5
    assert genres_listed(model, Profile(interests=[genre])) == [genre] * 5


@pytest.mark.parametrize("genre", GENRES)
def test_noes_alone_point_to_what_is_left(model, genre):
    picks = {f"{other}{n:02}": False for other in GENRES if other != genre for n in (0, 2, 4, 6)}
    assert genres_listed(model, Profile(picks=picks))[:3] == [genre] * 3
    assert not model.recommend(Profile(picks=picks), page(model, 5)).is_personal


def test_picked_items_are_asked_first_except_by_the_papers_criterion(model):
    profile = Profile(picks={"crime28": True, "classic3": True, "space00": False})
    assert set(model.questions(profile, page(model, 2), "bayesian").items) == {"crime28", "classic3"}
    plain = [model.questions(each, page(model, 5), "bayesian-plain") for each in (profile, Profile())]
    assert plain[0] == plain[1]


def test_a_reason_is_of_the_items_own_kind(model):
    listed = model.recommend(Profile(picks={"crime04": True, "space04": True}), page(model, 30))
    pairs = [(item, reason) for item, own in zip(listed.items, listed.because, strict=True) for reason in own]
    assert pairs
    assert all(genre_of(item) == genre_of(reason) for item, reason in pairs)


def test_training_learns_which_covers_are_tapped(ratings, model):
    onboarded = [Profile(picks={"crime20": True, "crime04": False})] * 60
    profile = Profile(picks={"crime00": True})
    before, after = (
        each.recommend(profile, page(model, 100)).items.index("crime20")
        for each in (model, trained(replace(Dataset.of_ratings(ratings), onboarded=onboarded)))
    )
    assert after < before
