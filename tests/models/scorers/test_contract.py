"""What every scorer in the registry must do. One that is added there is covered with no line here."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest

from models.compute.arrays import Floats, no_progress
from models.data.interactions import Interactions
from models.data.profile import DAY, Event, Profile
from models.data.purchases import Purchases
from models.data.query import Query
from models.ranking.ranker import CARTS, EVENTS, RATINGS, RESPONSES, prior
from models.scorers.base import SHORTLIST, Feature, Scorer
from models.scorers.registry import SCORERS
from models.training.trainer import fit_scorers, train
from models.version.fields import flattened
from models.version.storage import from_bytes, to_bytes
from tests.models import shops
from tests.models.shops import BOOKS, START, Store, as_events, as_ratings, genre_of, people
from tests.models.support import features_of, page

each_scorer = pytest.mark.parametrize("kind", SCORERS, ids=lambda kind: kind.name)

PROFILES = [
    shops.viewing("crime-00-0", "crime-00-1", "unheard-of", "poetry-03-0", "crime-00-0"),
    Profile(),
    shops.rating("travel-01-0", "travel-02-1"),
    Profile({"cooking-00-0": 1.0, "fantasy-00-0": 3.0, "unheard-of": 5.0}),
    Profile(answers={"history-00-0": 5.0, "history-01-0": None, "crime-01-0": 2.0}),
    Profile(picks={"poetry-00-0": True, "travel-00-0": False}),
    replace(shops.viewing("fantasy-02-0"), disliked=["crime-02-0"], ratings={"cooking-01-0": 4.0}),
    shops.viewing(*BOOKS[::2]),
    shops.viewing("unheard-of"),
    Profile(
        events=(WEEKLY := [Event(BOOKS[n % 2], "view", START + 7 * n * DAY) for n in range(9)]), bought=WEEKLY
    ),
    Profile(),
    Profile(traits={"shelf": "crime"}),
    replace(shops.rating("travel-01-0"), traits={"shelf": ["poetry", "travel"], "unheard-of": 1}),
]
THIN = {
    "one rating": Store(ratings=(("u", BOOKS[0], 5.0, None),)),
    "one dislike": Store(ratings=(("u", BOOKS[0], 1.0, START),)),
    "one view": Store(events=(("u", BOOKS[0], START),)),
    "passers-by": shops.crawl(BOOKS[:5], 20),
    "a rating and a view": Store((("u", BOOKS[0], 4.0, START),), (("v", BOOKS[1], START),)),
    "two people": as_ratings(people(1, 1), timed=True) + as_events(people(1, 2)),
}


def rich_data():
    """Long histories, rare items, habits, picks and traits too, so that every scorer finds something."""
    rare = tuple((f"p1-{n}", f"{genre}-00-rare", START) for n, genre in enumerate(shops.GENRES))
    picks = (Profile(picks={item: item in each.liked for item in BOOKS[::7]}) for each in people(60, 3))
    store = (
        as_events(people(560, 1, 34)) + as_ratings(people(300, 2, 20)) + shops.with_shelves(people(300, 2, 1))
    )
    store += Store(
        events=tuple(
            (each.name, item, START + 20 * month * DAY)
            for each in people(60, 4)
            for item in each.liked[:3]
            for month in range(5)
        )
    )
    return replace((store + Store((), rare, tuple(picks))).dataset(), recipe=[(shops.OPTIONS, 1.0)])


@pytest.fixture(scope="module")
def model():
    return fit_scorers(rich_data())


@pytest.fixture(scope="module")
def same_data():
    return rich_data()


@pytest.fixture(scope="module")
def reloaded(model):
    return from_bytes(to_bytes(model))


@pytest.fixture
def scorer(model, kind):
    assert kind.name in model.ranker.scorers, "`rich_data` must hold something that this scorer learns from."
    return model.ranker.scorers[kind.name]


@cache
def thin_model(name):
    return fit_scorers(replace(THIN[name].dataset(), recipe=[(shops.OPTIONS, 1.0)])).with_scale(shops.SCALE)


def batch(model, profiles):
    queries = [model.scoring(each).query for each in profiles]
    rows = Interactions.joined([each.rows for each in queries])
    weighed = model.worths.weigh(rows, model.scale)
    none = Purchases.of_person(np.empty(0, np.int32), [], 0)
    items, times, _, ends, at = map(
        np.concatenate, zip(*(each.bought or none for each in queries), strict=True)
    )
    bought = Purchases(items, times, ends.cumsum() - ends, ends.cumsum(), at)
    whole = rows, weighed, rows.starts[:-1], rows.starts[1:], len(model.items), queries[0].catalog
    return Query(*whole, bought=bought, traits=[each.traits for each in profiles])


def shuffled(model, query):
    """All items for each history, in an order of its own."""
    return np.random.default_rng(0).permuted(all_items(model, query), axis=1)


def all_items(model, query):
    return np.tile(np.arange(len(model.items), dtype=np.int32), (len(query), 1))


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)


def test_names_are_unique():
    names = [kind.name for kind in SCORERS]
    features = [each.name for kind in SCORERS for each in kind.provides]
    assert len(set(names)) == len(names)
    assert len(set(features)) == len(features)
    # A version's other parts are stored beside the scorers, under these names.
    assert not {"people", "worths", "embeddings", "network", "description", "pools"} & {*names}


@each_scorer
def test_a_weight_starts_within_its_bounds(kind):
    assert kind.provides
    assert all(each.bounds[0] <= each.weight <= each.bounds[1] for each in kind.provides)


@each_scorer
def test_the_same_data_gives_the_same_scorer(scorer, same_data):
    again = type(scorer).fit(same_data, no_progress)
    np.testing.assert_equal(flattened(again, ""), flattened(scorer, ""))


@each_scorer
def test_features_are_as_many_as_declared_and_finite(model, scorer):
    query = batch(model, PROFILES)
    found = features_of(scorer, query, shuffled(model, query))
    assert found.shape == (len(scorer.provides), len(PROFILES), len(model.items))
    assert np.isfinite(found).all()
    assert scorer.item_count == len(model.items)


@each_scorer
def test_features_do_not_depend_on_the_other_candidates(model, scorer):
    query = batch(model, PROFILES)
    items = shuffled(model, query)
    whole = features_of(scorer, query, items)
    for some in (np.arange(1), np.arange(len(model.items))[::-9]):
        assert_close(features_of(scorer, query, np.ascontiguousarray(items[:, some])), whole[:, :, some])


@each_scorer
def test_features_do_not_depend_on_padding(model, scorer):
    """As an index, -1 is the last item. So that one is among the candidates."""
    query = batch(model, PROFILES)
    items = all_items(model, query)
    found = features_of(scorer, query, np.pad(items, [(0, 0), (2, 3)], constant_values=-1))
    assert np.isfinite(found).all()
    assert_close(found[:, :, 2:-3], features_of(scorer, query, items))


@each_scorer
@pytest.mark.parametrize("profiles", [PROFILES, PROFILES[:2]], ids=["of all kinds", "without ratings"])
def test_a_history_has_the_same_features_in_a_batch_as_in_a_request(model, scorer, profiles):
    query = batch(model, profiles)
    items = shuffled(model, query)
    whole = features_of(scorer, query, items)
    for n, profile in enumerate(profiles):
        assert_close(features_of(scorer, model.scoring(profile).query, items[n : n + 1])[:, 0], whole[:, n])


@each_scorer
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_proposals_are_eligible_trained_and_distinct(model, scorer, share):
    """The catalogue has new items after the trained ones."""
    eligible = np.append(np.random.default_rng(0).random(len(model.items)) < share, [True] * 5)
    allowed, before = set(np.flatnonzero(eligible[:-5])), eligible.copy()
    interested = model.scoring(Profile(interests=["crime", "poetry"])).query
    for query in (batch(model, PROFILES), interested):
        if (found := scorer.propose(query, eligible)) is None:
            continue
        assert len(found) in (1, len(query))
        assert found.shape[1] <= SHORTLIST
        for row in found:
            own = row[row != -1].tolist()
            assert len(set(own)) == len(own)
            assert set(own) <= allowed
    assert (eligible == before).all()


@each_scorer
def test_a_feature_grows_with_the_sum_of_its_links(model, scorer):
    """Or reasons would name what did not contribute."""
    items = np.arange(len(model.items), dtype=np.int32)
    for profile in PROFILES:
        query = model.scoring(profile).query
        if (found := scorer.links(query.summary, items)) is None:
            return
        sums = np.einsum("kps,sc->kcp", *found).reshape(-1, len(items))
        others = np.setdiff1d(items, query.summary.items)
        for feature, own, values in zip(
            scorer.provides, sums, features_of(scorer, query, items[None]), strict=False
        ):
            if feature.name == "lift":  # which also has a factor for each item
                assert ((own > 1e-6) == (values[0] > 0))[np.abs(own) > 1e-4].all()
            else:
                in_order = values[0, others[own[others].argsort()]]
                assert (np.diff(in_order) > -1e-4).all() or feature.name == "borrowed", feature.name
            assert not values[0, (own == 0)].any(), feature.name


@each_scorer
def test_a_personal_scorer_has_nothing_to_say_of_a_stranger(model, scorer):
    """So a stranger's list may leave it out."""
    query, eligible = model.scoring(Profile({"unknown": 5})).query, np.ones(len(model.items), np.bool_)
    if scorer.is_personal:
        assert not features_of(scorer, query, all_items(model, query)).any()
        assert (found := scorer.propose(query, eligible)) is None or (found == -1).all()


