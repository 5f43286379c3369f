"""Finding items by words. Case and accents are dropped here, as the two databases disagree on both."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import sqlalchemy as sa

from app.catalog.tables import items

_MOST_FOLDED = 4_000  # one character can unfold into 18
_MOST_KEY = 200  # PostgreSQL limits the size of an index's entry
_ARTICLE_LAST = re.compile(r"(.*), (the|an?)", re.DOTALL)


class Match(IntEnum):
    """How closely an item matches, best first."""

    ID = 0
    TITLE = 1
    WORD_STARTS = 2
    ANYWHERE = 3


class _Translation(dict[int, str | None]):
    """A table for `str.translate` that fills itself."""

    def __init__(self, replace: Callable[[str], str | None]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str | None:
        self[code] = replacement = self._replace(chr(code))
        return replacement


def _is_punctuation(character: str) -> bool:
    return unicodedata.category(character).startswith(("P", "Sk"))  # Sk has ` and ´, typed as apostrophes


_NO_ACCENTS = _Translation(lambda each: None if unicodedata.combining(each) else each)
_SPLIT = _Translation(lambda each: " " if _is_punctuation(each) else each)
_JOINED = _Translation(lambda each: None if _is_punctuation(each) else each)
_LETTERS = _Translation(lambda each: each if unicodedata.category(each)[0] in "LNM" else None)


def search_columns(item: str, title: str | None, subtitle: str | None) -> dict[str, str | None]:
    """Return an item's search columns. Its id is in the text only if it has no title to be shown by."""
    return {
        "search_text": search_words(title or item) + search_words(subtitle or ""),
        "search_id": search_words(item) if title else "",
        "search_title": _title_key(title or "") or None,
    }


def search_words(text: str) -> str:
    """Return the words, each after a space. "Spider-Man" gives spider-man, spider, man and spiderman."""
    folded = fold(text)
    if folded.isalnum():
        return f" {folded}"
    spellings = f"{folded} {folded.replace('&', ' and ').translate(_SPLIT)} {folded.translate(_JOINED)}"
    return " ".join(["", *dict.fromkeys(spellings.split())])


@dataclass(frozen=True)
class Query:
    """A search as SQL. With `by_id` it also matches the ids of titled items, which visitors never see."""

    text: str
    by_id: bool

    @property
    def words(self) -> set[str]:
        folded = fold(self.text)
        return set(folded.translate(_SPLIT).split() or folded.split())

    def matches(self) -> sa.ColumnElement[bool]:
        return sa.and_(*(self._searched.contains(word, autoescape=True) for word in self.words))

    def is_exact(self) -> sa.ColumnElement[bool]:
        """Return the condition for an exact match, which the database can answer from its indexes."""
        return self._is_id() | self._is_title()

    def match_rank(self) -> sa.ColumnElement[int]:
        """Return an expression for how closely a matching item matches, as a `Match` value."""
        starts = sa.and_(*(self._searched.contains(f" {word}", autoescape=True) for word in self.words))
        return sa.case(
            (self._is_id(), Match.ID.value),
            (self._is_title(), Match.TITLE.value),
            (starts, Match.WORD_STARTS.value),
            else_=Match.ANYWHERE.value,
        )

    @property
    def _searched(self) -> sa.ColumnElement[str]:
        return items.c.search_text + items.c.search_id if self.by_id else items.c.search_text

    def _is_id(self) -> sa.ColumnElement[bool]:
        is_id = items.c.id == self.text.strip()
        return is_id if self.by_id else is_id & (items.c.search_id == "")

    def _is_title(self) -> sa.ColumnElement[bool]:
        return items.c.search_title == _title_key(self.text)


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text)[:_MOST_FOLDED].casefold().translate(_NO_ACCENTS)


def _title_key(title: str) -> str:
    """Normalise a title, so that "The Thing" and "Thing, The (1982)" are equal."""
    name = fold(title)[: 2 * _MOST_KEY].strip()
    while name.endswith(")") and (bracket := name.rfind("(")) > 0:
        name = name[:bracket].rstrip()
    if moved := _ARTICLE_LAST.fullmatch(name):
        name = moved[2] + moved[1]
    return name.replace("&", "and").translate(_LETTERS)[:_MOST_KEY]
