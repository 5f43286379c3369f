"""An inverted index of some documents. Its words are sorted, so a prefix has one run of postings."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import NO_ROWS, Ints, Mask
from models.compute.jit import kernel
from models.data.options import Language
from models.scorers.text.analysis import stems_of
from models.scorers.text.documents import DOCUMENT, POSITION, Parsed

GONE = -1
_LAST_CHARACTER = "\U0010ffff"


@dataclass(frozen=True, eq=False)
class Segment:
    rows: Ints  # of each document, or GONE if a later one has replaced it
    words: list[str]
    starts: Ints  # of each word's postings
    postings: Ints
    keys: Ints  # ascending
    keyed: Ints
    stems: Ints  # the hashes of the words' stems, ascending
    stemmed: Ints  # the word that has each of those
    spellings: Mapping[str, str]
    letters: Ints  # of each word, as `letters_of` gives them
    lengths: Ints

    @classmethod
    def of(cls, parts: Sequence[Parsed], language: Language) -> Self:
        """Documents that are gone are left out, and so are the words that only they had."""
        parts = list(map(_without_gone, parts))
        used = [np.flatnonzero(np.bincount(each.terms)).tolist() for each in parts]
        words = sorted(
            dict.fromkeys(part.words[n] for part, own in zip(parts, used, strict=True) for n in own)
        )
        numbers = dict(zip(words, range(len(words)), strict=True))
        firsts = np.cumsum([0, *(len(each.rows) for each in parts)]) << DOCUMENT
        terms = [
            np.array([numbers.get(own, 0) for own in each.words], np.int32)[each.terms] for each in parts
        ]
        postings, keyed = (
            np.concatenate([getattr(each, name) + first for each, first in zip(parts, firsts, strict=False)])
            for name in ("postings", "keyed")
        )
        # One column becomes a row for each word: a counting sort, which keeps the postings in order.
        column = postings, np.concatenate(terms), np.array([0, len(postings)], np.int32)
        by_word = sparse.csc_array(column, shape=(max(len(words), 1), 1)).tocsr()
        keys = np.concatenate([each.keys for each in parts])
        spellings = {word: own for each in parts for word, own in each.spellings.items() if word in numbers}
        stems = np.array(
            [hash(each.encode()) for each in stems_of([*words, *spellings.values()], language)], np.int64
        )
        stemmed = np.array([*range(len(words)), *map(numbers.__getitem__, spellings)], np.int32)
        by_key, by_stem = np.argsort(keys), np.argsort(stems)
        return cls(
            np.concatenate([each.rows for each in parts]),
            words,
            by_word.indptr[: len(words) + 1],
            by_word.data,
            *(keys[by_key], keyed[by_key], stems[by_stem], stemmed[by_stem], spellings),
            *letters_of(words),
        )

    def parsed(self) -> Parsed:
        terms = np.repeat(np.arange(len(self.words), dtype=np.int32), np.diff(self.starts))
        return Parsed(self.rows, self.words, terms, self.postings, self.keys, self.keyed, self.spellings)

    def without(self, is_gone: Mask) -> Self:
        """`is_gone` has an entry for each row, and then one that is false."""
        if not (gone := is_gone.take(self.rows)).any():
            return self
        return replace(self, rows=np.where(gone, GONE, self.rows))

    def renumbered(self, new_rows: Ints) -> Self:
        return replace(self, rows=np.append(new_rows, GONE)[self.rows].astype(np.int32))

    def at(self, first: int, end: int) -> Ints:
        """The postings of these words."""
        return self.postings[self.starts[first] : self.starts[end]]

    def find(self, word: str) -> int | None:
        place = bisect_left(self.words, word)
        return place if self.words[place : place + 1] == [word] else None

    def exactly(self, word: str) -> Ints:
        return NO_ROWS if (number := self.find(word)) is None else self.at(number, number + 1)

    def completions(self, prefix: str, *, whole: bool = True) -> Ints:
        """With `whole`, those of the prefix itself too."""
        first, end = self.beginning_with(prefix)
        return self.at(first + (not whole and self.words[first : first + 1] == [prefix]), end)

    def beginning_with(self, prefix: str) -> tuple[int, int]:
        return bisect_left(self.words, prefix), bisect_left(self.words, prefix + _LAST_CHARACTER)

    def with_stem(self, *stems: str) -> list[int]:
        runs = (self.stemmed[_run(self.stems, hash(each.encode()))].tolist() for each in stems)
        return sorted({number for run in runs for number in run})

    def with_key(self, key: int) -> Ints:
        return self.keyed[_run(self.keys, key)]

    def containing(self, part: str, shortest: int) -> list[int]:
        """The words of at least this length that have it anywhere but at their start."""
        letters = letters_of([part])[0][0]
        likely = np.flatnonzero((self.letters & letters == letters) & (self.lengths >= shortest))
        return [each for each in likely.tolist() if self.words[each].find(part, 1) > 0]


def letters_of(words: Sequence[str]) -> tuple[Ints, Ints]:
    """A bit for each letter of each word, and the words' lengths. They rule out most words at a glance."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    codes = np.frombuffer("".join(words).encode("utf-32-le"), np.uint32)
    bits = np.uint32(1) << np.where(codes <= ord("9"), np.uint32(0), codes % 31 + 1)
    letters = np.bitwise_or.reduceat(bits, lengths.cumsum() - lengths) if words else bits
    return letters, lengths.clip(max=127).astype(np.int8)


def following(first: Ints, second: Ints) -> Ints:
    """Those of `second` that come straight after one of `first`, which is ascending."""
    return _following(first, second) if len(first) and len(second) else NO_ROWS


@kernel
def _following(first: Ints, second: Ints) -> Ints:
    """A galloping search, which starts again wherever `second` steps back, as from one word to the next."""
    found, count, low, before = np.empty(len(second), np.int64), 0, 0, -1
    for posting in second:
        wanted, step = (posting >> POSITION) - 1, 1
        low, before = low if wanted >= before else 0, wanted
        if first[low] >> POSITION > wanted:
            continue
        while low + step < len(first) and first[low + step] >> POSITION <= wanted:
            low, step = low + step, 2 * step
        while step > 1:
            step //= 2
            low += step * (low + step < len(first) and first[low + step] >> POSITION <= wanted)
        found[count] = posting
        count += first[low] >> POSITION == wanted
    return found[:count]


def _run(ascending: Ints, value: int) -> slice:
    return slice(ascending.searchsorted(value), ascending.searchsorted(value, side="right"))


def _without_gone(part: Parsed) -> Parsed:
    if (is_kept := part.rows != GONE).all():
        return part
    drops = np.cumsum(~is_kept) << DOCUMENT
    kept, keyed = (is_kept[each >> DOCUMENT] for each in (part.postings, part.keyed))
    postings, of_keys = (each - drops[each >> DOCUMENT] for each in (part.postings[kept], part.keyed[keyed]))
    return Parsed(
        part.rows[is_kept], part.words, part.terms[kept], postings, part.keys[keyed], of_keys, part.spellings
    )
