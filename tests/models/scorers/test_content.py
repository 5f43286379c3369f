"""The maths of new items, against brute force and planted weights."""

import numpy as np

from models.compute.poisson import fit_poisson
from models.data.interactions import NO_TIME
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.data.texts import ItemText
from models.scorers.content.index import NEIGHBOURS, TextIndex, terms_of
from models.scorers.live import LiveScorer, _fading
from models.version import storage
from tests.models.planted import genre_fans, ratings_from
from tests.models.support import page, trained


def test_the_nearest_and_a_users_mean_are_those_of_dense_arithmetic():
    random = np.random.default_rng(0)
    texts = [ItemText(" ".join(f"word{n}" for n in random.integers(60, size=4))) for _ in range(130)]
    anchors = 2 * np.arange(120)
    index = TextIndex.of(anchors, texts[:120], np.empty((120, 0)), random.normal(size=(120, 8)) / 3)
    dense, new = index.matrix.toarray(), index.vectors_of(texts[120:])
    places, similarities = index.nearest(new, None, np.empty(0, int))
    truth = new.toarray() @ dense.T
    np.testing.assert_allclose(np.sort(similarities), np.sort(truth)[:, -NEIGHBOURS:], atol=1e-5)
    np.testing.assert_allclose(np.take_along_axis(truth, places, 1), similarities, atol=1e-5)
    mean, _ = index.mean_of(np.array([4, 5, 10]), np.array([1, 1, -0.5], np.float32))
    np.testing.assert_allclose(mean, (dense[2] - dense[5] / 2) / 2.5, atol=1e-6)


def test_terms_ignore_case_accents_and_markup_and_never_change():
    def terms(**fields):
        return sorted(terms_of([ItemText(**fields)])[1].tolist())

    assert terms(title="Café, NOIR", description="<p>Dark</p>") == terms(
        title="cafe noir", description="dark"
    )
    assert set(terms(title="東京の夜")) & set(terms(title="東京物語"))
    assert terms(title="ab", labels=("C",)) == [849597708, 11058013024, 17149045389]


def test_poisson_regression_finds_planted_weights():
    random, planted = np.random.default_rng(0), np.array([-3, 1.5, -0.7])
    inputs = np.column_stack([np.ones(40_000), random.normal(size=(40_000, 2))])
    exposures = random.uniform(0.5, 2, len(inputs))
    found = random.poisson(exposures * np.exp(inputs @ planted))
    np.testing.assert_allclose(fit_poisson(inputs, exposures, found, np.zeros(3)), planted, atol=0.05)


def test_news_fades_sooner_than_a_steady_catalogue():
    random = np.random.default_rng(0)
    steady, news = random.zipf(1.3, 20_000) % 400, np.arange(20_000) // 50 + random.integers(3, size=20_000)
    (horizon, mass), (_, steady_mass) = _fading(news, 403), _fading(steady, 403)
    assert horizon <= 150
    assert 10 * mass < steady_mass


def test_one_person_counts_once_and_makes_no_trend():
    live = LiveScorer(np.full(3, 1 / 3), NO_TIME, 1_000.0, 1_000.0, 0.0)
    found = live.count(np.array([7, 7, 7, 8, 9]), np.array([0, 0, 0, 1, 1]), np.arange(5)[::-1])
    np.testing.assert_allclose(found.counts, [1, 2], atol=0.01)
    assert (found.rises > 0).tolist() == [False, True, False]
    assert found.rising.tolist() == [1]


def test_a_rarely_seen_item_reaches_those_who_like_its_kind_and_survives_storage():
    ratings = ratings_from([*genre_fans(), {"rare": 5, "flop0": 1}])
    texts = {item: ItemText(item.rstrip("0123456789")) for item in ratings.vocabulary.ids}
    texts["rare"] = ItemText("space")
    plain, informed = (trained(ratings, TrainingOptions(restarts=1), each) for each in ({}, texts))
    informed = storage.from_bytes(storage.to_bytes(informed))

    def rank(model, genre):
        fan = Profile({f"{genre}{n:02}": 5 for n in range(0, 20, 2)})
        return model.recommend(fan, page(model, 1_000)).items.index("rare")

    assert rank(informed, "space") + 10 < min(rank(plain, "space"), rank(informed, "crime"))
    similar = informed.similar(["rare"], page(informed, 5)).items
    assert all(item.startswith("space") for item in similar)
