"""Whether there is something to learn from, and a model that is fresh and worth having."""

import sqlalchemy as sa

from app.admin import advice
from app.admin.service import describe_schedule
from app.checks.schemas import Finding
from app.checks.wording import lasting
from app.core.values import now
from app.events.totals import count_by_type, data_revision
from app.jobs.service import unfinished_jobs
from app.placements.wording import counted
from app.ratings.tables import ratings
from app.training.gate import FEWEST_FOR_BASELINES, FOLLOW_ONE_ITEM, LIST_NAMES, is_clearly_below
from app.training.schedule import FIRST_MODEL_ROWS, RETRAIN, can_train
from app.training.store import StoredVersion
from app.training.tables import placed_versions
from models.data.profile import DAY
from models.version.record import ListKind

_STALE = 7 * DAY
_MISSED_RETRAINS = 2
_LEAST_LEAD, _FEWEST_FOR_A_TIE = 0.02, 100
_TRAIN = "Run `foretaste train`, or retrain in the console."


def check_data(connection: sa.Connection) -> Finding:
    events = sum(count_by_type(connection).values())
    if not can_train(connection):
        lack = advice.nothing_to_learn(has_events=events > 0)
        return Finding("problem", lack.finding, lack.remedy)
    has_ratings = connection.scalar(sa.select(ratings.c.user_id).limit(1)) is not None
    held = ["ratings"] * has_ratings + [counted(events, "event")] * bool(events)
    return Finding("ok", f"The store has {' and '.join(held)}.")


def check_model(connection: sa.Connection) -> Finding:
    model, plan = advice.active_version(connection), describe_schedule(connection)
    is_training = bool(unfinished_jobs(connection, RETRAIN))
    has_data = can_train(connection)
    step = advice.about_the_model(connection, plan) if has_data and not is_training else None
    if model is None:
        if not has_data:
            return Finding("warning", "No model is active yet.", f"Add ratings or events first. {_TRAIN}")
        if is_training and plan.workers:
            return Finding("warning", "No model is active yet. One is being trained.", "Wait for it.")
        if step and step.code != "train":
            return Finding("problem", step.finding, step.remedy)
        detail = "No model is active yet, so lists are not personal, and there are no similar items."
        if plan.idle_reason == "too_little_data":
            wait = f"The schedule waits for {FIRST_MODEL_ROWS:,} ratings and events."
            return Finding("warning", f"{detail} {wait}", f"Add more data, or do not wait. {_TRAIN}")
        return Finding("problem", detail, _TRAIN)

    age = now() - model.created_at
    about = f"Version {model.version} is active, and was trained {lasting(age)} ago."
    if step and step.code == "review_job" and not _is_on_trial(connection, step.version):
        return Finding("warning", f"{about} {step.finding}", step.remedy)
    if model.data_revision == data_revision(connection):
        return Finding("ok", f"{about} The data has not changed since.")
    changed = f"{about} The data has changed since."
    if age <= max(_STALE, _MISSED_RETRAINS * (plan.every_seconds or 0) * 1_000_000):
        return Finding("ok", changed)
    if is_training and plan.workers:
        return Finding("ok", f"{changed} A retrain is under way.")
    if pause := advice.about_a_pause(plan):
        return Finding("warning", f"{changed} {pause.finding}", "Resume the schedule in the console.")
    return Finding(
        "warning", f"{about} {step.finding}" if step and step.code == "retrain" else changed, _TRAIN
    )


def _is_on_trial(connection: sa.Connection, version: int | None) -> bool:
    """A version that a placement serves is inactive on purpose."""
    return version in connection.scalars(sa.select(placed_versions.c.version)).all()


def check_quality(connection: sa.Connection) -> Finding:
    if (model := advice.active_version(connection)) is None:
        return Finding("ok", "There is no model to compare with the bestsellers yet.")
    if not (measured := _measured(model)):
        detail = f"Version {model.version} was not compared with the bestsellers on held-out users."
        return Finding("ok", f"{detail} That takes more users, or a newer training.")
    sentences = [f"Version {model.version} was measured when it was trained."]
    for kind, (users, own, popular) in measured.items():
        figures = f"nDCG {own:.3f} against {popular:.3f}, on {counted(users, 'held-out user')}"
        sentences.append(
            f"Its {LIST_NAMES[kind]} {_verdict(users, own, popular)} the bestsellers ({figures})."
        )
    loses = any(is_clearly_below(own, popular, users) for users, own, popular in measured.values())
    # A small lead may be real, so only the lack of any counts, and only where enough users were measured.
    gains_nothing = all(own <= popular * (1 + _LEAST_LEAD) for _, own, popular in measured.values()) and any(
        users >= _FEWEST_FOR_A_TIE for users, _, _ in measured.values()
    )
    if not (loses or gains_nothing):
        return Finding("ok", " ".join(sentences))
    remedy = (
        "See that each person keeps one id, that times are right, and that types such as impressions are "
        "`ignored`. Then retrain. Meanwhile, activate an earlier version or show `trending` lists."
    )
    finding = (
        "Some lists are worse than the bestsellers." if loses else "The model does not beat the bestsellers."
    )
    return Finding("warning", " ".join([finding, *sentences]), remedy)


def _verdict(users: int, own: float, popular: float) -> str:
    if users < FEWEST_FOR_BASELINES:
        return "have too few users for a verdict against"
    if is_clearly_below(own, popular, users):
        return "lose to"
    return "beat" if is_clearly_below(popular, own, users) else "are within noise of"


def _measured(model: StoredVersion) -> dict[ListKind, tuple[int, float, float]]:
    """How many users each kind of list was measured on, its nDCG, and that of the bestsellers."""
    own = model.record["metrics"]
    if "lists" in own:
        return {
            kind: (found["users"], found["ndcg"], found["popular_ndcg"])
            for kind, found in own["lists"].items()
            if kind not in FOLLOW_ONE_ITEM
        }
    older: dict[ListKind, tuple[int, float, float]] = {}
    if "ndcg" in own:
        older["ratings"] = own["held_out_users"], own["ndcg"], own["most_liked_ndcg"]
    if "next_ndcg" in own:
        older["next"] = own["next_users"], own["next_ndcg"], own["recent_popularity_ndcg"]
    return older