@each_scorer
def test_a_stored_scorer_says_the_same(model, scorer, reloaded):
    again, query = reloaded.ranker.scorers[scorer.name], batch(model, PROFILES)
    items, eligible = shuffled(model, query), np.ones(len(model.items), np.bool_)
    assert type(again) is type(scorer)
    np.testing.assert_array_equal(features_of(again, query, items), features_of(scorer, query, items))
    np.testing.assert_array_equal(again.propose(query, eligible), scorer.propose(query, eligible))


@pytest.mark.parametrize("name", THIN)
def test_thin_data_leaves_each_scorer_out_or_sound(name):
    model = from_bytes(to_bytes(thin_model(name)))
    profiles = [Profile(), *(way(model.items.ids[0]) for way in shops.WAYS.values())]
    query = batch(model, profiles)
    for scorer in model.ranker.scorers.values():
        assert np.isfinite(features_of(scorer, query, all_items(model, query))).all(), scorer.name
    for profile in profiles:
        listed = model.recommend(profile, page(model, 100)).items
        assert sorted(listed) == sorted({*model.items.ids} - profile.known)


def agreement(scores, is_wanted, counts):
    """Of each row's pairs of a wanted entry and another that do not tie, the share in the right order."""
    right = wrong = 0
    for own, wanted, kept in zip(scores, is_wanted, counts, strict=True):
        gaps = own[wanted & kept, None] - own[~wanted & kept]
        right, wrong = right + (gaps > 1e-4).sum(), wrong + (gaps < -1e-4).sum()
    return right / (right + wrong) if right + wrong else None


