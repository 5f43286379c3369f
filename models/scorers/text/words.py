"""The words of a query, and the forms in which an item may have each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from models.compute.arrays import NO_ROWS, Ints
from models.scorers.text.analysis import (
    UNITS,
    Phrase,
    is_character,
    phrase_of,
    spellings_of,
    stems_of,
    stop_words,
    writes_compounds,
)
from models.scorers.text.documents import measure_key
from models.scorers.text.index import WordIndex
from models.scorers.text.segment import Segment, following
from models.scorers.text.synonyms import MOST_TOKENS, Synonyms

MOST_WORDS = 16  # any more count only toward an exact title

# What a form is worth, where the word as it was typed is worth 1.
_STEM, _RESPACED, _SYNONYM, COMPLETED, AT_END, _INSIDE = 0.9, 0.85, 0.85, 0.7, 0.6, 0.4

_SHORTEST_INSIDE, _LONGEST_SPLIT, _LONGEST_ENDING, _MOST_INITIALS = 3, 30, 2, 4
_MOST_SYNONYMS = 100  # of one phrase, in all its groups
_QUOTED = re.compile(r"(?<!\S)[\"“„]([^\"“”]*)[\"”“]|(?<!\S)['‘]([^'‘’]*)['’](?!\w)")


class Word(NamedTuple):
    tokens: Phrase  # one, or two neighbouring characters of a script without spaces
    chunk: int  # which of the query's parts between spaces it is in
    is_needed: bool = True
    is_open: bool = False  # it may be still being typed
    is_unit: bool = False  # of measure, after a number
    spelling: str = ""  # with its accents, if it has any

    @property
    def text(self) -> str:
        return "".join(self.tokens)

    @property
    def is_spelt(self) -> bool:
        """Whether it is a run of letters, and no number, unit or pair of characters."""
        return len(self.tokens) == 1 and not (self.text[0].isdigit() or self.is_unit)


class Form(NamedTuple):
    """Postings that stand for the words from `first` to `last`. Each is that of a phrase's last token."""

    first: int
    last: int
    worth: float
    width: int  # how far the word before would stand
    segment: Segment
    postings: Ints


def chunks_of(text: str) -> list[str]:
    """The text split at spaces. A quotation's marks are dropped, or its last would be read as inches."""
    return _QUOTED.sub(lambda found: found[1] or found[2] or found[0], text).split()


def words_of(chunks: Sequence[str], index: WordIndex, *, is_open: bool) -> list[Word]:
    found: list[Word] = []
    for number, chunk in enumerate(chunks):
        tokens = phrase_of(chunk)
        is_paired = [False, *map(is_character, tokens), False]
        for place, token in enumerate(tokens):
            before, own, after = is_paired[place : place + 3]
            if not (own and (before or after)):
                found.append(Word((token,), number))
            elif after:
                found.append(Word(tokens[place : place + 2], number))
    is_open, found = is_open and len(found) <= MOST_WORDS, found[:MOST_WORDS]
    texts = [each.text for each in found]
    spellings = spellings_of(" ".join(chunks))
    stops = stop_words([*texts, *spellings.values()], index.language)
    stops.update(text for text, own in spellings.items() if own in stops)
    for place, text in enumerate(texts):
        is_unit = place > 0 and text in UNITS and texts[place - 1][0].isdigit()
        is_last = is_open and place == len(found) - 1  # a stop word there may begin another
        is_needed = is_unit or (is_last and text.isalpha()) or text not in stops or stops.issuperset(texts)
        found[place] = Word(*found[place][:2], is_needed, is_last, is_unit, spellings.get(text, ""))
    return found


