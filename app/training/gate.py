"""The quality gate, which decides whether a scheduled model may go live.

Its lists and the active version's are compared on the same held-out people, for each kind of request.
"""

import math
from collections.abc import Iterator, Mapping

from scipy.special import stdtrit

from models.training.measuring import Difference
from models.version.record import ListKind, Metrics, Record

LIST_NAMES: dict[ListKind, str] = {
    "ratings": "lists for a few ratings",
    "picks": "lists for picked covers",
    "one_view": "lists for one view",
    "similar": "similar items",
    "several_views": "lists for several views",
    "next": "lists of what comes next",
}
_SLACK = 0.01  # a difference this small is never worth keeping a stale model for
_LIST_SLACK, _CONFIDENCE = 0.02, 0.995  # high enough that six comparisons a day seldom fail by chance
# The per-user standard deviation as a share of the RMSE: unpaired, and paired with a baseline.
_RMSE_SPREAD, _PAIRED_RMSE_SPREAD = 0.4, 0.15
_NDCG_SPREAD = 0.75  # as a share of √(m (1 − m)), the largest deviation of a 0-to-1 score with mean m
_FEWEST_COMPARED = 5
FEWEST_FOR_BASELINES = 30  # a baseline is the best of several, which flatters it on fewer users
# These may lose to the bestsellers among people who have read everything.
FOLLOW_ONE_ITEM: tuple[ListKind, ...] = ("one_view", "similar")


def passes_gate(new: Record, active: Record, lists: Mapping[ListKind, Difference] | None) -> tuple[bool, str]:
    """Return whether the new model passes, and why.

    `active` is empty if no version is active. `lists` is None if that version has no trial to compare with.
    """
    own, old = new["metrics"], active.get("metrics", {})
    if not all(math.isfinite(value) for value in own.values() if isinstance(value, float)):
        return False, "Its held-out metrics are not finite."
    # Beside measured ratings, a few events or ratings' times may come and go as a signal.
    rests_on_events = active.get("events") and new.get("events") and "rmse" not in own
    needed = ["rmse", "next_ndcg"] if rests_on_events else ["rmse"]
    if any(name in old and name not in own for name in needed):
        return False, "There are now too few users to measure it, unlike the active version."
    if not (own.get("lists") or "rmse" in own):
        return True, "There are too few users to measure it, and no measured version to keep."
    faults = [
        *_against_baselines(own),
        *(_by_stored_figures(own, old) if lists is None else _side_by_side(lists)),
    ]
    if "rmse" in own and "rmse" in old:
        faults += _ratings_against_active(own, old, same_scale=new["scale"] == active.get("scale"))
    if faults:
        return False, f"On held-out users, {'; '.join(faults)}."
    is_compared = lists or own.keys() & old.keys() & {"rmse", "next_ndcg"}
    references = "the baselines or the active version" if is_compared else "the baselines"
    return True, f"On held-out users, it is not clearly worse than {references}."


def is_clearly_worse(difference: Difference) -> bool:
    users, found, active, error = difference
    if users < _FEWEST_COMPARED:
        return False
    return active - found > _LIST_SLACK * active + float(stdtrit(users - 1, _CONFIDENCE)) * error


def is_clearly_below(ndcg: float, other: float, users: int) -> bool:
    """For a list and a baseline, of which only the means are known."""
    return users >= FEWEST_FOR_BASELINES and other - ndcg > _ndcg_margin(other, users)


def _side_by_side(lists: Mapping[ListKind, Difference]) -> Iterator[str]:
    for kind, own in lists.items():
        if is_clearly_worse(own):
            fault = _fault(_ndcg_of(kind), own.ndcg, "the active version", own.other_ndcg)
            yield f"{fault} for the same {own.users:,} users"


def _by_stored_figures(own: Metrics, old: Metrics) -> Iterator[str]:
    """Compare with the active version's recorded metrics, where it has no trial.

    Those are of other people and other days, so a fall that the baseline shares is excused.
    """
    lists = own.get("lists", {})
    stored: dict[ListKind, tuple[int, float, float]] = {}
    if "ndcg" in old:
        stored["ratings"] = old["held_out_users"], old["ndcg"], old["most_liked_ndcg"]
    if "next_ndcg" in old:
        stored["next"] = (
            old["next_users"],
            old["next_ndcg"],
            max(old["recent_popularity_ndcg"], old["own_history_ndcg"]),
        )
    for kind, (users, active, baseline) in stored.items():
        if found := lists.get(kind):
            harder = max(
                0, baseline - max(found["popular_ndcg"], own["own_history_ndcg"] if kind == "next" else 0)
            )
            if active - found["ndcg"] - harder > _ndcg_margin(active, _effective_size(found["users"], users)):
                yield _fault(_ndcg_of(kind), found["ndcg"], "the active version", active)


def _against_baselines(own: Metrics) -> Iterator[str]:
    if "rmse" in own and _error_is_worse(
        own["rmse"], own["bias_rmse"], _PAIRED_RMSE_SPREAD, own["held_out_users"]
    ):
        yield _fault("RMSE", own["rmse"], "the bias baseline", own["bias_rmse"])
    for kind, found in own.get("lists", {}).items():
        baselines = {"the popular list": found["popular_ndcg"]} if kind not in FOLLOW_ONE_ITEM else {}
        baselines |= {"their own history": own["own_history_ndcg"]} if kind == "next" else {}
        for name, baseline in baselines.items():
            if is_clearly_below(found["ndcg"], baseline, found["users"]):
                yield _fault(_ndcg_of(kind), found["ndcg"], name, baseline)


def _ratings_against_active(own: Metrics, old: Metrics, *, same_scale: bool) -> Iterator[str]:
    users = _effective_size(own["held_out_users"], old["held_out_users"])
    if same_scale:
        if _error_is_worse(own["rmse"], old["rmse"], _RMSE_SPREAD, users):
            yield _fault("RMSE", own["rmse"], "the active version", old["rmse"])
    elif own["bias_rmse"] and old["bias_rmse"]:
        share, old_share = own["rmse"] / own["bias_rmse"], old["rmse"] / old["bias_rmse"]
        if _error_is_worse(share, old_share, _PAIRED_RMSE_SPREAD, users):
            yield _fault("RMSE as a share of the bias baseline's", share, "the active version", old_share)


def _effective_size(users: int, other_users: int) -> float:
    """The sample size of a difference between different users, whose variances add."""
    return 1 / (1 / users + 1 / other_users)


def _error_is_worse(error: float, reference: float, spread: float, users: float) -> bool:
    return error > reference * (1 + _SLACK + 2 * spread / math.sqrt(users))


def _ndcg_margin(mean: float, users: float) -> float:
    return _SLACK + 2 * _NDCG_SPREAD * math.sqrt(max(0, mean * (1 - mean)) / users)


def _ndcg_of(kind: ListKind) -> str:
    return f"nDCG of {LIST_NAMES[kind]}"


def _fault(metric: str, value: float, reference: str, reference_value: float) -> str:
    return f"its {metric} is {value:.3f}, clearly worse than {reference}'s {reference_value:.3f}"