@each_scorer
def test_a_scorer_by_itself_finds_what_was_planted(model, scorer):
    """For each kind of request, at the prior weights, or at equal ones for a scorer that starts with none.

    What depends on the history must favour an item for the readers of its genre, clearly above chance. What
    is the same for everyone must do no harm: the items that they go on to like come no lower than by chance.
    """
    persons, ids = people(48, 9), model.items.ids
    given = [[item for item in each.liked if genre_of(item) == each.genre][:3] for each in persons]
    is_new = np.array([[item not in own for item in ids] for own in given])
    of_genre = np.array([[genre_of(item) == each.genre for item in ids] for each in persons])
    is_liked = np.array([np.isin(ids, each.liked) for each in persons])
    table = np.array([prior(each) for each in scorer.provides]).T
    table[EVENTS] += not table.any()
    ways = {RATINGS: shops.rating, EVENTS: shops.viewing, RESPONSES: shops.picking, CARTS: shops.picking}
    for source, way in ways.items():
        query = batch(model, [way(*own) for own in given])
        scores = np.tensordot(table[source], features_of(scorer, query, all_items(model, query)), 1)
        scores -= np.median(scores, axis=1, keepdims=True)  # what all items get changes no list
        if np.ptp(scores, axis=0).max() > 1e-4:
            found, least = agreement(scores.T, of_genre.T, is_new.T), 0.6
        else:
            found, least = agreement(scores, is_liked, is_new), 0.45
        assert found is None or found > least, source


@dataclass(frozen=True, eq=False)
class NextVolumeScorer(Scorer):
    """All that a new scorer needs. It is a toy, since it reads the series from the ids."""

    name = "next_volume"
    provides = (Feature("is_next_volume"),)

    following: Floats

    @classmethod
    def fit(cls, data, progress):
        return cls(data.items.positions(f"{item[:-1]}{int(item[-1]) + 1}" for item in data.items.ids))

    def features(self, query, items):
        return [query.for_each(items, lambda each, own: np.isin(own, self.following[each.summary.items[:1]]))]


def test_a_scorer_that_is_added_to_the_list_is_fitted_learned_stored_and_shown():
    everything = list(SCORERS)
    SCORERS[:] = [*(kind for kind in everything if kind.name == "popularity"), NextVolumeScorer]
    try:
        model = from_bytes(to_bytes(train(as_events(people(600, 1)).dataset(), shops.OPTIONS).version))
    finally:
        SCORERS[:] = everything
    assert type(model.ranker.scorers["next_volume"]) is NextVolumeScorer
    assert model.record["blend"]["is_next_volume"] > 2
    assert model.recommend(shops.viewing("poetry-02-1"), page(model)).items[0] == "poetry-02-2"


@each_scorer
def test_a_cart_has_the_features_that_count_for_it_as_picks_have(model, scorer):
    """So a scorer may leave the others out."""
    picks, counts = (
        Profile(picks=dict.fromkeys(model.items.ids[:3], True)),
        [each.for_carts != 0 for each in scorer.provides],
    )
    cart, picker = (model.scoring(picks, relation=each).query for each in ("similar", None))
    items = all_items(model, cart)
    assert_close(features_of(scorer, cart, items)[counts], features_of(scorer, picker, items)[counts])
