"""The regression on traits, against planted tastes and against the plain formula."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from models.data.profile import Profile
from models.scorers.popularity import RecencyScorer
from models.scorers.traits import fitting
from models.scorers.traits.terms import Terms, folded
from models.version.storage import from_bytes, to_bytes
from tests.models import shops
from tests.models.shops import GENRES, Store, as_events, as_ratings, genre_of, people, with_shelves
from tests.models.support import features_of, page, trained

PERSONS = people(420, 1)


@cache
def model_of(kind):
    store = {"ratings": as_ratings, "events": as_events}[kind](PERSONS) + with_shelves(PERSONS)
    return from_bytes(to_bytes(trained(store.dataset(), shops.OPTIONS))).with_scale(shops.SCALE)


def regression(traits_of):
    traits = tuple((each.name, traits_of(number, each)) for number, each in enumerate(PERSONS))
    return fitting.regress((as_events(PERSONS) + Store(traits=traits)).dataset(described=False))


def share_of(genre, items):
    own = [item for item in items if genre_of(item) != "bestseller"]
    return sum(genre_of(item) == genre for item in own) / max(len(own), 1)


@pytest.mark.parametrize("kind", ["ratings", "events"])
def test_a_strangers_list_covers_and_questions_follow_their_traits(kind):
    model = model_of(kind)
    for genre in GENRES:
        person = Profile(traits={"Shelf": f" {genre.upper()}"})
        found = model.recommend(person, page(model, 24))
        assert share_of(genre, found.items) > 0.9
        assert (set(found.why), any(found.because), found.is_personal) == ({"popular"}, False, False)
        covers, plain = (model.grid(each, page(model, 12)).items for each in (person, Profile()))
        assert share_of(genre, covers) > share_of(genre, plain) + 0.3
        assert share_of(genre, model.questions(person, page(model, 20), "bayesian").items) > 0.6


@pytest.mark.parametrize("kind", ["ratings", "events"])
def test_history_takes_over_from_traits(kind):
    model, poems = model_of(kind), [f"poetry-{series:02}-{n}" for series in range(6) for n in range(2)]
    scorer, items = model.ranker.scorers["traits"], np.arange(len(model.items))[None]
    persons = [replace(shops.viewing(*poems[:count]), traits={"shelf": "crime"}) for count in (0, 3, 12)]
    says = [np.ptp(features_of(scorer, model.scoring(each).query, items)) for each in persons]
    assert np.array(says) / says[0] == pytest.approx([1, 1 / 2, 1 / 5], rel=1e-4)
    assert share_of("poetry", model.recommend(persons[-1], page(model)).items) > 0.8


@pytest.mark.parametrize(
    "traits", [{"shelf": "opera"}, {"shelf": 3.5}, {"shelf": None}, {"shelf": []}, {"x": "crime"}]
)
def test_a_trait_that_was_not_learned_changes_nothing(traits):
    model = model_of("events")
    assert model.recommend(Profile(traits=traits), page(model)) == model.recommend(Profile(), page(model))


def test_a_version_holds_no_rare_value_and_says_what_helped():
    model = model_of("ratings")
    assert b"example.com" not in to_bytes(model)
    assert b"crime" in json.dumps(model.ranker.scorers["traits"].terms).encode()
    found = [(own["name"], own["people"], own["learnable"], own["helped"]) for own in model.record["traits"]]
    assert found == [("shelf", 420, True, True), ("email", 420, False, False)]


def test_a_value_or_a_name_that_four_people_have_is_not_kept():
    found = regression(
        lambda n, own: {"shelf": "secret" if n < 4 else own.genre} | ({"vip": 1} if n < 4 else {})
    )
    assert [(each.trait, sorted(each.values)) for each in found.terms] == [("shelf", sorted(GENRES))]
    assert [each["name"] for each in found.findings] == ["shelf"]


def test_random_traits_are_found_useless():
    random = np.random.default_rng(0)
    draws = {f"noise{n}": random.integers(2 + 3 * n, size=len(PERSONS)).tolist() for n in range(12)}
    found = regression(lambda number, _: {name: own[number] for name, own in draws.items()})
    assert [(own["learnable"], own["helped"]) for own in found.findings] == [(True, False)] * 12
    assert not found.terms


def test_a_number_is_learned_smoothly_though_nobody_shares_it():
    found = regression(lambda n, own: {"age": 20 + 10 * GENRES.index(own.genre) + n / 50})
    (terms,), items = found.terms, as_events(PERSONS).dataset(described=False).items.at(found.items)
    assert not {*terms.knots} & {20 + 10 * (n % 6) + n / 50 for n in range(len(PERSONS))}
    for age, genre in ((3, "cooking"), ("44", "fantasy"), (74.5, "travel")):
        factors = sum(weight * found.term_factors[term] for term, weight in terms.of(age).items())
        assert share_of(genre, [items[n] for n in np.argsort(-found.item_factors @ factors)[:10]]) > 0.8


def test_the_sums_give_what_refitting_each_fold_gives():
    persons = PERSONS[:90]
    data = (as_events(persons) + with_shelves(persons)).dataset(described=False)
    keys, likes = data.likes_of(np.array(sorted(data.traits)))
    traits = [folded(data.traits[key]) if n % 7 else {} for n, key in enumerate(keys.tolist())]
    terms = Terms("shelf", {genre: n for n, genre in enumerate(GENRES)}, ())
    shares, weights, usual = responses = fitting._responses(likes, np.arange(likes.shape[1]))
    choice = (sums := fitting._Sums([terms], traits, responses)).choose(np.full((1, 6), 9.0))

    x, y = terms.matrix(traits).toarray(), shares.toarray() - usual
    x -= x.sum(axis=1, keepdims=True) * (weights @ x) / (weights @ x).sum()

    def fitted(kept):
        gram = x[kept].T @ (weights[kept, None] * x[kept]) + 9 * np.eye(6)
        whole = np.linalg.solve(gram, x[kept].T @ (weights[kept, None] * y[kept]))
        axes = np.linalg.svd(np.linalg.cholesky(gram).T @ whole)[2][: choice.rank]
        return whole @ axes.T @ axes

    folds = [np.arange(len(x)) % 10 == fold for fold in range(10)]
    gain = sum(
        weights[own] @ (y[own] ** 2 - (y[own] - x[own] @ fitted(~own)) ** 2).sum(axis=1) for own in folds
    )
    assert choice.gain == pytest.approx(gain / (usual @ usual * len(x)), rel=1e-4)
    term_factors, item_factors = sums.factors(choice)
    found = terms.matrix(traits) @ term_factors @ item_factors.T
    np.testing.assert_allclose(found, x @ fitted(slice(None)), atol=1e-6)


@pytest.mark.parametrize("count", [1, 4, 7])
def test_a_few_people_with_traits_train(count):
    model = trained((as_events(PERSONS[:count]) + with_shelves(PERSONS)).dataset(), shops.OPTIONS)
    assert "traits" not in model.ranker.scorers
    assert model.recommend(Profile(traits={"shelf": "crime"}), page(model, 5)).items


def test_events_that_an_import_dated_alike_show_no_trend():
    untimed = Store(events=tuple((user, item, shops.START) for user, item, _ in as_events(PERSONS).events))
    momenta = (RecencyScorer.fit(own.dataset(), print).counts[:, 3] for own in (untimed, as_events(PERSONS)))
    assert [np.abs(each).max() > 0.01 for each in momenta] == [False, True]
