"""The next item after a cut in time: a version that knows only the older events, beside two baselines."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from models.compute.arrays import Progress, part_of
from models.compute.errors import ModelError
from models.data.dataset import Dataset, Descriptions
from models.data.interactions import BOT_EVENTS, Interactions, Rows, bot_threshold, person_keys
from models.data.options import TrainingOptions
from models.data.texts import ItemText, texts_from
from models.data.vocabulary import Vocabulary
from models.evaluation.given_n import coverage, label
from models.evaluation.intervals import Row, UserScores, compare
from models.ranking.rules import Rules
from models.training.cases import Case, case_at
from models.training.measuring import Lister, own_lists, popular_lists, scores
from models.training.split import NEWEST_SHARE, after_cut
from models.training.trainer import train
from models.version.pages import Page

METRICS = ("ndcg", "hit_rate", "mrr")
_CASES_PER_USER = 5


@dataclass(frozen=True)
class NextItemPlan:
    repeats: bool = True  # whether an item of the history may be listed, and counts as next
    test_users: int = 2_000
    seed: int = 0
    varieties: Sequence[float] = ()


def next_items(
    events: Rows,
    types: Vocabulary,
    text: Descriptions,
    purchase_types: Collection[str] | None,
    plan: NextItemPlan,
    now: int,
    progress: Progress,
) -> list[Row]:
    """A row of figures for Foretaste, for each variety, and for each baseline.

    Every user has the same weight. Each baseline is the best of its variants on these very users.
    """
    keys = person_keys(map(str, range(events.users.max(initial=0) + 1)))
    log = Interactions.of(_without_bots(events), keys, now)
    if not (cases := _cases(Dataset.of_log(log, text, types, purchase_types), plan)):
        raise ModelError(
            "There is nothing to test on: among the newest tenth of the events, none follows an earlier one "
            f"of its user{'' if plan.repeats else ' and is on a new item'}."
        )
    older = log.only(log.ages >= NEWEST_SHARE).by_itself()
    present, items = np.unique(older.items, return_inverse=True)
    texts = {item: ItemText(title, (), tuple(text.categories[item])) for item, title in text.titles.items()}
    text = replace(text, items=Vocabulary(text.items.at(present)), texts=texts_from(texts))
    data = Dataset.of_log(replace(older, items=items.astype(np.int32)), text, types, purchase_types)
    model = train(data, TrainingOptions(seed=plan.seed), part_of(progress, 0, 0.7)).version

    def ours(rules: Rules, case: Case) -> list[str]:
        return model.recommend(case.profile, Page(np.ones(len(present), np.bool_), rules=rules)).items

    variants: dict[str, Sequence[Lister]] = {
        label("foretaste", each): [partial(ours, Rules(variety=each))] for each in (0.0, *plan.varieties)
    }
    variants["recent-popularity"] = popular = popular_lists(data)
    if plan.repeats:
        variants["own-history"] = own_lists(popular[-1])
    found = {
        name: max((_score(each, cases) for each in own), key=lambda each: each[0].totals["ndcg"][:, 0].sum())
        for name, own in variants.items()
    }
    progress(1)
    counts: Row = {"versus": "foretaste", "users": len(cases), "cases": sum(map(len, cases))}
    compared = compare({name: own for name, (own, _) in found.items()}, METRICS, plan.seed)
    covered = {name: coverage(listed, len(present)) for name, (_, listed) in found.items()}
    return [{"model": name, **counts, **compared[name], **covered[name]} for name in found]


def _without_bots(events: Rows) -> Rows:
    sizes = np.bincount(events.users)
    usual = sizes[(sizes > 0) & (sizes <= BOT_EVENTS)]
    return events.part(sizes[events.users] <= bot_threshold(float(usual.mean()) if len(usual) else None))


def _cases(data: Dataset, plan: NextItemPlan) -> list[list[Case]]:
    """For each test user, a few of their histories after the cut, each with the items that came next."""
    random = np.random.default_rng(plan.seed)
    targets = after_cut(data, 0, len(data.log), random)
    users = np.split(np.arange(targets.size), np.flatnonzero(np.diff(targets.users)) + 1)

    def of_user(user: int) -> Iterable[Case]:
        for place in random.permutation(users[user]).tolist():
            _, profile, later = case_at(data, data.log.sample, targets, place)
            excluded = set() if plan.repeats else {each.item for each in profile.events}
            if wanted := frozenset(later) - excluded:
                yield Case("next", user, replace(profile, excluded=excluded), wanted)

    found = (list(islice(of_user(user), _CASES_PER_USER)) for user in random.permutation(len(users)).tolist())
    return list(islice(filter(None, found), plan.test_users))


def _score(lister: Lister, cases: Sequence[Sequence[Case]]) -> tuple[UserScores, set[str]]:
    """The scores, and all items that were listed."""
    found, listed = UserScores(len(cases)), set[str]()

    def noting(case: Case) -> list[str]:
        listed.update(items := list(lister(case)))
        return items

    for user, own in enumerate(cases):
        means = scores(noting, own).mean(axis=0)
        found.add(user, {name: (each, 1) for name, each in zip(METRICS, means, strict=True)})
    return found, listed
