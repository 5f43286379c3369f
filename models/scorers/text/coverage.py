"""Which of a query's words each item has, counting only what the searcher may see."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from models.compute.arrays import NO_ROWS, Floats, Ints, Mask, lazy
from models.compute.jit import kernel
from models.data.products import StandIns
from models.scorers.text.documents import DOCUMENT, FIELD, FIRST_ATTRIBUTE, MOST_FIELDS
from models.scorers.text.segment import GONE, Segment
from models.scorers.text.words import Form, Word

_UNIT = 0.3  # the importance of one, against another word that is as rare
_STOP_WORD = 0.4  # that of a word which one item in ten has is 1.5


class Scope(NamedTuple):
    """What a searcher may learn of. Nothing outside it changes a match, a score or a correction."""

    rows: Mask
    weights: Floats  # of each field; one that has none is not read
    stand_ins: StandIns | None = None
    members: Mask = np.empty(0, np.bool_)  # with `stand_ins`: the hidden rows whose attributes count

    def locate(self, segment: Segment, postings: Ints) -> tuple[Ints, Ints]:
        """The postings, and the row of each: -1 if its field is not read or its document is gone.

        One of a hidden member's attribute comes again for each row that stands for that.
        """
        rows = _locate(postings, segment.rows, self.weights)
        if self.stand_ins is None or not len(places := _of_members(postings, rows, self.members)):
            return postings, rows
        turns, others = self.stand_ins.at(rows[places])
        return np.append(postings, postings[places[turns]]), np.append(rows, others)

    def rows_of(self, segment: Segment, postings: Ints) -> Ints:
        """The rows of these postings that are within the scope."""
        rows = self.locate(segment, postings)[1]
        return rows.compress((rows >= 0) & self.rows.take(rows))

    def standing_for(self, rows: Ints) -> Ints:
        """Those of the rows that are within the scope, and the stand-ins of the hidden ones."""
        if self.stand_ins is not None:
            rows = np.append(rows, self.stand_ins.at(rows[self.members[rows]])[1])
        return rows.compress(self.rows[rows])


class Coverage:
    """Which of the query's words each row has. A row's mark has a bit for each needed word."""

    def __init__(self, words: Sequence[Word], forms: Iterable[Form], scope: Scope) -> None:
        self.words, self.scope = words, scope
        self._located, self._unneeded = list[tuple[Form, Ints]](), list[Form]()
        self.marks = np.zeros(len(scope.rows), np.uint16)
        self.add(forms)

    def add(self, forms: Iterable[Form]) -> None:
        for form in forms:
            if not self.needed[form.first : form.last + 1].any():
                self._unneeded.append(form)
                continue
            self._located.append(own := self._locate(form))
            _mark(own[1], (2 << form.last) - (1 << form.first), self.marks)
            for name in ("_tally", "frequencies", "rarities", "importances", "is_whole"):
                self.__dict__.pop(name, None)

    def located(self) -> list[tuple[Form, Ints]]:
        """All the forms, with their postings' rows. Those of stop words, which are many, wait until now."""
        return [*self._located, *map(self._locate, self._unneeded)]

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
        of_needed = np.sqrt(self.rarities) * [_UNIT if each.is_unit else 1 for each in self.words]
        return np.where(self.needed, of_needed, _STOP_WORD)

    @lazy
    def is_whole(self) -> Mask:
        """Whether each pattern has all the words that are needed."""
        return self.having(self.needed)

    def having(self, words: Mask) -> Mask:
        """Whether each pattern has all these."""
        return np.asarray(self.has[:, words].all(axis=1))

    def support(self, segment: Segment, postings: Ints, fits: Floats) -> tuple[int, float]:
        """How many of the postings are in the scope, and the sum of `fits` at their rows' marks."""
        return _support(self.scope.locate(segment, postings)[1], self.scope.rows, self.marks, fits)

    def rows_with(self, chosen: Mask, eligible: Mask) -> Ints:
        """Those that have one of the chosen patterns. The words that all of those share rule out most."""
        if not chosen.any():
            return NO_ROWS
        shared = np.uint16(np.bitwise_and.reduce(self.patterns[chosen]))
        needed = np.uint16(self.needed @ (1 << np.arange(len(self.words))))
        is_likely = self.marks & shared == shared if shared else self.marks & needed > 0
        rows = np.flatnonzero(is_likely & eligible)
        return rows.compress((self.table(chosen) > 0).take(self.marks.take(rows)))

    def table(self, values: Floats | Mask) -> Floats:
        """By mark, from values for `patterns`."""
        found = np.zeros(1 << len(self.words))
        found[self.patterns] = values
        return found

    def _locate(self, form: Form) -> tuple[Form, Ints]:
        postings, rows = self.scope.locate(form.segment, form.postings)
        return form._replace(postings=postings), rows

    @lazy
    def _tally(self) -> tuple[Ints, Ints, Mask, int]:
        counts = _count(self.marks, self.scope.rows, len(self.words))
        patterns = np.flatnonzero(counts)
        has = patterns[:, None] >> np.arange(len(self.words)) & 1 > 0
        return patterns, counts[patterns], has, int(counts.sum())


@kernel
def _locate(postings: Ints, rows: Ints, weights: Floats) -> Ints:
    found = np.empty(len(postings), np.int32)
    for at, posting in enumerate(postings):
        field = np.uint64(posting >> FIELD & MOST_FIELDS - 1)
        found[at] = (
            rows[np.uint64(posting >> DOCUMENT)] if field < len(weights) and weights[field] > 0 else GONE
        )
    return found


@kernel
def _of_members(postings: Ints, rows: Ints, members: Mask) -> Ints:
    found, count = np.empty(len(postings), np.int64), 0
    for at, posting in enumerate(postings):
        if posting >> FIELD & MOST_FIELDS - 1 >= FIRST_ATTRIBUTE and rows[at] >= 0 and members[rows[at]]:
            found[count], count = at, count + 1
    return found[:count]


@kernel
def _support(rows: Ints, within: Mask, marks: Ints, fits: Floats) -> tuple[int, float]:
    count, total = 0, 0.0
    for row in rows:
        if row >= 0 and within[row]:
            count, total = count + 1, total + fits[marks[row]]
    return count, total


@kernel
def _mark(rows: Ints, bits: int, marks: Ints) -> None:
    for row in rows:
        if row >= 0:
            marks[np.uint64(row)] |= bits


@kernel
def _count(marks: Ints, within: Mask, words: int) -> Ints:
    """Four tallies take turns, or each count would wait for the one before."""
    counts = np.zeros(4 << words, np.int32)
    for row in range(len(marks)):
        counts[np.uint64(marks[row] << 2 | row & 3)] += within[row]
    return counts[0::4] + counts[1::4] + counts[2::4] + counts[3::4]
