"""Words and phrases that stand for each other: the owner's, numbers and irregular plurals."""

from collections.abc import Iterable, Sequence
from itertools import chain

from models.data.options import Language
from models.scorers.text.analysis import Phrase, phrase_of, stems_of
from models.scorers.text.segment import letters_of

MOST_TOKENS = 8  # of a phrase
_PLURALS = """
    knife knives, shelf shelves, leaf leaves, loaf loaves, scarf scarves, wolf wolves, half halves, elf elves,
    wife wives, thief thieves, calf calves, dwarf dwarves, bookshelf bookshelves, man men, woman women,
    child children, mouse mice, tooth teeth, foot feet, goose geese, cactus cacti
"""
_NUMBERS = (
    "1 one, 2 two ii, 3 three iii, 4 four iv, 5 five, 6 six vi, 7 seven vii, 8 eight viii, 9 nine ix, 10 ten"
)


class Synonyms:
    """A phrase that is in two groups stands for the members of both, but does not join them."""

    def __init__(self, groups: Iterable[Sequence[str]] = (), language: Language = "english") -> None:
        self._groups: dict[Phrase, list[list[Phrase]]] = {}
        self.known = set[str]()
        for group in chain(
            groups, map(str.split, f"{_PLURALS}, {_NUMBERS}".split(",")) if language == "english" else ()
        ):
            phrases = list(filter(None, map(phrase_of, group)))
            for phrase in phrases:
                self._groups.setdefault(tuple(stems_of(phrase, language)), []).append(phrases)
                self.known.update(phrase if len(phrase) == 1 else ())
        self.words = list(self.known)
        self.letters, self.lengths = letters_of(self.words)

    def of(self, stems: Sequence[str]) -> list[Phrase]:
        """The phrases of all the groups that have these stems, their own phrase too."""
        return list(dict.fromkeys(chain.from_iterable(self._groups.get(tuple(stems), ()))))
