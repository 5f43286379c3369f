"""What users should notice in lists and questions, on fans of three genres."""

from dataclasses import replace

import numpy as np
import pytest

from models.data.options import MODEL_NAMES, TrainingOptions
from models.data.profile import Profile
from models.ranking.onboarding import STRATEGIES
from models.version.pages import Page
from tests.models.planted import genre_fans, ratings_from
from tests.models.support import page, shorten, trained

FAVOURITES = [f"space{n:02}" for n in (0, 4, 6, 8, 10)]


@pytest.fixture(scope="module", params=[name for name in MODEL_NAMES if name != "dm-paper"])
def model(request):
    return trained(ratings_from(genre_fans()), TrainingOptions(request.param, restarts=2))


def test_a_stranger_gets_what_is_both_known_and_liked(model):
    found = model.recommend(Profile(), page(model, 8))
    assert all(item.startswith("classic") for item in found.items)
    assert found.because == [[]] * 8


def test_favourites_give_a_personal_list_with_reasons(model):
    found = model.recommend(Profile(dict.fromkeys(FAVOURITES, 5)), page(model, 5))
    assert found.items[0] == "space02"
    longer = model.recommend(Profile(dict.fromkeys(FAVOURITES, 5)), page(model, 20)).items
    assert {item.rstrip("0123456789") for item in longer} == {"space", "classic"}
    assert not set(found.items) & set(FAVOURITES)
    is_of_kind = [item.startswith("space") for item in found.items]
    assert [bool(reasons) for reasons in found.because] == is_of_kind
    assert all(set(reasons) <= set(FAVOURITES) for reasons in found.because)
    limited = model.recommend(
        Profile(dict.fromkeys(FAVOURITES, 5)), page(model, 5, may_name="space04".__eq__)
    )
    allowed = [[each for each in reasons if each == "space04"] for reasons in found.because]
    assert any(allowed)
    assert (limited.items, limited.because) == (found.items, allowed)


@pytest.mark.parametrize(
    "blend",
    [[0.7, 0.8, 0.1, 1.2, 0.8], [2, 0.5, -0.3, 0.5, 0.2], [0.1, 0.5, -0.3, 6, 3]],
    ids=str,
)
def test_the_same_items_disliked_give_another_list(model, blend):
    names = ("knows", "likes", "popularity", "closeness", "affinity")
    weights = model.ranker.weights | {
        name: [own, *model.ranker.weights[name][1:]] for name, own in zip(names, blend, strict=True)
    }
    blended = replace(model, ranker=replace(model.ranker, weights=weights))
    loved, hated = (
        set(blended.recommend(Profile(dict.fromkeys(FAVOURITES, rating)), page(model, 10)).items)
        for rating in (5, 1)
    )
    assert len(loved & hated) < 5


def test_pages_and_filters_keep_one_order(model):
    profile = Profile({"space00": 5}, {"crime00": None})
    whole = model.recommend(profile, page(model, 1000)).items
    assert sorted([*whole, "space00"]) == list(model.items.ids)
    assert model.recommend(profile, page(model, 7, offset=3)).items == whole[3:10]
    crime = np.array([item.startswith("crime") for item in model.items.ids])
    assert model.recommend(profile, Page(crime, 1000)).items == [
        item for item in whole if item.startswith("crime")
    ]


def test_similar_items_begin_with_the_series(model):
    assert sorted(model.similar(["crime00"], page(model, 3)).items) == ["crime01", "crime02", "crime03"]
    assert model.similar(["never seen"], page(model, 2)).items == ["flop0", "flop1"]


@pytest.mark.parametrize("strategy", ["bayesian", "prediction-error"])
def test_a_batch_is_not_one_series(model, strategy):
    batch = model.questions(Profile(), page(model, 5), strategy)
    series = [item[:-2] for item in batch.items if item[-2:] in ("00", "01", "02", "03")]
    assert len(series) == len(set(series))
    assert not any(item.startswith("gem") for item in batch.items)
    assert batch.scores == sorted(batch.scores, reverse=True)


def test_dont_know_leads_to_the_remaining_genre(model):
    answers = {f"{genre}{n:02}": None for genre in ("crime", "space") for n in (0, 4, 5, 6)}
    asked = model.questions(Profile(answers=answers), page(model, 1), "bayesian").items[0]
    assert not asked.startswith(("crime", "space"))
    assert "romance00" in model.recommend(Profile(answers=answers), page(model, 5)).items


def test_questions_stop_being_worth_asking(model):
    assert model.worth_asking(Profile(), page(model))
    fan = genre_fans(1, seed=1)[0]
    told = {item: fan.get(item) for item in model.items.ids if not item.startswith("gem")}
    assert not model.worth_asking(Profile(answers=told), page(model))


def test_the_metrics_beat_the_baselines(model):
    metrics = model.record["metrics"]
    assert metrics["held_out_users"] == 300
    assert metrics["ndcg"] > 1.1 * metrics["most_liked_ndcg"]
    assert metrics["rmse"] < 1.05 * metrics["bias_rmse"]


def test_tiny_data_gets_the_fixed_blend():
    model = trained(ratings_from(genre_fans(10)), TrainingOptions(restarts=1))
    assert model.record["ranker"] == "fixed"
    assert model.record["blend"] == {
        each.name: each.weight for each in model.ranker.features if not each.is_fixed
    }
    assert model.record["metrics"].keys() == {"training_log_loss", "held_out_users"}


def test_one_odd_rater_does_not_choose_the_questions():
    random = np.random.default_rng(0)
    users = [
        {f"common{item}": 5 if item % 2 == user % 2 else 1 for item in random.choice(30, 10, replace=False)}
        for user in range(60)
    ]
    odd = {f"obscure{item}": 5 for item in range(23)}
    model = trained(ratings_from([*users, odd]), TrainingOptions(restarts=2))
    asked = model.questions(Profile(), page(model, 5), "bayesian").items
    assert all(item.startswith("common") for item in asked)


def test_a_shortlist_keeps_filters_exact_and_lists_whole(model, monkeypatch):
    profile = Profile(dict.fromkeys(FAVOURITES, 5))
    gems = np.array([item.startswith("gem") for item in model.items.ids])
    top = model.recommend(profile, page(model, 5)).items
    shorten(monkeypatch, 48, 12)  # a quarter of the shortlist goes to the most popular
    assert model.recommend(profile, page(model, 5)).items == top  # the favourites' neighbours are on it
    whole = model.recommend(profile, page(model, 1000))
    assert sorted([*whole.items, *FAVOURITES]) == list(model.items.ids)
    assert model.recommend(profile, page(model, 9, offset=150)).items == whole.items[150:159]
    found = [
        model.recommend(profile, Page(gems)),
        model.similar(["space00"], Page(gems)),
        *(model.questions(profile, Page(gems), strategy) for strategy in STRATEGIES),
    ]
    assert all(len(set(each.items)) == 10 and all("gem" in item for item in each.items) for each in found)
