"""The quality gate, which decides from held-out metrics whether a scheduled model may go live.

"Clearly worse" means worse by more than two standard errors for that number of held-out users.
"""

import math
from collections.abc import Iterator

from models.version.record import Metrics, Record

_SLACK = 0.01  # a difference this small is never worth keeping a stale model for
# The per-user standard deviation as a share of the RMSE: unpaired, and paired with a baseline.
_RMSE_SPREAD, _PAIRED_RMSE_SPREAD = 0.4, 0.15
_NDCG_SPREAD = 0.75  # as a share of √(m (1 − m)), the largest deviation of a 0-to-1 score with mean m


def passes_gate(new: Record, active: Record) -> tuple[bool, str]:
    """Return whether the new model passes, and why. `active` is empty if no version is active."""
    own, old = new["metrics"], active.get("metrics", {})
    if not all(math.isfinite(value) for value in own.values() if isinstance(value, float)):
        return False, "Its held-out metrics are not finite."
    faults: list[str] = []
    groups, references = [], "the baselines"
    if "rmse" in own:
        faults += _against_baselines(own)
        if "rmse" in old:
            faults += _against_active(own, old, same_scale=new["scale"] == active.get("scale"))
        groups.append(f"{own['held_out_users']:,} held-out users")
    if "next_ndcg" in own:
        faults += _next_items(own, old)
        groups.append(f"what {own['next_users']:,} users did next")
    # Ratings' times may come and go as a signal, so only a version of events must be measured by them.
    needed = ["rmse", "next_ndcg"] if active.get("events") and new.get("events") else ["rmse"]
    if any(name in old and name not in own for name in needed):
        return False, "There are now too few users to measure it, unlike the active version."
    if not groups:
        return True, "There are too few users to measure it, and no measured version to keep."
    if own.keys() & old.keys() & {"rmse", "next_ndcg"}:
        references += " or the active version"
    if faults:
        return False, f"On {' and '.join(groups)}, {'; '.join(faults)}."
    return True, f"On {' and '.join(groups)}, it is not clearly worse than {references}."


def _next_items(own: Metrics, old: Metrics) -> Iterator[str]:
    found, users, metric = own["next_ndcg"], own["next_users"], "nDCG of the next items"
    baselines = {
        "recent popularity": own["recent_popularity_ndcg"],
        "the own history": own["own_history_ndcg"],
    }
    for name, baseline in baselines.items():
        if baseline - found > _ndcg_margin(baseline, users):
            yield _fault(metric, found, name, baseline)
    if "next_ndcg" in old:
        # The two were measured on different days, so a fall that the baselines share is excused.
        harder = max(0, max(old["recent_popularity_ndcg"], old["own_history_ndcg"]) - max(baselines.values()))
        effective = _effective_size(users, old["next_users"])
        if old["next_ndcg"] - found - harder > _ndcg_margin(old["next_ndcg"], effective):
            yield _fault(metric, found, "the active version", old["next_ndcg"])


def _against_baselines(own: Metrics) -> Iterator[str]:
    users = own["held_out_users"]
    if _error_is_worse(own["rmse"], own["bias_rmse"], _PAIRED_RMSE_SPREAD, users):
        yield _fault("RMSE", own["rmse"], "the bias baseline", own["bias_rmse"])
    if "ndcg" in own and own["most_liked_ndcg"] - own["ndcg"] > _ndcg_margin(own["most_liked_ndcg"], users):
        yield _fault("nDCG", own["ndcg"], "the most-liked list", own["most_liked_ndcg"])


def _against_active(own: Metrics, old: Metrics, *, same_scale: bool) -> Iterator[str]:
    users = _effective_size(own["held_out_users"], old["held_out_users"])
    if same_scale:
        if _error_is_worse(own["rmse"], old["rmse"], _RMSE_SPREAD, users):
            yield _fault("RMSE", own["rmse"], "the active version", old["rmse"])
    elif own["bias_rmse"] and old["bias_rmse"]:
        share, old_share = own["rmse"] / own["bias_rmse"], old["rmse"] / old["bias_rmse"]
        if _error_is_worse(share, old_share, _PAIRED_RMSE_SPREAD, users):
            yield _fault("RMSE as a share of the bias baseline's", share, "the active version", old_share)
    if "ndcg" in own and "ndcg" in old:
        # A growing catalogue makes every list harder, so a fall that the baseline shares is excused.
        harder = max(0, old["most_liked_ndcg"] - own["most_liked_ndcg"])
        if old["ndcg"] - own["ndcg"] - harder > _ndcg_margin(old["ndcg"], users):
            yield _fault("nDCG", own["ndcg"], "the active version", old["ndcg"])


def _effective_size(users: int, other_users: int) -> float:
    """The sample size of a difference. Two versions are measured on different users, so variances add."""
    return 1 / (1 / users + 1 / other_users)


def _error_is_worse(error: float, reference: float, spread: float, users: float) -> bool:
    return error > reference * (1 + _SLACK + 2 * spread / math.sqrt(users))


def _ndcg_margin(mean: float, users: float) -> float:
    return _SLACK + 2 * _NDCG_SPREAD * math.sqrt(max(0, mean * (1 - mean)) / users)


def _fault(metric: str, value: float, reference: str, reference_value: float) -> str:
    return f"its {metric} is {value:.3f}, clearly worse than {reference}'s {reference_value:.3f}"
