"""Texts as hashed terms. Pieces of words need no dictionary or stemmer, and so suit any language.

Stored versions hold these hashes, so the way they are made must not change.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np

from models.compute.arrays import Ints
from models.data.texts import ItemText

FIELD_BITS = 2
TITLE, LABELS, CATEGORIES, DESCRIPTION = range(4)

_LONGEST_TITLE, _LONGEST_DESCRIPTION, _MOST_LABELS = 200, 1_000, 30
_LONGEST_NAME = 3  # in words
_MARKUP = re.compile(r"<[^<>]{0,200}>|&\w{2,8};")
_BETWEEN_WORDS = re.compile(r"[\s!-/:-@\[-`{-~¡-¿،؛؟।\u2000-\u206f\u3000-\u303f]+")
_BETWEEN_NAMES = re.compile(r"[,;|、]")
_UNSPACED = re.compile(r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]")  # Thai to Korean
_ACCENTS = re.compile(r"[\u0300-\u036f]")


def terms_of(texts: Sequence[ItemText]) -> tuple[Ints, Ints]:
    """Where each text's distinct terms start, and the terms. Their lowest bits tell the field."""
    found = [_terms(text) for text in texts]
    starts = np.cumsum([0, *map(len, found)])
    return starts, np.fromiter((term for own in found for term in own), np.int64, starts[-1])


def _terms(text: ItemText) -> set[int]:
    words = _words(text.title[:_LONGEST_TITLE])
    terms = {term for word in words for term in _pieces(word, TITLE)}
    terms.update(_term(f"{first[:6]} {second[:6]}", TITLE) for first, second in pairwise(words))
    for label in text.labels[:_MOST_LABELS]:
        for name in _BETWEEN_NAMES.split(label[:_LONGEST_TITLE]):
            words = _words(name)
            if len(words) > _LONGEST_NAME:
                terms.update(_term(word[:7], DESCRIPTION) for word in words)
            if words:  # a name counts only as a whole, or all who share a surname would be one author
                terms.add(_term("=" + "".join(words), LABELS))
    terms.update(_term(name.casefold(), CATEGORIES) for name in text.categories[:_MOST_LABELS])
    for word in _words(_MARKUP.sub(" ", text.description[: 4 * _LONGEST_DESCRIPTION])[:_LONGEST_DESCRIPTION]):
        terms.update(_pieces(word, DESCRIPTION) if _UNSPACED.search(word) else [_term(word[:7], DESCRIPTION)])
    return terms


def _words(text: str) -> list[str]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text)))
    return list(filter(None, _BETWEEN_WORDS.split(text.casefold())))


@lru_cache(maxsize=20_000)
def _pieces(word: str, field: int) -> tuple[int, ...]:
    padded, sizes = (word, (1, 2)) if _UNSPACED.search(word) else (f" {word} ", (4, 5))
    pieces = [padded[start : start + size] for size in sizes for start in range(len(padded) - size + 1)]
    return tuple(_term(each, field) for each in (*pieces, "=" + word))


def _term(text: str, field: int) -> int:
    return crc32(text.encode()) << FIELD_BITS | field
