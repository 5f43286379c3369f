"""Active-learning protocols: a strategy asks questions, and a test user answers from their own ratings."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from models.compute.arrays import Mask, part_of
from models.compute.errors import ModelError
from models.data.profile import Profile
from models.data.vocabulary import UNKNOWN
from models.evaluation.intervals import Row, Scores, UserScores, compare
from models.evaluation.scoring import list_scores, rating_scores
from models.evaluation.splitting import Rater, Split
from models.evaluation.systems import Asker, System
from models.version.pages import Page

ACTIVE_METRICS = ("mae", "mae_median", "rmse")
INTERVIEW_METRICS = ("answered", "mae", "mae_median", "rmse", "ndcg")
_GIVEN, _RESERVED = 3, 20  # as in Jin and Si (2004)
_SCREEN_SIZE = 12
_SCORED_SHARE = 0.3  # of the catalogue, which an interview never asks about

ModelProgress = Callable[[str, float], None]


@dataclass(frozen=True)
class QuestionPlan:
    models: Sequence[str]
    strategies: Sequence[str]
    questions: int
    seed: int
    screens: int = 0  # of covers, which an interview compares with all its questions


@dataclass(frozen=True)
class _Interview:
    given: dict[str, float]
    truth: dict[str, float]
    askable: Mask
    hidden: Rater
    listable: Mask | None  # what a list is drawn from, if one is scored


def active(split: Split, plan: QuestionPlan, repeats: int, report: ModelProgress) -> list[Row]:
    """Run the protocol of Jin and Si (2004). Only rated items are asked, so every question is answered."""
    vocabulary = split.ratings.vocabulary

    def interviews(place: int, user: Rater) -> Iterator[_Interview]:
        random = np.random.default_rng([plan.seed, 2, place])
        for repeat in range(repeats):
            given, rest = (user.shuffled(random) if repeat else user).cut(_GIVEN)
            hidden, pool = rest.cut(_RESERVED)
            items = vocabulary.positions(pool.items)
            askable = np.zeros(len(vocabulary), dtype=np.bool_)
            askable[items[items != UNKNOWN]] = True
            if askable.sum() >= plan.questions:
                yield _Interview(given.as_dict(), pool.as_dict(), askable, hidden, None)

    users = [partial(interviews, *entry) for entry in enumerate(split.test) if any(interviews(*entry))]
    if not users:
        raise ModelError(
            f"No test user has the {_GIVEN + _RESERVED + plan.questions} ratings that this takes: "
            f"{_GIVEN} to give, {_RESERVED} to hide and {plan.questions} to ask about, of items that "
            "training users rated too. The protocols given-n and interview need fewer."
        )
    return _question(split, plan, users, ACTIVE_METRICS, report)


def interview(split: Split, plan: QuestionPlan, report: ModelProgress) -> list[Row]:
    """Run the interview protocol, which asks from the catalogue, so that "don't know" uses up a question.

    The metrics are computed on a share of the items that is never asked about.
    """
    vocabulary = split.ratings.vocabulary
    places = np.random.default_rng([plan.seed, 3]).permutation(len(vocabulary))
    scored = places < np.ceil(_SCORED_SHARE * len(vocabulary))
    askable = ~scored
    if askable.sum() < plan.questions:
        raise ModelError(
            f"Of {len(vocabulary):,} items, {askable.sum():,} can be asked about while the others are "
            "kept for scoring. Give --questions of at most that, or ratings of more items."
        )

    def interviews(user: Rater) -> Iterator[_Interview]:
        items = vocabulary.positions(user.items)
        if len(hidden := user.at(np.flatnonzero(scored[items] & (items != UNKNOWN)))):
            yield _Interview({}, user.as_dict(), askable, hidden, scored)

    users = [partial(interviews, user) for user in split.test if any(interviews(user))]
    if not users:
        raise ModelError(
            "No test user rated any of the items that are kept for scoring. "
            "It takes more users, with items in common."
        )
    return _question(split, plan, users, INTERVIEW_METRICS, report)


def _question(
    split: Split,
    plan: QuestionPlan,
    users: Sequence[Callable[[], Iterator[_Interview]]],
    metrics: tuple[str, ...],
    report: ModelProgress,
) -> list[Row]:
    """Run every strategy on the same interviews, which are generated on demand to keep memory small."""
    rows: list[Row] = []
    for model in plan.models:
        progress = partial(report, model)
        progress(0)
        system = System.fit(model, split.ratings, plan.seed, part_of(progress, 0, 0.2))
        askers = system.askers(plan.strategies, plan.seed)
        scores = [{name: UserScores(len(users)) for name in askers} for _ in range(plan.questions + 1)]
        screens = range(1, plan.screens + 1) if system.served else ()
        scores[-1] |= {f"grid-{screen}": UserScores(len(users)) for screen in screens}
        for place, interviews in enumerate(users):
            for interview in interviews():
                for strategy, ask in askers.items():
                    for asked, profile in enumerate(_profiles(system, ask, interview, plan.questions)):
                        scores[asked][strategy].add(place, _scores(system, profile, interview, split))
                for screen, profile in zip(screens, _screens(system, interview), strict=False):
                    scores[-1][f"grid-{screen}"].add(place, _scores(system, profile, interview, split))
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
            for asked, by_strategy in enumerate(scores)
            for strategy, figures in compare(by_strategy, metrics, plan.seed).items()
        ]
    return rows


def _profiles(system: System, ask: Asker, interview: _Interview, questions: int) -> Iterator[Profile]:
    """Yield the user's profile before any question, and after each."""
    profile, eligible = Profile(interview.given), interview.askable.copy()
    yield profile
    for _ in range(questions):
        item = ask(profile, eligible)
        eligible[system.trained_on.vocabulary.positions([item])] = False
        profile = Profile(interview.given, {**profile.answers, item: interview.truth.get(item)})
        yield profile


def _screens(system: System, interview: _Interview) -> Iterator[Profile]:
    """Yield the profile after each screen, on which the user taps all that they rated highly."""
    profile, least_liked = Profile(), system.trained_on.scale.least_liked
    while system.served:
        shown = system.served.grid(profile, Page(interview.askable, _SCREEN_SIZE)).items
        tapped = {item: interview.truth.get(item, -np.inf) >= least_liked for item in shown}
        profile = Profile(picks={**profile.picks, **tapped})
        yield profile


def _scores(system: System, profile: Profile, interview: _Interview, split: Split) -> Scores:
    hidden, scale = interview.hidden, split.scale
    scores = rating_scores(system.estimate(profile, hidden.items, split.categories), hidden.values, scale)
    scores["answered"] = (len(profile.known) - len(interview.given), 1)
    if interview.listable is not None:
        scores |= list_scores(system.recommend(profile, interview.listable), hidden, scale)
    return scores
