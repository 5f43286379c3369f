"""How well each match matches: by the rarity of its words, their fields, and where they stand.

An item that has all the words in its title gets about 1.
"""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, workspace
from models.compute.jit import kernel
from models.scorers.text.coverage import Coverage
from models.scorers.text.documents import (
    CLOSES,
    DOCUMENT,
    FIELD,
    IS_HEAD,
    LONGEST,
    MOST_FIELDS,
    MOST_POSITIONS,
    OPENS,
    POSITION,
    SUBTITLE,
    TITLE,
)
from models.scorers.text.words import COMPLETED

_BY_LENGTH = (1 + np.arange(LONGEST + 1, dtype=np.float32)) ** np.float32(-0.05)
_USUAL_LENGTH = 4
_HEAD, _PAIR = 0.05, 0.2  # added to a word that ends a phrase, and to one that follows the query's last
_BEGINS_TITLE, _IS_CLAUSE = 0.1, 0.1  # added once, if the whole query does so
_CLAUSE_POWER = 0.15  # its field's weight hardly counts if the query is a whole value, such as a brand
_FROM_TITLE = 2  # an unbroken run of the query's words began at the title's start, and 1 at a clause's


def relevance(coverage: Coverage, accepted: Mask, eligible: Mask) -> tuple[Ints, Floats]:
    """The eligible rows whose patterns are `accepted`, ascending, and their scores."""
    rows = coverage.rows_with(accepted, eligible)
    forms = coverage.located() if len(rows) else []
    runs = [
        (place, form.width * (place == form.first), located, form)
        for place in range(len(coverage.words))
        for form, located in forms
        if form.first <= place <= form.last
    ]
    hits = np.empty(sum(len(form.postings) for *_, form in runs) + 1, np.int64)
    slots, ends = workspace(len(eligible)).slots, [0]
    slots[rows] = np.arange(1, len(rows) + 1, dtype=np.int32)
    try:
        for *_, located, form in runs:
            ends.append(_gather(form.postings, located, slots, hits, ends[-1]))
    finally:
        slots[rows] = 0
    table = np.array([[*run[:2], end] for run, end in zip(runs, ends[1:], strict=True)], np.int64)
    worths = np.array([form.worth for *_, form in runs], np.float64)
    weights, shares = coverage.scope.weights, coverage.importances / coverage.importances.sum()
    by_field = np.array([weights, np.maximum(weights, weights**_CLAUSE_POWER)], np.float32)
    return rows, _scores(hits[: ends[-1]], table.reshape(-1, 3), worths, shares, by_field, len(rows))


@kernel
def _gather(postings: Ints, rows: Ints, slots: Ints, hits: Ints, count: int) -> int:
    """Appends the postings of the matches, each with its match's place instead of its document."""
    for at, posting in enumerate(postings):
        row = rows[at]
        if row >= 0:
            slot = np.int64(slots[np.uint64(row)])
            hits[np.uint64(count)] = slot - 1 << DOCUMENT | posting & (1 << DOCUMENT) - 1
            count += int(slot > 0)
    return count


@kernel
def _scores(hits: Ints, runs: Ints, worths: Floats, shares: Floats, by_field: Floats, count: int) -> Floats:
    """Each word counts by its best hit. A run of hits is one form's, and has a word, a width and an end."""
    scores, best, last = np.zeros(count, np.float32), np.zeros(count, np.float32), len(shares) - 1
    # Each match's hits, as a list that is linked from the latest. One word needs none.
    latest, earlier = np.full(count if last else 0, -1, np.int32), np.empty(len(hits), np.int32)
    origins, begin, own_begin, before = np.empty(len(hits), np.int8), 0, 0, 0
    for run in range(len(runs)):
        place, width, end = runs[run]
        if run and place != runs[run - 1, 0]:
            scores += best
            best[:] = 0
            before, own_begin = own_begin if place == runs[run - 1, 0] + 1 else begin, begin
        for at in range(begin, end):
            hit = hits[at]
            slot, field = np.uint64(hit >> DOCUMENT), hit >> FIELD & MOST_FIELDS - 1
            origin, is_pair = 0, False
            if place == 0:
                is_first = hit >> POSITION & MOST_POSITIONS - 1 < width
                origin = _FROM_TITLE if is_first and field == TITLE else is_first or hit & OPENS > 0
            if last:
                other = earlier[at] = latest[slot]
                while other >= before:
                    if other < own_begin and hits[other] >> POSITION == (hit >> POSITION) - width:
                        origin, is_pair = max(origin, origins[other]), True
                    other = earlier[other]
                latest[slot], origins[at] = at, origin
            # A long list of categories or a long description says no less of each word.
            fullness = _BY_LENGTH[hit & LONGEST if field <= SUBTITLE else _USUAL_LENGTH]
            value = shares[place] * (fullness + _HEAD * (hit & IS_HEAD > 0) + _PAIR * is_pair)
            is_clause = place == last and origin > 0 and hit & CLOSES > 0
            # One whole word is no beginning, or "milk" would prefer "Milk chocolate" to "Whole milk".
            begins = (
                place == last
                and origin == _FROM_TITLE
                and (last > 0 or is_clause or worths[run] <= COMPLETED)
            )
            value += _IS_CLAUSE * is_clause + _BEGINS_TITLE * begins
            best[slot] = max(best[slot], value * worths[run] * by_field[np.int64(is_clause), field])
        begin = end
    return scores + best
