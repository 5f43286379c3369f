from dataclasses import replace

import numpy as np
import pytest

from models.compute.shards import LocalShards
from models.data.dataset import Dataset, Descriptions, People
from models.data.interactions import NO_TIME, RATING, Interactions
from models.data.options import TrainingOptions
from models.data.profile import DAY, Event, Profile
from models.data.vocabulary import Vocabulary
from models.scorers.base import SHORTLIST
from models.version import storage
from models.version.pages import Page
from models.version.warm_up import warm_up
from tests.models.planted import STARS, ratings_from
from tests.models.support import page, trained
from tests.models.visitors import ITEMS, NOW, START, columns, dataset_of, visitor, walks

EVERYTHING = np.ones(len(ITEMS), np.bool_)


@pytest.fixture(scope="module")
def model():
    return storage.from_bytes(storage.to_bytes(trained(dataset_of(walks()))))


def listed(model, profile, n=10, offset=0, eligible=EVERYTHING):
    return model.recommend(profile, Page(eligible, n, offset))


def test_the_list_follows_the_order_of_the_visit(model):
    assert listed(model, visitor("a05", "c10", "c11", "c12")).items[0] == "c13"
    assert listed(model, visitor("c10", "a03", "a04", "a05")).items[0] == "a06"


def test_it_learns_that_a_type_is_noise(model):
    worths = {each["type"]: each["worth"] for each in model.record["event_types"]}
    assert worths["glimpse"] < 0.2 < 1 < worths["view"]
    seen = visitor("a04", "a05", "c10")
    glimpsed = replace(seen, events=[*seen.events[:2], seen.events[2]._replace(type="glimpse")])
    assert listed(model, glimpsed).items[0] == "a06"


def test_its_metrics_beat_both_baselines(model):
    metrics = model.record["metrics"]
    assert model.record["ranker"] != "fixed"
    assert (
        metrics["next_ndcg"] > 0.7 > 0.1 > max(metrics["recent_popularity_ndcg"], metrics["own_history_ndcg"])
    )


def test_nothing_is_found_in_noise():
    """Or the cut would leak."""
    random = np.random.default_rng(0)
    rows = [(user, str(random.choice(ITEMS)), "view", time, None) for user, _, _, time, _ in walks()]
    assert trained(dataset_of(rows)).record["metrics"]["next_hit_rate"] < 0.08


def test_reasons_are_the_events_that_lead_there(model):
    found = listed(model, visitor("a05", "c11", "c12"), 100)
    because = dict(zip(found.items, found.because, strict=True))
    assert (because["c13"][0], because["a06"], found.is_personal) == ("c12", ["a05"], True)
    assert found.ratings == [None] * 100
    assert not any(model.recommend(visitor("c12"), page(model, 5, may_name=lambda _item: False)).because)
    again = listed(model, visitor("c12", repeats=True), len(ITEMS))
    assert again.because[again.items.index("c12")] == ["c12"]


@pytest.mark.parametrize("others", [{}, {"picks": {"e01": True}}, {"disliked": ["a06"]}])
@pytest.mark.parametrize("share", [1, 0.9, 0.02, 0])
def test_pages_hold_every_eligible_item_once_in_falling_order(model, others, share):
    eligible, profile = np.random.default_rng(0).random(len(ITEMS)) < share, visitor("a04", "a05", **others)
    whole = listed(model, profile, 1_000, eligible=eligible)
    assert sorted(whole.items) == sorted(set(np.array(ITEMS)[eligible]) - profile.known)
    assert whole.scores == sorted(whole.scores, reverse=True)
    assert len(ITEMS) > SHORTLIST + 50
    pages = [listed(model, profile, 35, offset, eligible) for offset in range(0, len(ITEMS), 35)]
    assert [item for each in pages for item in each.items] == whole.items
    assert [score for each in pages for score in each.scores] == pytest.approx(whole.scores, rel=1e-4)


def test_a_dislike_pushes_the_like_of_it_down(model):
    def found(**others):
        return listed(model, visitor("a04", "c10", "a05", "c11", "a06", **others), len(ITEMS)).items

    assert found()[0] == "a07"
    assert found(disliked=["a09"])[0] == "c12"
    assert "a07" not in found(disliked=["a07"])


