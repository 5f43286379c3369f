"""A log of events in shards by ranges of users, which may be on a cluster."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from models.compute.arrays import Ints
from models.compute.shards import Shards
from models.data.events import EventLog
from models.data.ratings import GOLDEN_RATIO
from models.data.vocabulary import Vocabulary

MOST_SAMPLED = 4_000_000  # events
_MARKS = 4_096


class ShardedLog:
    """The pieces' ages are those in the whole log: to about one part in 4,096, and exact for one piece."""

    def __init__(self, pieces: Shards[EventLog], vocabulary: Vocabulary, type_names: Vocabulary) -> None:
        self.pieces, self.vocabulary, self.type_names = pieces, vocabulary, type_names
        self._size, self._piece_count = pieces.total(_size)
        if self._piece_count > 1:
            marks = np.unique(np.concatenate(pieces.total(_some_times, math.ceil(self._size / _MARKS))))
            self.pieces = pieces.map(_with_ages, marks, pieces.total(_span_counts, marks))

    def __len__(self) -> int:
        return self._size

    @cached_property
    def users_per_item(self) -> Ints:
        return self.pieces.total(_users_per_item)

    @cached_property
    def sample(self) -> EventLog:
        """In this process: the whole log, or an even sample of its users if it is large."""
        parts = self.pieces.total(_sampled, MOST_SAMPLED / self._size)
        if len(parts) == 1:
            return parts[0]
        sizes = np.concatenate([[0], *(np.diff(each.starts) for each in parts)])
        columns = zip(
            *((each.items, each.types, each.times, each.values, each.ages) for each in parts), strict=True
        )
        items, types, times, values, ages = map(np.concatenate, columns)
        return EventLog(sizes.cumsum(), items, types, times, values, self.vocabulary, self.type_names, ages)

    def older_than(self, age: float) -> "ShardedLog":
        return ShardedLog(self.pieces.map(_older_than, age), self.vocabulary, self.type_names)


def _size(log: EventLog) -> tuple[int, int]:
    return len(log), 1


def _some_times(log: EventLog, step: int) -> list[Ints]:
    return [np.sort(log.times)[::step].copy()]


def _spans(times: Ints, marks: Ints) -> Ints:
    """Each mark is a span of its own, since many events may share one time."""
    return marks.searchsorted(times, "left") + marks.searchsorted(times, "right")


def _span_counts(log: EventLog, marks: Ints) -> Ints:
    return np.bincount(_spans(np.sort(log.times), marks), minlength=2 * len(marks) + 1)


def _with_ages(log: EventLog, marks: Ints, counts: Ints) -> EventLog:
    """A piece's events in a span are spread evenly among everyone's."""
    order = np.argsort(log.times, kind="stable")
    spans = _spans(log.times[order], marks)
    own = np.bincount(spans, minlength=len(counts))
    later = (own.cumsum()[spans] - np.arange(1, len(log) + 1)) / own[spans]
    ages = np.empty(len(log), np.float32)
    ages[order] = ((counts.sum() - counts.cumsum())[spans] + later * counts[spans]) / counts.sum()
    return replace(log, ages_in_whole=ages)


def _users_per_item(log: EventLog) -> Ints:
    return log.users_per_item


def _sampled(log: EventLog, share: float) -> list[EventLog]:
    if share >= 1:
        return [log]
    kept = (np.arange(log.user_count) * GOLDEN_RATIO % 1 < share)[log.users]
    return [replace(log.only(kept), ages_in_whole=log.ages[kept])]


def _older_than(log: EventLog, age: float) -> EventLog:
    return log.only(log.ages >= age)
