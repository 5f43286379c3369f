"""The protocols in which a strategy asks questions, and a test user answers them truthfully."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from models.arrays import Mask, part_of
from models.data.profile import Profile
from models.data.vocabulary import UNKNOWN
from models.errors import ModelError
from models.evaluation.intervals import Row, Scores, UserScores, compare
from models.evaluation.scoring import list_scores, rating_scores
from models.evaluation.splitting import Rater, Split
from models.evaluation.systems import Asker, System

ACTIVE_METRICS = ("mae", "mae_median", "rmse")
INTERVIEW_METRICS = ("answered", "mae", "mae_median", "rmse", "ndcg")
_GIVEN, _RESERVED = 3, 20  # as in the second paper
_SCORED_SHARE = 0.3  # of the catalogue, which an interview never asks about

ModelProgress = Callable[[str, float], None]


@dataclass(frozen=True)
class Plan:
    models: Sequence[str]
    strategies: Sequence[str]
    questions: int
    seed: int


@dataclass(frozen=True)
class _Sitting:
    given: dict[str, float]
    truth: dict[str, float]
    askable: Mask
    hidden: Rater
    listable: Mask | None  # what a list is drawn from, if one is scored


def active(split: Split, plan: Plan, repeats: int, report: ModelProgress) -> list[Row]:
    """The second paper's protocol: only what the user rated is asked, so every question is answered."""
    vocabulary = split.ratings.vocabulary

    def sittings(place: int, user: Rater) -> Iterator[_Sitting]:
        random = np.random.default_rng([plan.seed, 2, place])
        for repeat in range(repeats):
            given, rest = (user.shuffled(random) if repeat else user).cut(_GIVEN)
            hidden, pool = rest.cut(_RESERVED)
            items = vocabulary.positions(pool.items)
            askable = np.zeros(len(vocabulary), dtype=np.bool_)
            askable[items[items != UNKNOWN]] = True
            if askable.sum() >= plan.questions:
                yield _Sitting(given.as_dict(), pool.as_dict(), askable, hidden, None)

    users = [partial(sittings, *entry) for entry in enumerate(split.test) if any(sittings(*entry))]
    if not users:
        raise ModelError(
            f"No test user has the {_GIVEN + _RESERVED + plan.questions} ratings that this takes: "
            f"{_GIVEN} to give, {_RESERVED} to hide and {plan.questions} to ask about, of items that "
            "training users rated too. The protocols given-n and interview need fewer."
        )
    return _question(split, plan, users, ACTIVE_METRICS, report)


def interview(split: Split, plan: Plan, report: ModelProgress) -> list[Row]:
    """Questions from the catalogue, where "don't know" spends one. Scored on items that are never asked."""
    vocabulary = split.ratings.vocabulary
    places = np.random.default_rng([plan.seed, 3]).permutation(len(vocabulary))
    scored = places < np.ceil(_SCORED_SHARE * len(vocabulary))
    askable = ~scored
    if askable.sum() < plan.questions:
        raise ModelError(
            f"Of {len(vocabulary):,} items, {askable.sum():,} can be asked about while the others are "
            "kept for scoring. Give --questions of at most that, or ratings of more items."
        )

    def sittings(user: Rater) -> Iterator[_Sitting]:
        items = vocabulary.positions(user.items)
        if len(hidden := user.at(np.flatnonzero(scored[items] & (items != UNKNOWN)))):
            yield _Sitting({}, user.as_dict(), askable, hidden, scored)

    users = [partial(sittings, user) for user in split.test if any(sittings(user))]
    if not users:
        raise ModelError(
            "No test user rated any of the items that are kept for scoring. "
            "It takes more users, with items in common."
        )
    return _question(split, plan, users, INTERVIEW_METRICS, report)


def _question(
    split: Split,
    plan: Plan,
    users: Sequence[Callable[[], Iterator[_Sitting]]],
    metrics: tuple[str, ...],
    report: ModelProgress,
) -> list[Row]:
    """Every strategy meets the same sittings, which are made when needed to keep memory small."""
    rows: list[Row] = []
    for model in plan.models:
        progress = partial(report, model)
        progress(0)
        system = System.fit(model, split.ratings, plan.seed, part_of(progress, 0, 0.2))
        askers = system.askers(plan.strategies, plan.seed)
        tallies = [{name: UserScores(len(users)) for name in askers} for _ in range(plan.questions + 1)]
        for place, sittings in enumerate(users):
            for sitting in sittings():
                for strategy, ask in askers.items():
                    for asked, profile in enumerate(_profiles(system, ask, sitting, plan.questions)):
                        tallies[asked][strategy].add(place, _scores(system, profile, sitting, split))
            progress(0.2 + 0.8 * (place + 1) / len(users))
        rows += [
            {
                "model": model,
                "strategy": strategy,
                "questions": asked,
                "users": len(users),
                "skipped": len(split.test) - len(users),
                "versus": next(iter(askers)),
                **figures,
            }
            for asked, rivals in enumerate(tallies)
            for strategy, figures in compare(rivals, metrics, plan.seed).items()
        ]
    return rows


def _profiles(system: System, ask: Asker, sitting: _Sitting, questions: int) -> Iterator[Profile]:
    """What is known of the user before any question, and after each."""
    profile, eligible = Profile(sitting.given), sitting.askable.copy()
    yield profile
    for _ in range(questions):
        item = ask(profile, eligible)
        eligible[system.trained_on.vocabulary.positions([item])] = False
        profile = Profile(sitting.given, {**profile.answers, item: sitting.truth.get(item)})
        yield profile


def _scores(system: System, profile: Profile, sitting: _Sitting, split: Split) -> Scores:
    hidden, scale = sitting.hidden, split.scale
    scores = rating_scores(system.estimate(profile, hidden.items, split.categories), hidden.values, scale)
    scores["answered"] = (len(profile.rated) - len(sitting.given), 1)
    if sitting.listable is not None:
        scores |= list_scores(system.recommend(profile, sitting.listable), hidden, scale)
    return scores