def test_events_on_an_item_that_was_rated_low_do_not_count(model):
    def found(rating):
        return listed(
            model.with_scale(STARS), visitor("c10", "a04", "a05", ratings={"a04": rating, "a05": rating})
        )

    assert (found(5).items[0], found(1).items[0]) == ("a06", "c11")


def test_a_weak_link_is_no_reason(model):
    found = listed(model, visitor("c11", "c12"), len(ITEMS))
    related = model.ranker.scorers["related"].table.as_matrix()[model.items.positions(["c11", "c12"])]
    linked = set(model.items.at(related.indices))
    assert {item[0] for item in linked} > {"c"}
    assert {item[0] for item, own in zip(found.items, found.because, strict=True) if own} == {"c"}


def test_similar_items_and_grids_need_no_ratings(model):
    assert {item[0] for item in model.similar(["d20"], page(model, 5)).items} == {"d"}
    shown = model.grid(visitor("d20", "d21"), page(model, 12)).items
    assert len(set(shown) - {"d20", "d21"}) == 12
    assert {item[0] for item in listed(model, Profile(picks={"d20": True, "d22": True}), 3).items} == {"d"}
    assert len(model.with_scale(STARS).questions(Profile({"d20": 5}), page(model, 3), "bayesian").items) == 3


@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_tiny_log_gives_fixed_weights(count):
    rows = walks(4)[:count]
    model = storage.from_bytes(storage.to_bytes(trained(dataset_of(rows))))
    warm_up(model)
    assert (model.record["ranker"], model.record["metrics"]) == ("fixed", {})
    everything = np.ones(len(model.items), np.bool_)
    assert len(listed(model, visitor(rows[0][1]), 100, eligible=everything).items) == len(model.items) - 1


def test_titles_relate_items_that_nobody_had_together():
    rows = [(f"u{n}", item, "view", START + n, None) for n, item in enumerate("abcd")]
    titles = {"a": "Red kettle", "b": "Garden hose", "c": "Desk lamp", "d": "Blue kettle"}
    model = trained(dataset_of(rows, titles))
    assert listed(model, visitor("d"), eligible=np.ones(4, np.bool_)).items[0] == "a"


def as_ratings(rows, time=None):
    """The same walks as five-star ratings."""
    users = {}
    for user, item, *_ in sorted(rows):
        users.setdefault(user, {})[item] = 5
    ratings = ratings_from(users.values())
    found, keys, _ = columns(list({row[:2]: row for row in rows}.values()), ratings.vocabulary)
    times, ones = found.times if time is None else np.full_like(found.times, time), np.ones_like(found.kinds)
    found = found._replace(kinds=RATING * ones, types=-ones, times=times, values=5.0 * ones)
    people = People(ratings, keys, Interactions.of(found, keys, NOW))
    return Dataset.of(LocalShards([people]), Descriptions(ratings.vocabulary), Vocabulary([]), STARS)


def test_the_ranker_learns_from_the_times_of_ratings():
    model = trained(as_ratings(walks()), TrainingOptions(restarts=1))
    rated = dict.fromkeys(["a04", "a05", "c11", "c12"], 5)
    for order, following in ((list(rated), "c13"), (["c11", "c12", "a04", "a05"], "a06")):
        times = {item: START + n * DAY for n, item in enumerate(order)}
        assert listed(model, Profile(rated, times=times)).items[0] == following
    assert "events" not in model.record
    hated = dict.fromkeys(rated, 1)
    assert listed(model, Profile(hated, times=times)) == listed(model, Profile(hated))


@pytest.mark.parametrize("time", [NO_TIME, START])
def test_ratings_with_no_real_times_have_no_order(time):
    data = as_ratings(walks(50), time)
    assert (len(data.log), data.worths.orders_ratings) == (0, False)


def test_an_unknown_item_or_type_changes_little(model):
    profile = visitor("c11", "c12", kind="never seen")
    assert (
        listed(model, replace(profile, events=[*profile.events, Event("?", "view", NOW + DAY)])).items[0]
        == "c13"
    )