@dataclass
class Lexicon:
    """Finds the forms of a query's words in an index."""

    index: WordIndex
    synonyms: Synonyms

    def forms(self, words: Sequence[Word]) -> list[Form]:
        texts = [each.text for each in words]
        stems = stems_of(texts, self.index.language)
        phrases = [*self._respaced(words), *self._synonyms(words, stems)]
        found: list[Form] = []
        for segment in self.index.segments:
            for place, word in enumerate(words):
                if word.is_unit:
                    own = self._unit(segment, stems[place - 1], word)
                else:
                    own = self._own(segment, word, stems[place])
                # Two pairs of characters overlap, so the one before ends just one token earlier.
                overlaps = place > 0 and len(word.tokens) > 1 and words[place - 1].chunk == word.chunk
                width = 1 if overlaps and len(words[place - 1].tokens) > 1 else len(word.tokens)
                found += (Form(place, place, worth, width, segment, postings) for worth, postings in own)
            for first, last, worth, phrase in phrases:
                is_joined = first < last and phrase == ("".join(texts[first : last + 1]),)
                # The stem of "wall e" as one word would have lost the second.
                is_ending = is_joined and len(texts[last]) <= _LONGEST_ENDING
                postings = segment.exactly(phrase[0]) if is_ending else self._phrase(segment, phrase)
                found.append(Form(first, last, worth, len(phrase), segment, postings))
                if is_joined and words[last].is_open:
                    found.append(Form(first, last, COMPLETED, 1, segment, segment.completions(phrase[0])))
        for place, word in enumerate(words) if writes_compounds(self.index.language) else ():
            found += self.inside(word, place) if len(word.text) > _SHORTEST_INSIDE else ()
        return [each for each in found if len(each.postings)]

    def places(self, word: str, *, is_begun: bool = False) -> list[tuple[Segment, Ints]]:
        """Where it stands as it is written. A word of the synonyms stands wherever its group's do."""
        if word in self.synonyms.known:
            return [
                (each.segment, each.postings) for each in self.forms([Word((word,), 0, is_open=is_begun)])
            ]
        return [(own, (own.completions if is_begun else own.exactly)(word)) for own in self.index.segments]

    def inside(self, word: Word, place: int) -> list[Form]:
        """Within longer words, as "milch" is in "Vollmilch"."""
        if len(word.text) < _SHORTEST_INSIDE or not (word.is_needed and word.is_spelt):
            return []
        found = []
        for segment in self.index.segments:
            numbers = segment.containing(word.text, len(word.text) + 2)
            for worth in (AT_END, _INSIDE):
                own = [n for n in numbers if segment.words[n].endswith(word.text) == (worth == AT_END)]
                postings = np.concatenate([NO_ROWS, *(segment.at(n, n + 1) for n in own)])
                found += [Form(place, place, worth, 1, segment, postings)] * bool(own)
        return found

    def _own(self, segment: Segment, word: Word, stem: str) -> Iterator[tuple[float, Ints]]:
        if len(word.tokens) > 1:
            yield 1.0, reduce(following, (segment.exactly(each) for each in word.tokens))
            return
        others = stems_of([word.spelling], self.index.language) if word.spelling else ()
        for number in segment.with_stem(stem, *others):
            yield 1.0 if segment.words[number] == word.text else _STEM, segment.at(number, number + 1)
        if word.is_open:
            yield COMPLETED, segment.completions(word.text, whole=False)

    def _unit(self, segment: Segment, amount: str, word: Word) -> Iterator[tuple[float, Ints]]:
        """In any spelling, but only after its number. `amount` is the stem of that."""
        yield 1.0, segment.with_key(measure_key(amount, word.text))
        for number in segment.with_stem(amount) if word.is_open else ():  # "3 m" may become "3 men"
            yield (
                COMPLETED,
                following(segment.at(number, number + 1), segment.completions(word.text, whole=False)),
            )

    def _phrase(self, segment: Segment, phrase: Phrase) -> Ints:
        """Only its last token may be inflected."""
        if any(segment.find(each) is None for each in phrase[:-1]):
            return NO_ROWS
        (stem,) = stems_of(phrase[-1:], self.index.language)
        lasts = [segment.at(each, each + 1) for each in segment.with_stem(stem)]
        if len(phrase) > 1 and lasts:
            before = reduce(following, (segment.exactly(each) for each in phrase[:-1]))
            lasts = [following(before, each) for each in lasts]
        return lasts[0] if len(lasts) == 1 else np.concatenate([NO_ROWS, *lasts])

    def _respaced(self, words: Sequence[Word]) -> Iterator[tuple[int, int, float, Phrase]]:
        """Two or three words as one, and one as two or as initials."""
        texts = [each.text if len(each.tokens) == 1 and each.text.isalpha() else "" for each in words]
        for first, text in enumerate(texts):
            for last in range(first + 1, min(first + 3, len(texts))):
                if all(run := texts[first : last + 1]):
                    yield first, last, _RESPACED, ("".join(run),)
            for cut in range(1, len(text) if 2 < len(text) <= _LONGEST_SPLIT else 0):
                if text[cut:] != "s":
                    yield first, first, _RESPACED, (text[:cut], text[cut:])
            if 1 < len(text) <= _MOST_INITIALS and words[first].is_needed:
                yield first, first, _RESPACED, tuple(text)

    def _synonyms(
        self, words: Sequence[Word], stems: Sequence[str]
    ) -> Iterator[tuple[int, int, float, Phrase]]:
        for first in range(len(words)):
            key: list[str] = []
            for last in range(first, min(first + MOST_TOKENS, len(words))):
                if len(tokens := words[last].tokens) == 1:
                    key.append(stems[last])
                else:
                    key += tokens[bool(key) and key[-1] == tokens[0] and len(words[last - 1].tokens) > 1 :]
                yield from ((first, last, _SYNONYM, each) for each in self.synonyms.of(key)[:_MOST_SYNONYMS])
