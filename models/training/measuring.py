"""Measuring a version by asking it for lists, just as a server does."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress
from models.data.dataset import Dataset
from models.data.profile import Profile
from models.scorers.popularity import faded_people
from models.training.cases import Case
from models.version.pages import Page
from models.version.recommender import Recommender
from models.version.record import ListFigures, ListKind, Metrics

LIST_LENGTH = 10
_DISCOUNTS = 1 / np.log2(np.arange(LIST_LENGTH) + 2)
Lister = Callable[[Case], Iterable[str]]


def ndcg(hits: Mask, relevant: int) -> float:
    """nDCG@10 of a list, given which entries are relevant and how many items were."""
    top = hits[:LIST_LENGTH]
    return float(_DISCOUNTS[: len(top)] @ top / _DISCOUNTS[:relevant].sum())


def ideal(relevant: Ints) -> Floats:
    """The most that a list can gain, for each number of relevant items."""
    gains: Floats = _DISCOUNTS.cumsum()[np.minimum(relevant, LIST_LENGTH) - 1]
    return gains


class Difference(NamedTuple):
    """Two versions' nDCG on the same people, and the standard error of the difference."""

    users: int
    ndcg: float
    other_ndcg: float
    error: float


def measure(
    trial: Recommender, popular: Sequence[Lister], cases: Sequence[Case], progress: Progress
) -> Metrics:
    """Figures for each kind of list. Each baseline is the best of its variants on these very people."""
    metrics, by_kind = Metrics(lists={}), _by_kind(cases)
    for done, (kind, own) in enumerate(by_kind.items()):
        progress(done / len(by_kind))
        ours, (baseline, baseline_hits) = _best([partial(served, trial)], own), _best(popular, own)
        metrics["lists"][kind] = ListFigures(users=len(own), ndcg=ours[0], popular_ndcg=baseline)
        if kind == "ratings":
            metrics |= {"ndcg": ours[0], "most_liked_ndcg": baseline}
        if kind == "next":
            repeats, repeat_hits = _best(own_lists(popular[-1]), own)
            metrics |= {"next_users": len(own), "next_ndcg": ours[0], "next_hit_rate": ours[1]}
            metrics |= {"recent_popularity_ndcg": baseline, "recent_popularity_hit_rate": baseline_hits}
            metrics |= {"own_history_ndcg": repeats, "own_history_hit_rate": repeat_hits}
    return metrics


def compare(trial: Recommender, other: Recommender, cases: Sequence[Case]) -> dict[ListKind, Difference]:
    """Two versions' nDCG for each kind of list, on the people whom neither has seen."""
    share, found = min(each.record["held_out_share"] for each in (trial, other)), {}
    for kind, own in _by_kind(each for each in cases if each.key < share).items():
        first, second = (scores(partial(served, each), own)[:, 0] for each in (trial, other))
        error = np.std(first - second, ddof=1) / len(own) ** 0.5 if len(own) > 1 else np.inf
        found[kind] = Difference(len(own), float(first.mean()), float(second.mean()), float(error))
    return found


def served(model: Recommender, case: Case) -> list[str]:
    """The list that a server would give."""
    page = Page(np.ones(len(model.items), np.bool_), LIST_LENGTH, may_name=None)
    if case.kind == "similar":
        return model.similar(case.profile.picked, page).items
    return model.recommend(case.profile, page).items


def scores(lister: Lister, cases: Sequence[Case]) -> Floats:
    """[case, nDCG or hit or reciprocal rank]"""
    hits = [np.array([item in case.wanted for item in lister(case)], np.bool_) for case in cases]
    pairs = zip(hits, cases, strict=True)
    ranks = np.array([own.argmax() + 1 if own.any() else np.inf for own in hits])
    return np.column_stack([[ndcg(own, len(case.wanted)) for own, case in pairs], ranks < np.inf, 1 / ranks])


def popular_lists(data: Dataset) -> list[Lister]:
    """The most liked items, and those with the most people over each span of the log."""
    counts = [data.feedback.likes_per_item, *(faded_people(data)[[0, 2, 1]] if len(data.log) else ())]
    orders = (data.items.at(np.argsort(-each, kind="stable")[:2_000]) for each in counts)
    return [partial(_filled, lambda _profile: (), partial(_first_of, order)) for order in orders]


def own_lists(popular: Lister) -> list[Lister]:
    """A person's own items, the newest or the commonest first, and then popular ones."""

    def newest(profile: Profile) -> Iterable[str]:
        return (each.item for each in reversed(profile.events))

    def commonest(profile: Profile) -> Iterable[str]:
        return (item for item, _ in Counter(newest(profile)).most_common())

    return [partial(_filled, first, popular) for first in (newest, commonest)]


def _filled(first: Callable[[Profile], Iterable[str]], rest: Lister, case: Case) -> list[str]:
    known = case.profile.known
    items = dict.fromkeys(chain(first(case.profile), rest(case)))
    return [item for item in items if item not in known][:LIST_LENGTH]


def _first_of(order: Sequence[str], case: Case) -> Sequence[str]:
    return order[: LIST_LENGTH + len(case.profile.known)]


def _best(variants: Sequence[Lister], cases: Sequence[Case]) -> list[float]:
    found: list[float] = max(scores(each, cases).mean(axis=0).tolist() for each in variants)[:2]
    return found


def _by_kind(cases: Iterable[Case]) -> dict[ListKind, list[Case]]:
    found = defaultdict(list)
    for case in cases:
        found[case.kind].append(case)
    return found
