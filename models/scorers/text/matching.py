"""From a query's text to the items that match it."""

import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np

from models.compute.arrays import NO_ROWS, Ints, Mask, find_sorted
from models.data.query import EXACT, PART, WHOLE, Matches
from models.scorers.text.analysis import phrase_of
from models.scorers.text.coverage import Coverage, Scope
from models.scorers.text.documents import code_key, title_key
from models.scorers.text.relevance import relevance
from models.scorers.text.spelling import corrections
from models.scorers.text.words import Lexicon, Word, chunks_of, words_of

ENOUGH = 10  # with fewer items that have all the words, the nearest others match too
_LEAST_WORDS, _LEAST_BESIDE_WHOLE = 0.5, 0.6  # the share of the words that those must have
_LEAST_OF_BEST = 0.5  # and of what the best have, by importance
_NO_MATCHES = Matches(NO_ROWS, np.empty(0, np.float32), np.empty(0, np.int8))


def match(
    text: str, lexicon: Lexicon, scope: Scope, eligible: Mask, named: Ints = NO_ROWS, *, in_part: bool = True
) -> Matches:
    """The eligible rows that match a text.

    The text is understood within `scope`, so narrowing `eligible` only ever takes matches away.

    `named` are rows that it names in another way, such as by their id. Without `in_part`, a match has all
    the words that are needed.
    """
    chunks, is_open, corrected = chunks_of(text), not text[-1:].isspace(), None
    exact = np.union1d(scope.standing_for(named), _exact(text, lexicon, scope))
    if not (words := words_of(chunks, lexicon.index, is_open=is_open)):
        return _with_exact(_NO_MATCHES, exact[eligible[exact]])
    coverage = Coverage(words, lexicon.forms(words), scope)
    if not (len(exact) or coverage.is_whole.any()) and (changes := corrections(coverage, lexicon)):
        chunks = chunks_of(corrected := _rewritten(chunks, words, changes))
        words, exact = words_of(chunks, lexicon.index, is_open=is_open), _exact(corrected, lexicon, scope)
        coverage = Coverage(words, lexicon.forms(words), scope)
        unknown = np.flatnonzero(coverage.frequencies == 0).tolist()
        coverage.add(chain.from_iterable(lexicon.inside(words[each], each) for each in unknown))
    accepted = _nearest(coverage) if in_part and not len(exact) else coverage.is_whole
    if not (accepted.any() or len(exact)):
        return _NO_MATCHES
    if not len(exact) and (is_dropped := coverage.needed & ~coverage.has[accepted].any(axis=0)).any():
        corrected = _rewritten(chunks, words, dict.fromkeys(np.flatnonzero(is_dropped).tolist(), ""))
    rows, scores = relevance(coverage, accepted, eligible)
    tiers = np.full(len(rows), WHOLE, np.int8)
    if accepted is not coverage.is_whole:
        tiers[coverage.table(coverage.is_whole)[coverage.marks[rows]] == 0] = PART
    return _with_exact(Matches(rows, scores, tiers, corrected), exact[eligible[exact]])


def _nearest(coverage: Coverage) -> Mask:
    """The patterns that match: the whole ones, and then the nearest until there are enough rows."""
    is_whole = coverage.is_whole
    if coverage.counts[is_whole].sum() >= ENOUGH:
        return is_whole
    counted = coverage.needed & [*(not each.is_unit for each in coverage.words[1:]), True]  # "12 in" is one
    least = _LEAST_BESIDE_WHOLE if is_whole.any() else _LEAST_WORDS
    if not (is_near := coverage.has[:, counted].mean(axis=1) >= least).any():
        return is_whole
    shares = (coverage.has[:, coverage.needed] @ coverage.importances[coverage.needed] * is_near).round(6)
    order = np.argsort(-shares)
    last = order[min(int(coverage.counts[order].cumsum().searchsorted(ENOUGH)), len(order) - 1)]
    accepted: Mask = shares >= max(shares[last], _LEAST_OF_BEST * shares[order[0]])
    return accepted


def _exact(text: str, lexicon: Lexicon, scope: Scope) -> Ints:
    """The rows whose title or code is the text. Quotation marks may be the searcher's, or the title's."""
    ways = {" ".join(text.split()), " ".join(chunks_of(text))}
    keys = [key for each in ways for key in (title_key("".join(phrase_of(each)), each), code_key(each))]
    found = (scope.rows_of(own, own.with_key(key)) for own in lexicon.index.segments for key in keys)
    return np.unique(np.concatenate([NO_ROWS, *found]))


def _with_exact(found: Matches, exact: Ints) -> Matches:
    if not len(exact):
        return found
    further = np.delete(exact, find_sorted(exact, found.rows)[0])
    places = found.rows.searchsorted(further)
    rows = np.insert(found.rows, places, further)
    scores, tiers = np.insert(found.relevance, places, 0), np.insert(found.tiers, places, 0)
    tiers[rows.searchsorted(exact)] = EXACT
    return Matches(rows, scores, tiers, found.corrected)


def _rewritten(chunks: Sequence[str], words: Sequence[Word], changes: Mapping[int, str]) -> str:
    """What was not changed stays as it was typed."""
    found = list(chunks)
    for number in {words[place].chunk for place in changes}:
        written, follows_pair = "", False
        for place, word in enumerate(words):
            if word.chunk == number:
                text, is_pair = changes.get(place, word.text), len(word.tokens) > 1
                overlaps = follows_pair and is_pair and text and written.endswith(word.tokens[0])
                written += word.tokens[1] if overlaps else f" {text}"
                follows_pair = is_pair and bool(text)
        found[number] = written
    return unicodedata.normalize("NFC", " ".join(" ".join(found).split()))
