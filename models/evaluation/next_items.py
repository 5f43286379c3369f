"""The next item after a cut in time: a version that knows only the older events, beside two baselines."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import numpy as np

from models.compute.arrays import Progress, part_of
from models.compute.errors import ModelError
from models.data.activity import Activity, Descriptions, Rows
from models.data.events import BOT_EVENTS, Event, EventLog, bot_threshold
from models.data.profile import Profile
from models.data.texts import ItemText, texts_from
from models.data.vocabulary import Vocabulary
from models.evaluation.intervals import Row, Scores, UserScores, compare
from models.evaluation.variety import coverage, label
from models.ranking.rules import Rules
from models.ratings.options import TrainingOptions
from models.training.ndcg import LIST_LENGTH, ndcg
from models.training.targets import NEWEST_SHARE, find_targets
from models.training.trainer import train

METRICS = ("ndcg", "hit_rate", "mrr")

_CASES_PER_USER = 5
_SPANS = (np.inf, 0.1, 0.01)

Lister = Callable[[Profile], Iterable[str]]


@dataclass(frozen=True)
class Plan:
    repeats: bool = True  # whether an item of the history may be listed, and counts as next
    test_users: int = 2_000
    seed: int = 0
    varieties: Sequence[float] = ()


def next_items(
    events: Rows,
    names: tuple[Vocabulary, Vocabulary],
    text: Descriptions,
    plan: Plan,
    now: int,
    progress: Progress,
) -> list[Row]:
    """Every user has the same weight. Each baseline is the best of its variants on these very users."""
    log = EventLog.of((people := _without_bots(events)).users, people[1:], names, now)
    is_after = log.ages < NEWEST_SHARE
    if not (cases := _cases(log, plan)):
        raise ModelError(
            "There is nothing to test on: among the newest tenth of the events, none follows an earlier one "
            f"of its user{'' if plan.repeats else ' and is on a new item'}."
        )
    older = log.only(~is_after)
    present = np.flatnonzero(older.users_per_item)
    vocabulary = Vocabulary(log.vocabulary.at(present))
    rows = Rows(older.users, present.searchsorted(older.items), older.types, older.times, older.values)
    activity = Activity.of(rows, Rows.none(), (vocabulary, log.type_names), None, text, now)
    texts = texts_from(
        {item: ItemText(title, (), tuple(text.categories[item])) for item, title in text.titles.items()}
    )
    model = train(None, TrainingOptions(seed=plan.seed), part_of(progress, 0, 0.7), (), activity, texts)
    everything = np.ones(len(vocabulary), np.bool_)
    popular = [_most_popular(older, span) for span in _SPANS]

    def ours(rules: Rules, profile: Profile) -> list[str]:
        return model.recommend(profile, everything, LIST_LENGTH, rules=rules).items

    variants: dict[str, Sequence[Lister]] = {
        label("foretaste", each): [partial(ours, Rules(variety=each))] for each in (0.0, *plan.varieties)
    }
    variants["recent-popularity"] = [_filled(lambda _: (), each) for each in popular]
    if plan.repeats:
        variants["own-history"] = [_filled(own, popular[1]) for own in (_newest, _commonest)]
    found = {
        name: max((_score(each, cases) for each in own), key=lambda each: each[0].totals["ndcg"][:, 0].sum())
        for name, own in variants.items()
    }
    progress(1)
    counts: Row = {"versus": "foretaste", "users": len(cases), "cases": sum(map(len, cases))}
    compared = compare({name: scores for name, (scores, _) in found.items()}, METRICS, plan.seed)
    return [
        {"model": name, **counts, **compared[name], **coverage(listed, len(vocabulary))}
        for name, (_, listed) in found.items()
    ]


def _without_bots(events: Rows) -> Rows:
    sizes = np.bincount(events.users)
    usual = sizes[(sizes > 0) & (sizes <= BOT_EVENTS)]
    return events.part(sizes[events.users] <= bot_threshold(float(usual.mean()) if len(usual) else None))


def _cases(log: EventLog, plan: Plan) -> list[list[tuple[Profile, set[str]]]]:
    """For each test user, a few of their histories after the cut, each with the items that came next."""
    random = np.random.default_rng(plan.seed)
    targets = find_targets(log, log.ages < NEWEST_SHARE, np.ones(len(log)), len(log), random)
    users = np.split(np.arange(targets.size), np.flatnonzero(np.diff(targets.users)) + 1)

    def of_user(rows: Collection[int]) -> Iterable[tuple[Profile, set[str]]]:
        for row in random.permutation(list(rows)).tolist():
            own = slice(targets.begins[row], targets.firsts[row])
            items, types = log.vocabulary.at(log.items[own]), log.type_names.at(log.types[own])
            excluded = set() if plan.repeats else set(items)
            if wanted := set(log.vocabulary.at(log.items[own.stop : targets.ends[row]])) - excluded:
                history = map(Event, items, types, log.times[own].tolist(), log.values[own].tolist())
                yield Profile(events=list(history), excluded=excluded), wanted

    found = (
        list(islice(of_user(users[n]), _CASES_PER_USER)) for n in random.permutation(len(users)).tolist()
    )
    return list(islice(filter(None, found), plan.test_users))


def _score(
    lister: Lister, cases: Sequence[Sequence[tuple[Profile, set[str]]]]
) -> tuple[UserScores, set[str]]:
    """The scores, and all items that were listed."""
    scores, listed = UserScores(len(cases)), set[str]()
    for user, own in enumerate(cases):
        for profile, wanted in own:
            listed.update(items := list(lister(profile)))
            hits = np.array([item in wanted for item in items], np.bool_)
            rank = int(hits.argmax()) + 1 if hits.any() else np.inf
            found = zip(METRICS, (ndcg(hits, len(wanted)), float(hits.any()), 1 / rank), strict=True)
            shares: Scores = {name: (value / len(own), 1 / len(own)) for name, value in found}
            scores.add(user, shares)
    return scores, listed


def _most_popular(log: EventLog, span: float) -> list[str]:
    people = np.bincount(log.items[log.is_latest], np.exp(-log.ages[log.is_latest] / span))
    return log.vocabulary.at(np.argsort(-people, kind="stable"))


def _newest(profile: Profile) -> Iterable[str]:
    return (each.item for each in reversed(profile.events))


def _commonest(profile: Profile) -> Iterable[str]:
    return (item for item, _ in Counter(_newest(profile)).most_common())


def _filled(first: Lister, rest: Sequence[str]) -> Lister:
    def lister(profile: Profile) -> Iterable[str]:
        items = chain(first(profile), rest[: LIST_LENGTH + len(profile.excluded)])
        return [item for item in dict.fromkeys(items) if item not in profile.excluded][:LIST_LENGTH]

    return lister
