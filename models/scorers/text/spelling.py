"""Correcting a query. Of the words within a slip or two, the one wins that stands with the query's others."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from models.compute.arrays import Floats
from models.scorers.text.coverage import Coverage
from models.scorers.text.segment import Segment, letters_of
from models.scorers.text.synonyms import Synonyms
from models.scorers.text.words import AT_END, Lexicon, Word

_SHORTEST, _SHORTEST_BEGUN, _SHORTEST_KNOWN, _TWO_SLIPS, _LONGEST = 3, 4, 5, 7, 40  # in letters
_MOST_CORRECTED = 4  # words of one query
_SLIP = 0.01  # how likely one is, against none
_FIRST_LETTER, _WRONG_KEY, _BEGUN = 0.2, 0.4, 0.1  # these kinds are so much less likely
_AT_END, _INSIDE = 0.02, 0.0005  # how likely it is that a part of a word is typed for the word
_WITH_ALL = 30  # an item that has all the query's other words speaks so much more for a candidate
_COMMONER = 2  # a word that items have gives way only to one that so many times more have


class _Candidate(NamedTuple):
    chance: float  # that it was typed so
    text: str  # one word, or two
    is_begun: bool = False


def corrections(coverage: Coverage, lexicon: Lexicon) -> dict[int, str]:
    """The corrected words, by their places in the query.

    A word that some item has is corrected only if an item then has more of the words.

    An unknown word is corrected, or else taken for a part of longer ones. Either is added to `coverage`.
    """
    words, found = coverage.words, dict[int, str]()
    suspects = [place for place, word in enumerate(words) if _may_have_slipped(word)]
    for place in [each for each in suspects if not coverage.frequencies[each]][:_MOST_CORRECTED]:
        word, has_known = words[place], coverage.having(coverage.needed & (coverage.frequencies > 0))
        rarity = coverage.has @ (coverage.rarities * coverage.needed)
        fits = coverage.table(np.exp(rarity / 2) * np.where(has_known, _WITH_ALL, 1))
        candidates = [*_near(word.text, lexicon, 1 + (len(word.text) >= _TWO_SLIPS)), *_halves(word, lexicon)]
        candidates += _begun(word.text, lexicon) if word.is_open and len(word.text) >= _SHORTEST_BEGUN else ()
        (chance, text), forms = _likeliest(candidates, coverage, lexicon, fits), lexicon.inside(word, place)
        supports = (coverage.support(each.segment, each.postings, fits)[1] for each in forms)
        if chance > sum(
            own * (_AT_END if each.worth == AT_END else _INSIDE)
            for each, own in zip(forms, supports, strict=True)
        ):
            found[place], forms = text, lexicon.forms([Word((text.split()[-1],), 0, is_open=word.is_open)])
        coverage.add(each._replace(first=place, last=place) for each in forms)
    if coverage.is_whole.any():
        return found
    shortest, best = _SHORTEST_KNOWN if len(words) < 3 else _SHORTEST, (0.0, "", 0)
    most = coverage.has[:, coverage.needed].sum(axis=1).max(initial=0)
    for place in (each for each in suspects if each not in found and len(words[each].text) >= shortest):
        others = coverage.has[:, coverage.needed & (np.arange(len(words)) != place)].sum(axis=1)
        if (has_others := others >= most).any():
            candidates, least = _near(words[place].text, lexicon, 1), _COMMONER * coverage.frequencies[place]
            best = max(
                best, (*_likeliest(candidates, coverage, lexicon, coverage.table(has_others), least), place)
            )
    return found | {best[2]: best[1]} if best[0] else found


def _may_have_slipped(word: Word) -> bool:
    return word.is_needed and word.is_spelt and _SHORTEST <= len(word.text) <= _LONGEST


def _likeliest(
    candidates: Iterable[_Candidate], coverage: Coverage, lexicon: Lexicon, fits: Floats, least: int = 1
) -> tuple[float, str]:
    """The chance of the slip, times how well the items that have the word fit. `fits` goes by their marks."""
    best, most = (0.0, ""), float(fits.max())
    for chance, text, is_begun in sorted(candidates, reverse=True):
        supports = []
        for word in text.split():
            places = lexicon.places(word, is_begun=is_begun)
            if chance * most * sum(len(postings) for _, postings in places) <= best[0]:
                break
            count, support = np.sum([coverage.support(*each, fits) for each in places], axis=0)
            supports.append(support if count >= least else 0.0)
        else:
            best = max(best, (chance * min(supports), text), key=lambda own: own[0])
    return best


def _near(text: str, lexicon: Lexicon, slips: int) -> list[_Candidate]:
    """A slip changes the length by one at most, and loses and gains at most one letter."""
    letters, near = letters_of([text])[0][0], set[str]()
    sources: list[Segment | Synonyms] = [*lexicon.index.segments, lexicon.synonyms]
    for source in sources:
        close = np.flatnonzero(np.bitwise_count(source.letters ^ letters) <= 2 * slips)
        close = close[np.abs(source.lengths[close] - len(text)) <= slips]
        near.update(map(source.words.__getitem__, close.tolist()))
    return _within(text, near, slips)


def _begun(text: str, lexicon: Lexicon) -> list[_Candidate]:
    """The beginnings of words that start with the same letter."""
    letters, near = letters_of([text])[0][0], set[str]()
    for segment in lexicon.index.segments:
        first, end = segment.beginning_with(text[0])
        is_close = np.bitwise_count(~segment.letters[first:end] & letters) <= 1
        close = first + np.flatnonzero(is_close & (segment.lengths[first:end] > len(text)))
        for size in (len(text), len(text) + 1):
            near.update([segment.words[each][:size] for each in close.tolist()])
    return [_Candidate(each.chance * _BEGUN, each.text, True) for each in _within(text, near, 1)]


def _halves(word: Word, lexicon: Lexicon) -> Iterator[_Candidate]:
    for cut in range(2, len(word.text) - 1):
        halves = word.text[:cut], word.text[cut:]
        if all(any(own.find(half) is not None for own in lexicon.index.segments) for half in halves):
            yield _Candidate(_SLIP ** (1 if min(map(len, halves)) > 2 else 2), " ".join(halves))


def _within(text: str, near: set[str], slips: int) -> list[_Candidate]:
    def chance(word: str, distance: float) -> float:
        is_wrong_key = len(word) <= len(text) and sorted(word) != sorted(text)
        return float(_SLIP**distance * _FIRST_LETTER ** (word[0] != text[0]) * _WRONG_KEY**is_wrong_key)

    found = process.extract(text, list(near - {text}), scorer=OSA.distance, score_cutoff=slips, limit=None)
    return [
        _Candidate(chance(word, distance), word)
        for word, distance, _ in found
        if len(word) >= _SHORTEST and (distance < 2 or word[0] == text[0])
    ]
