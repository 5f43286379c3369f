"""The quality of each kind of list, as a training measures it and as the gate judges it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from app.core.database import Database
from app.core.state import read_state
from app.evaluation.layout import aligned
from app.training import store
from app.training.gate import FOLLOW_ONE_ITEM, LIST_NAMES, is_clearly_worse, passes_gate
from app.training.service import choose_options, compare_with_active, train_model
from models.compute.arrays import Progress
from models.data.options import ModelName
from models.training.measuring import Difference
from models.version.record import ListKind, Metrics


@dataclass(frozen=True)
class Rehearsal:
    """What a scheduled retrain would find now."""

    metrics: Metrics
    active_version: int | None
    compared: Mapping[ListKind, Difference] | None  # None unless both have a trial
    passes: bool
    reason: str


def rehearse(database: Database, model: ModelName | None, seed: int | None, progress: Progress) -> Rehearsal:
    """Train and judge a version, and store nothing. The defaults are the active version's."""
    if seed is None:
        with database.read() as connection:
            seed = store.active_record(connection).get("seed", 0)
    trained = train_model(database, choose_options(database, model, seed), progress)
    compared, record = compare_with_active(database, trained), store.pack(trained.version).record
    with database.read() as connection:
        version, active = read_state(connection).active_version, store.active_record(connection)
    return Rehearsal(record["metrics"], version, compared, *passes_gate(record, active, compared))


def describe_lists(metrics: Metrics) -> Iterator[str]:
    if not (lists := metrics.get("lists")):
        yield "Too few users have a history to test on, so lists were not scored."
        return
    yield "Lists, on held-out users (nDCG of the top 10, from 0 to 1; higher is better):"
    rows = [
        [name.capitalize(), f"{own['users']:,}", f"{own['ndcg']:.4f}", f"{own['popular_ndcg']:.4f}"]
        for kind, name in LIST_NAMES.items()
        if (own := lists.get(kind))
    ]
    yield from _table(["", "Users", "nDCG", "Most popular"], rows)
    if any(own["ndcg"] < own["popular_ndcg"] for kind, own in lists.items() if kind in FOLLOW_ONE_ITEM):
        yield "Lists for one view and similar items follow that item, so may score below the most popular."
    if "next" in lists:
        yield (
            f"What came next was in the top 10 for {metrics['next_hit_rate']:.1%} of users "
            f"(most popular {metrics['recent_popularity_hit_rate']:.1%})."
        )
        yield (
            f"Listing their own history has it for {metrics['own_history_hit_rate']:.1%}, "
            f"with nDCG {metrics['own_history_ndcg']:.4f}."
        )


def describe(found: Rehearsal) -> Iterator[str]:
    yield from describe_lists(found.metrics)
    yield ""
    if found.compared:
        yield f"Beside the active version {found.active_version}, on the users whom neither has seen:"
        rows = [
            [name.capitalize(), *_beside(own)]
            for kind, name in LIST_NAMES.items()
            if (own := found.compared.get(kind))
        ]
        yield from _table(["", "Users", "New", "Active", "Difference ± standard error", ""], rows)
    elif found.active_version is None:
        yield "No version is active, so there is none to compare with."
    else:
        yield f"Its lists could not be compared with version {found.active_version}'s on the same users."
    yield ""
    yield f"The gate would {'let it through' if found.passes else 'hold it back'}. {found.reason}"
    yield "Nothing was stored."


def as_json(found: Rehearsal) -> dict[str, Any]:
    lists, compared = found.metrics.get("lists", {}), None
    if found.compared is not None:
        compared = {
            kind: {
                "users": own.users,
                "ndcg": own.ndcg,
                "active_ndcg": own.other_ndcg,
                "standard_error": own.error if math.isfinite(own.error) else None,
                "clearly_worse": is_clearly_worse(own),
            }
            for kind, own in found.compared.items()
        }
    verdict = {"passes": found.passes, "reason": found.reason}
    return {"lists": lists, "active_version": found.active_version, "compared": compared, **verdict}


def _beside(own: Difference) -> list[str]:
    error = f" ± {own.error:.4f}" if math.isfinite(own.error) else ""
    figures = f"{own.ndcg:.4f}", f"{own.other_ndcg:.4f}", f"{own.ndcg - own.other_ndcg:+.4f}{error}"
    return [f"{own.users:,}", *figures, "clearly worse" if is_clearly_worse(own) else ""]


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    return (f"  {line}" for line in aligned(header, rows))
