"""Which of a query's words each item has, counting only what the searcher may see."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, lazy
from models.compute.jit import kernel, subroutine
from models.scorers.text.documents import DOCUMENT, FIELD, FIRST_ATTRIBUTE, MOST_FIELDS
from models.scorers.text.segment import Segment
from models.scorers.text.words import Form, Word

NO_STAND_INS = np.empty(0, np.int32)
_MINOR = 0.3  # the importance of a stop word or a unit, against another word that is as rare


class Scope(NamedTuple):
    """What a searcher may learn of. Nothing outside it changes a match, a score or a correction."""

    rows: Mask
    weights: Floats  # of each field; one that has none is not read
    stand_ins: Ints = NO_STAND_INS  # if given, the row that each row's attributes count for

    def rows_of(self, segment: Segment, postings: Ints) -> Ints:
        """One for each posting that is within it."""
        return _rows_of(postings, segment.rows, *self)


class Coverage:
    """A row's mark has a bit for each word that it has."""

    def __init__(self, words: Sequence[Word], forms: Iterable[Form], scope: Scope) -> None:
        self.words, self.scope, self.forms = words, scope, list[Form]()
        self.marks = np.zeros(len(scope.rows), np.uint16)
        self.add(forms)

    def add(self, forms: Iterable[Form]) -> None:
        for form in forms:
            self.forms.append(form)
            bits = (2 << form.last) - (1 << form.first)
            _mark(form.postings, form.segment.rows, *self.scope[1:], bits, self.marks)
            for name in ("_tally", "frequencies", "rarities", "importances", "is_whole"):
                self.__dict__.pop(name, None)

    @property
    def patterns(self) -> Ints:
        """The marks that some row has."""
        return self._tally[0]

    @property
    def counts(self) -> Ints:
        """How many rows have each of `patterns`."""
        return self._tally[1]

    @property
    def has(self) -> Mask:
        """[pattern, word]"""
        return self._tally[2]

    @lazy
    def frequencies(self) -> Ints:
        return self.counts @ self.has

    @lazy
    def rarities(self) -> Floats:
        """Each word's inverse document frequency, as BM25 has it."""
        own = np.maximum(self.frequencies, 1)
        found: Floats = np.log1p((max(self._tally[3], 1) - own + 0.5) / (own + 0.5))
        return found

    @lazy
    def needed(self) -> Mask:
        return np.array([each.is_needed for each in self.words])

    @lazy
    def importances(self) -> Floats:
        is_minor = [each.is_unit or not each.is_needed for each in self.words]
        return np.sqrt(self.rarities) * np.where(is_minor, _MINOR, 1)

    @lazy
    def is_whole(self) -> Mask:
        """Whether each pattern has all the words that are needed."""
        return self.having(self.needed)

    def having(self, words: Mask) -> Mask:
        """Whether each pattern has all these."""
        return np.asarray(self.has[:, words].all(axis=1))

    def support(self, segment: Segment, postings: Ints, fits: Floats) -> tuple[int, float]:
        """How many of the postings are in the scope, and the sum of `fits` at their rows' marks."""
        return _support(postings, segment.rows, *self.scope, self.marks, fits)

    def table(self, values: Floats | Mask) -> Floats:
        """By mark, from values for `patterns`."""
        found = np.zeros(1 << len(self.words))
        found[self.patterns] = values
        return found

    @lazy
    def _tally(self) -> tuple[Ints, Ints, Mask, int]:
        counts = _count(self.marks, self.scope.rows, len(self.words))
        patterns = np.flatnonzero(counts)
        has = patterns[:, None] >> np.arange(len(self.words)) & 1 > 0
        return patterns, counts[patterns], has, int(counts.sum())


@subroutine
def row_at(posting: int, rows: Ints, weights: Floats, stand_ins: Ints) -> int:
    """-1 if its field is not read, or its document is gone."""
    row, field = np.int64(rows[np.uint64(posting >> DOCUMENT)]), posting >> FIELD & MOST_FIELDS - 1
    if row < 0 or field >= len(weights) or weights[field] == 0:
        return -1
    if field >= FIRST_ATTRIBUTE and len(stand_ins) > 0:
        row = np.int64(stand_ins[row])
    return int(row)


@kernel
def _rows_of(postings: Ints, rows: Ints, within: Mask, weights: Floats, stand_ins: Ints) -> Ints:
    found, count = np.empty(len(postings), np.int64), 0
    for posting in postings:
        found[count] = row = row_at(posting, rows, weights, stand_ins)
        count += row >= 0 and within[row]
    return found[:count]


@kernel
def _support(
    postings: Ints, rows: Ints, within: Mask, weights: Floats, stand_ins: Ints, marks: Ints, fits: Floats
) -> tuple[int, float]:
    count, total = 0, 0.0
    for posting in postings:
        row = row_at(posting, rows, weights, stand_ins)
        if row >= 0 and within[row]:
            count, total = count + 1, total + fits[marks[row]]
    return count, total


@kernel
def _mark(postings: Ints, rows: Ints, weights: Floats, stand_ins: Ints, bits: int, marks: Ints) -> None:
    for posting in postings:
        row = row_at(posting, rows, weights, stand_ins)
        if row >= 0:
            marks[np.uint64(row)] |= bits


@kernel
def _count(marks: Ints, within: Mask, words: int) -> Ints:
    """Four tallies take turns, or each count would wait for the one before."""
    counts = np.zeros(4 << words, np.int32)
    for row in range(len(marks)):
        counts[np.uint64(marks[row] << 2 | row & 3)] += within[row]
    return counts[0::4] + counts[1::4] + counts[2::4] + counts[3::4]
