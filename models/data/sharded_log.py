"""The interactions that have times, in shards by ranges of users, which may be on a cluster."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from models.compute.arrays import Ints
from models.compute.shards import Shards
from models.data.interactions import Interactions

MOST_SAMPLED = 4_000_000  # rows
_MARKS = 4_096


class ShardedLog:
    """A log in pieces.

    The pieces' ages are those in the whole log: to about one part in 4,096, and exact for one piece.
    """

    def __init__(self, pieces: Shards[Interactions]) -> None:
        self.pieces = pieces
        self.marks: tuple[Ints, ...] = ()  # some times, and how many rows lie at and between them
        self._size, count = pieces.total(_size)
        if count > 1 and self._size:
            marks = np.unique(np.concatenate(pieces.total(_some_times, math.ceil(self._size / _MARKS))))
            self.marks = marks, pieces.total(_span_counts, marks)
            self.pieces = pieces.map(with_ages, *self.marks)

    def __len__(self) -> int:
        return self._size

    @cached_property
    def sample(self) -> Interactions:
        """In this process: the whole log, or an even sample of its users if it is large."""
        return Interactions.joined(self.pieces.total(_sampled, MOST_SAMPLED / max(self._size, 1)))


def _size(log: Interactions) -> tuple[int, int]:
    return len(log), 1


def _some_times(log: Interactions, step: int) -> list[Ints]:
    return [np.sort(log.times)[::step].copy()]


def _spans(times: Ints, marks: Ints) -> Ints:
    """Each mark is a span of its own, since many events may share one time."""
    return marks.searchsorted(times, "left") + marks.searchsorted(times, "right")


def _span_counts(log: Interactions, marks: Ints) -> Ints:
    return np.bincount(_spans(np.sort(log.times), marks), minlength=2 * len(marks) + 1)


def with_ages(log: Interactions, marks: Ints, counts: Ints) -> Interactions:
    """A piece's events in a span are spread evenly among everyone's."""
    order = np.argsort(log.times, kind="stable")
    spans = _spans(log.times[order], marks)
    own = np.bincount(spans, minlength=len(counts))
    later = (own.cumsum()[spans] - np.arange(1, len(log) + 1)) / own[spans]
    ages = np.empty(len(log), np.float32)
    ages[order] = ((counts.sum() - counts.cumsum())[spans] + later * counts[spans]) / counts.sum()
    return replace(log, ages_in_whole=ages)


def _sampled(log: Interactions, share: float) -> list[Interactions]:
    """By a key's later digits, since its first ones say who is held out."""
    return [log if share >= 1 else log.only((log.keys * 1_024 % 1 < share)[log.users])]
