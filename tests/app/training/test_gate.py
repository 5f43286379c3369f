"""The verdict, from figures alone."""

import pytest

from app.training.gate import passes_gate
from models.training.measuring import Difference

STARS, PERCENT = {"min": 1, "max": 5, "step": 1}, {"min": 0, "max": 100, "step": None}
UNMEASURED = {"scale": STARS, "metrics": {"held_out_users": 0, "training_log_loss": 1.2}}


def judged(new, active, lists=None):
    return passes_gate(new, active, lists)


def record(users=400, scale=STARS, without=(), **changes):
    metrics = {"rmse": 0.9, "bias_rmse": 1.0, "ndcg": 0.35, "most_liked_ndcg": 0.25, **changes}
    kept = {name: value for name, value in metrics.items() if name not in without}
    figures = {"users": users, "ndcg": metrics["ndcg"], "popular_ndcg": metrics["most_liked_ndcg"]}
    lists = {"ratings": figures} if "ndcg" in kept else {}
    return {"scale": scale, "metrics": {"held_out_users": users, "lists": lists, **kept}}


@pytest.mark.parametrize(
    ("worse", "active", "named"),
    [
        ({"rmse": 1.05}, None, "RMSE is 1.050, clearly worse than the bias baseline's 1.000"),
        ({"ndcg": 0.19}, None, "a few ratings is 0.190, clearly worse than the popular list's 0.250"),
        ({"rmse": 1.0}, {}, "RMSE is 1.000, clearly worse than the active version's 0.900"),
        ({"ndcg": 0.26}, {}, "a few ratings is 0.260, clearly worse than the active version's 0.350"),
    ],
)
def test_a_gap_that_is_clear_on_many_users_is_noise_on_few(worse, active, named):
    def verdict(users):
        return judged(record(users, **worse), {} if active is None else record(users))

    passed, reason = verdict(400)
    assert (passed, named in reason) == (False, True)
    assert verdict(30)[0]


def test_few_users_do_not_excuse_everything():
    assert not judged(record(30, rmse=1.2, bias_rmse=1.2), record(30))[0]


def test_the_noise_of_the_active_record_counts_too():
    assert judged(record(400, rmse=1.0), record(30))[0]


def test_errors_on_different_scales_are_compared_by_their_baselines():
    assert judged(record(scale=PERCENT, rmse=22.5, bias_rmse=25), record())[0]
    assert not judged(record(), record(scale=PERCENT, rmse=15, bias_rmse=25))[0]


def test_lists_may_get_harder_for_everyone():
    assert judged(record(ndcg=0.2, most_liked_ndcg=0.1), record())[0]


def test_missing_metrics_refuse_only_a_model_that_would_replace_a_measured_one():
    assert judged(UNMEASURED, {})[0]
    assert judged(UNMEASURED, UNMEASURED)[0]
    assert judged(record(), UNMEASURED)[0]
    assert not judged(UNMEASURED, record())[0]
    no_lists = record(without=("ndcg", "most_liked_ndcg"))
    assert judged(no_lists, record())[0]
    assert judged(record(), no_lists)[0]


def test_odd_numbers_give_a_verdict():
    assert not judged(record(rmse=float("nan")), record())[0]
    perfect = record(rmse=0.0, bias_rmse=0.0, ndcg=1.0, most_liked_ndcg=1.0)
    assert judged(perfect, record(scale=PERCENT))[0]


def of_events(ndcg=0.3, recent=0.1, own=0.2, users=1_000):
    metrics = {"next_ndcg": ndcg, "recent_popularity_ndcg": recent, "own_history_ndcg": own}
    lists = {"next": {"users": users, "ndcg": ndcg, "popular_ndcg": recent}}
    return {"events": 9_000, "metrics": {"next_users": users, "lists": lists, **metrics}}


@pytest.mark.parametrize(
    ("worse", "named"),
    [
        ({"recent": 0.36}, "popular list"),
        ({"own": 0.36}, "own history"),
        ({"ndcg": 0.22}, "active version"),
    ],
)
def test_a_version_of_events_is_judged_by_what_came_next(worse, named):
    passed, reason = judged(of_events(**worse), of_events())
    assert (passed, named in reason) == (False, True)
    assert judged(of_events(**worse, users=30), of_events())[0]


def test_the_next_items_may_get_harder_but_must_stay_measured():
    assert judged(of_events(0.15, 0.02, 0.05), of_events())[0]
    assert judged(of_events(), {})[0]
    assert not judged({"events": 9, "metrics": {}}, of_events())[0]


@pytest.mark.parametrize(
    ("difference", "passes"),
    [
        (Difference(300, 0.20, 0.30, 0.01), False),
        (Difference(300, 0.20, 0.30, 0.05), True),  # within the noise
        (Difference(300, 0.297, 0.30, 0.0), True),  # sure, but slight
        (Difference(300, 0.20, 0.30, 0.03), False),
        (Difference(8, 0.20, 0.30, 0.03), True),  # so few tell little of the noise itself
        (Difference(4, 0.0, 1.0, 0.0), True),  # a few who agree by chance
        (Difference(300, 0.40, 0.30, 0.01), True),
    ],
)
def test_one_kind_that_is_clearly_worse_is_not_made_up_for_by_another(difference, passes):
    passed, reason = judged(
        record(), record(), {"ratings": Difference(300, 0.9, 0.3, 0.01), "picks": difference}
    )
    assert (passed, "picked covers is 0.200" in reason) == (passes, not passes)


def test_the_same_people_count_instead_of_the_stored_figures():
    assert judged(record(ndcg=0.26), record(), {"ratings": Difference(300, 0.26, 0.26, 0.01)})[0]


@pytest.mark.parametrize(
    ("kind", "passes"), [("one_view", True), ("similar", True), ("several_views", False), ("picks", False)]
)
def test_only_a_list_that_follows_one_item_may_lose_to_the_bestsellers(kind, passes):
    new = record()
    new["metrics"]["lists"][kind] = {"users": 300, "ndcg": 0.1, "popular_ndcg": 0.3}
    assert judged(new, {})[0] == passes


def test_a_handful_of_users_cannot_show_that_lists_lose_to_a_baseline():
    assert judged(of_events(ndcg=0.0, recent=0.4, users=8), {})[0]
    assert not judged(of_events(ndcg=0.0, recent=0.4, users=30), {})[0]


def test_a_few_events_beside_measured_ratings_need_not_stay_measured():
    active = record(next_users=7, next_ndcg=0.3, recent_popularity_ndcg=0.1, own_history_ndcg=0.1)
    assert judged(record() | {"events": 900}, active | {"events": 800})[0]
