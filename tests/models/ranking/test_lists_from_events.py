from dataclasses import replace

import numpy as np
import pytest

from models.data.activity import NO_TIME, Activity, Descriptions, Rows
from models.data.profile import DAY, Event
from models.data.profile import Profile
from models.data.vocabulary import Vocabulary
from models.evaluation.next_items import Plan, next_items
from models.ranking import shortlist
from models.data.options import TrainingOptions
from models.training.trainer import train
from models.version import storage
from tests.models.planted import STARS, ratings_from
from tests.models.visitors import ITEMS, NOW, START, activity_of, columns, visitor, walks

EVERYTHING = np.ones(len(ITEMS), np.bool_)


@pytest.fixture(scope="module")
def model():
    return storage.from_bytes(storage.to_bytes(train(None, TrainingOptions(), activity=activity_of(walks()))))


def listed(model, profile, n=10, offset=0, eligible=EVERYTHING):
    return model.recommend(profile, eligible, n, offset)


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
    assert (
        train(None, TrainingOptions(), activity=activity_of(rows)).record["metrics"]["next_hit_rate"] < 0.08
    )


def test_reasons_are_the_events_that_lead_there(model):
    found = listed(model, visitor("a05", "c11", "c12"), 100)
    because = dict(zip(found.items, found.because, strict=True))
    assert (because["c13"][0], because["a06"], found.is_personal) == ("c12", ["a05"], True)
    assert found.ratings == [None] * 100
    assert not any(model.recommend(visitor("c12"), EVERYTHING, 5, reasons_from=()).because)
    again = listed(model, visitor("c12", repeats=True), len(ITEMS))
    assert again.because[again.items.index("c12")] == ["c12"]


@pytest.mark.parametrize("others", [{}, {"picks": {"e01": True}}, {"disliked": ["a06"]}])
@pytest.mark.parametrize("share", [1, 0.9, 0.02, 0])
def test_pages_hold_every_eligible_item_once_in_falling_order(model, others, share):
    eligible, profile = np.random.default_rng(0).random(len(ITEMS)) < share, visitor("a04", "a05", **others)
    whole = listed(model, profile, 1_000, eligible=eligible)
    assert sorted(whole.items) == sorted(set(np.array(ITEMS)[eligible]) - profile.known)
    assert whole.scores == sorted(whole.scores, reverse=True)
    assert len(ITEMS) > shortlist.SIZE + 50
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
    related = model.scorers["related"].table.as_matrix()[model.items.positions(["c11", "c12"])]
    linked = set(model.items.at(related.indices))
    assert {item[0] for item in linked} > {"c"}
    assert {item[0] for item, own in zip(found.items, found.because, strict=True) if own} == {"c"}


def test_similar_items_and_grids_need_no_ratings(model):
    assert {item[0] for item in model.similar(["d20"], EVERYTHING, 5).items} == {"d"}
    shown = model.grid(visitor("d20", "d21"), EVERYTHING, 12).items
    assert len(set(shown) - {"d20", "d21"}) == 12
    assert {item[0] for item in listed(model, Profile(picks={"d20": True, "d22": True}), 3).items} == {"d"}
    assert len(model.with_scale(STARS).questions(Profile({"d20": 5}), EVERYTHING, 3, "bayesian").items) == 3


@pytest.mark.parametrize("count", [1, 2, 30])
def test_a_tiny_log_gives_fixed_weights(count):
    rows = walks(4)[:count]
    model = storage.from_bytes(storage.to_bytes(train(None, TrainingOptions(), activity=activity_of(rows))))
    model.warm_up()
    assert (model.record["ranker"], model.record["metrics"]) == ("fixed", {})
    everything = np.ones(len(model.items), np.bool_)
    assert len(listed(model, visitor(rows[0][1]), 100, eligible=everything).items) == len(model.items) - 1


def test_titles_relate_items_that_nobody_had_together():
    rows = [(n, item, "view", START + n, None) for n, item in enumerate("abcd")]
    titles = {"a": "Red kettle", "b": "Garden hose", "c": "Desk lamp", "d": "Blue kettle"}
    model = train(None, TrainingOptions(), activity=activity_of(rows, titles))
    assert listed(model, visitor("d"), eligible=np.ones(4, np.bool_)).items[0] == "a"


def as_ratings(rows, time=None):
    """The same walks as five-star ratings."""
    users = {}
    for user, item, *_ in rows:
        users.setdefault(user, {})[item] = 5
    found, (items, _) = columns(list({row[:2]: row for row in rows}.values()), Vocabulary(ITEMS))
    times = found.times if time is None else np.full_like(found.times, time)
    return (
        ratings_from(users.values()),
        Rows(found.users, found.items, 0 * found.types, times, 5.0 + 0 * times),
        items,
    )


def test_the_ranker_learns_from_the_times_of_ratings():
    ratings, rows, items = as_ratings(walks())
    activity = Activity.of(Rows.none(), rows, (items, Vocabulary([])), STARS, Descriptions({}, {}), NOW)
    model = train(ratings, TrainingOptions(restarts=1), activity=activity)
    rated = dict.fromkeys(["a04", "a05", "c11", "c12"], 5)
    for order, following in ((list(rated), "c13"), (["c11", "c12", "a04", "a05"], "a06")):
        times = {item: START + n * DAY for n, item in enumerate(order)}
        assert listed(model, Profile(rated, times=times)).items[0] == following
    assert "events" not in model.record
    hated = dict.fromkeys(rated, 1)
    assert listed(model, Profile(hated, times=times)) == listed(model, Profile(hated))


@pytest.mark.parametrize("time", [NO_TIME, START])
def test_ratings_with_no_real_times_have_no_order(time):
    _, rows, items = as_ratings(walks(50), time)
    assert Activity.of(Rows.none(), rows, (items, Vocabulary([])), STARS, Descriptions({}, {}), NOW) is None


def test_evaluation_compares_on_the_same_users_and_can_leave_repeats_out():
    rows = walks(400)
    rows += [(user, item, kind, time + 1, value) for user, item, kind, time, value in rows]

    def figures(**plan):
        found = next_items(*columns(rows), Descriptions({}, {}), Plan(**plan), NOW, lambda _: None)
        return {row["model"]: row for row in found}

    found = figures()
    assert (
        found["foretaste"]["ndcg"] > found["own-history"]["ndcg"] > 0.4 > found["recent-popularity"]["ndcg"]
    )
    found = figures(repeats=False, test_users=20)
    assert (list(found), found["foretaste"]["users"]) == (["foretaste", "recent-popularity"], 20)
    assert found["recent-popularity"]["ndcg_diff_high"] < 0


def test_an_unknown_item_or_type_changes_little(model):
    profile = visitor("c11", "c12", kind="never seen")
    assert (
        listed(model, replace(profile, events=[*profile.events, Event("?", "view", NOW + DAY)])).items[0]
        == "c13"
    )
