"""A trial on a cut in time, which gives the network its examples and the version its metrics."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar, cast

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.threads import in_parallel
from models.data.events import EventLog
from models.ranking import shortlist
from models.ranking.network import Network, inputs
from models.ranking.network_learning import Examples
from models.scorers.base import Scorer
from models.scorers.events.base import VisitScorer
from models.scorers.events.recency import RecencyScorer
from models.sequence.visits import OWN, Visits
from models.training.ndcg import LIST_LENGTH, ndcgs
from models.training.targets import Targets, hits, wanted_counts, wanted_pairs
from models.version.record import Metrics

_AT_ONCE = 256
# The first candidates are all learned from. Of the others, one stands for each run (a sampled softmax).
_LEADING, _RUN = 30, 7

Result = TypeVar("Result")


class TimeSplit:
    """Scorers that were fitted before a cut, and the whole log."""

    def __init__(self, scorers: Mapping[str, Scorer], log: EventLog) -> None:
        visit = cast(VisitScorer, scorers[VisitScorer.name])
        self.scorers, self._log, self._events = scorers, log, visit.events_of(log)
        # That an item is in the vocabulary with no event yet would give away that it comes later.
        self._eligible = visit.log_users > 0

    def examples(self, targets: Targets, seed: int) -> list[Examples]:
        return list(self._in_batches(partial(self._examples, seed), targets))

    def scores(self, network: Network, targets: Targets) -> list[Floats]:
        return list(self._in_batches(partial(self._scores, network), targets))

    def _in_batches(
        self, work: Callable[[Targets, Visits, Ints], Result], targets: Targets
    ) -> Iterator[Result]:
        def run(first: int) -> Result:
            some = targets.part(slice(first, first + _AT_ONCE))
            visits = self._visits(some)
            return work(some, visits, shortlist.shortlist(self.scorers, visits, self._eligible))

        return in_parallel(run, range(0, targets.size, _AT_ONCE))

    def _visits(self, targets: Targets) -> Visits:
        return Visits.of(self._events, targets.begins, targets.firsts, len(self._eligible))

    def _examples(self, seed: int, targets: Targets, _visits: Visits, candidates: Ints) -> Examples:
        found, count = hits(wanted_pairs(self._log, targets), candidates), targets.size
        runs, is_real = (each[:, _LEADING:].reshape(count, -1, _RUN) for each in (found, candidates >= 0))
        draws = np.random.default_rng([seed, int(targets.firsts[0])]).random(runs.shape) + is_real + runs
        places = _LEADING + _RUN * np.arange(runs.shape[1]) + draws.argmax(axis=2)
        chosen = np.hstack([candidates[:, :_LEADING], np.take_along_axis(candidates, places, axis=1)])
        wanted = np.hstack([found[:, :_LEADING], runs.sum(axis=2)]).astype(np.float32)
        sizes = np.hstack([candidates[:, :_LEADING] >= 0, is_real.sum(axis=2)])
        kept = np.flatnonzero(found.any(axis=1))
        return Examples(
            inputs(self.scorers, self._visits(targets.part(kept)), chosen[kept]),
            np.log(sizes[kept] + 1e-30, dtype=np.float32),
            wanted[kept] / wanted[kept].sum(axis=1, keepdims=True),
            targets.weights[kept],
        )

    def _scores(self, network: Network, targets: Targets, visits: Visits, candidates: Ints) -> Floats:
        """[list, nDCG or hit, target]: ours, three of the popular items, and two of the user's own."""
        logits = np.where(candidates >= 0, network.logits(inputs(self.scorers, visits, candidates)), -np.inf)
        ours = np.take_along_axis(candidates, np.argsort(-logits, axis=1)[:, :LIST_LENGTH], axis=1)
        popular = cast(RecencyScorer, self.scorers[RecencyScorer.name]).most_popular(LIST_LENGTH)
        lists = [ours, *(np.tile(each, (targets.size, 1)) for each in popular)]
        lists += [
            _own(visits, by, popular[1])
            for by in (np.zeros(len(visits.items)), visits.own[:, OWN.index("count")])
        ]
        wanted = wanted_pairs(self._log, targets)
        found = [hits(wanted, each) for each in lists]
        return np.array([[ndcgs(each, wanted_counts(wanted)), each.any(axis=1)] for each in found])


def measure(network: Network, tests: Sequence[tuple[TimeSplit, Targets]]) -> Metrics:
    """Repeats are allowed. Each baseline is the best of its variants on these very targets."""
    scores = np.concatenate([each for trial, own in tests for each in trial.scores(network, own)], axis=-1)
    weights = np.concatenate([own.weights for _, own in tests])
    ours, *variants = np.average(scores, axis=-1, weights=weights).tolist()
    recent, own = max(variants[:3]), max(variants[3:])
    return Metrics(
        next_users=user_count(tests),
        next_ndcg=ours[0],
        next_hit_rate=ours[1],
        recent_popularity_ndcg=recent[0],
        recent_popularity_hit_rate=recent[1],
        own_history_ndcg=own[0],
        own_history_hit_rate=own[1],
    )


def user_count(tests: Sequence[tuple[TimeSplit, Targets]]) -> int:
    return len({user for _, targets in tests for user in targets.users.tolist()})


def _own(visits: Visits, scores: Floats, popular: Ints) -> Ints:
    """Each user's own items by score, the newest first where they tie; and then the popular ones."""
    lists = np.full((len(visits.context), LIST_LENGTH), -1)
    for visit, row in enumerate(lists):
        own = slice(visits.starts[visit], visits.starts[visit + 1])
        items = visits.items[own][np.argsort(-scores[own], kind="stable")[:LIST_LENGTH]]
        filled = list(dict.fromkeys([*items.tolist(), *popular.tolist()]))[:LIST_LENGTH]
        row[: len(filled)] = filled
    return lists
