"""From items' texts to postings, each of which says where one token stands in one item."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Ints
from models.compute.jit import kernel
from models.data.options import Language
from models.scorers.text.analysis import BREAKS, UNITS, spellings_of, stems_of, stop_words, tokens_of

# A posting's bits, from the highest: document, field, position, three flags, and the length of the value.
DOCUMENT, FIELD, POSITION = 36, 21, 9
MOST_FIELDS, MOST_POSITIONS, LONGEST = 2 ** (DOCUMENT - FIELD), 2 ** (FIELD - POSITION), 63
OPENS, CLOSES = 64, 128  # a clause
IS_HEAD = 256  # it is the last before a stop word or a break, as "milk" is in "Whole milk in a bottle"

TITLE, SUBTITLE, CATEGORIES, DESCRIPTION, FIRST_ATTRIBUTE = range(5)

_WORD, _STOP, _BREAK = range(3)
_NO_BREAKS = dict.fromkeys(map(ord, BREAKS))
_ARTICLE_LAST = re.compile(r"(.*), (the|an?)", re.DOTALL | re.IGNORECASE)
_OPENING = {")": "(", "]": "["}


class Document(NamedTuple):
    row: int
    values: Sequence[tuple[int, str]]  # each with its field
    codes: Sequence[tuple[int, str]] = ()  # such as barcodes, which match only whole


class Parsed(NamedTuple):
    """Postings, in ascending order for each of `words`."""

    rows: Ints  # of each document
    words: list[str]
    terms: Ints  # of each posting, as a place in `words`
    postings: Ints
    keys: Ints  # hashes of whole titles, codes and measures
    keyed: Ints  # a posting for each of those
    spellings: Mapping[str, str]  # of the words that were written with accents


def title_key(letters: str, text: str) -> int:
    """`letters` are its tokens, joined. A title without any, such as "!!!", goes by its text."""
    return hash((letters or " ".join(text.split())).encode())


def code_key(code: str) -> int:
    """Spreadsheets drop a barcode's first zeros, and people type it with hyphens or without."""
    return hash(b"\0" + "".join(code.replace("-", " ").split()).lstrip("0").casefold().encode())


def measure_key(amount: str, unit: str) -> int:
    """Of a number's stem and the unit after it. To find the one beside the other would take long."""
    return hash(f"{amount} {UNITS[unit][0]}".encode() + b"\0")


_NO_CODE = code_key("")


class _Chunks(dict[str, bytes]):
    """The numbers of a chunk's tokens, as int32. Most chunks come many times, and are analysed once."""

    def __init__(self) -> None:
        self.numbers: defaultdict[str, int] = defaultdict(count().__next__)
        self.letters: dict[str, str] = {}

    def __missing__(self, chunk: str) -> bytes:
        tokens = tokens_of(chunk)
        self.letters[chunk] = "".join(tokens).translate(_NO_BREAKS)
        found = self[chunk] = array("i", map(self.numbers.__getitem__, tokens)).tobytes()
        return found


def parse(documents: Iterable[Document], language: Language) -> Parsed:
    chunks, stream = _Chunks(), bytearray()
    rows, values, keys, keyed = (array("q") for _ in range(4))
    tokens, letters = chunks.__getitem__, chunks.letters.__getitem__
    for number, (row, texts, codes) in enumerate(documents):
        rows.append(row)
        for field, text in sorted(texts):
            if field == TITLE:
                for name in reversed(_names(text)):
                    found = b"".join(map(tokens, own := name.split()))
                    keys.append(title_key("".join(map(letters, own)), name))
                    keyed.append(number << DOCUMENT)
                stream += found
            else:
                stream += b"".join(map(tokens, text.split()))
            values.append(number << DOCUMENT | field << FIELD)
            values.append(len(stream) // 4)
        for field, code in codes:
            if (key := code_key(code)) != _NO_CODE:
                keys.append(key)
                keyed.append(number << DOCUMENT | field << FIELD)
    words = list(chunks.numbers)
    spellings = {
        word: own for each in chunks if not each.isascii() for word, own in spellings_of(each).items()
    }
    roles = dict.fromkeys(stop_words(words, language), _STOP) | dict.fromkeys(BREAKS, _BREAK)
    kinds = np.array([roles.get(each, _WORD) for each in words], np.int8)
    terms, postings = _postings(np.frombuffer(stream, np.int32), np.asarray(values), kinds)
    measures, measured = _measures(words, terms, postings)
    whole = np.append(keys, measures), np.append(keyed, measured)
    return Parsed(np.array(rows, np.int32), words, terms, postings, *whole, spellings)


def _measures(words: list[str], terms: Ints, postings: Ints) -> tuple[Ints, Ints]:
    """The keys and postings of the units that follow a number."""
    is_number, is_unit = (
        np.array([(each[0].isdigit(), each in UNITS) for each in words], np.bool_).reshape(-1, 2).T
    )
    places = np.flatnonzero(is_number[terms[:-1]] & is_unit[terms[1:]] & (np.diff(postings >> POSITION) == 1))
    pairs, inverse = np.unique(terms[places].astype(np.int64) << 32 | terms[places + 1], return_inverse=True)
    amounts = stems_of([words[each] for each in (pairs >> 32).tolist()], "none")
    keys = list(map(measure_key, amounts, (words[each] for each in (pairs & 2**32 - 1).tolist())))
    return np.array(keys, np.int64)[inverse], postings[places + 1]


def _names(title: str) -> Sequence[str]:
    """What counts as the exact title, the fullest first: "Thing, The (1982)" is also "The Thing"."""
    name = title = title.strip()
    while name[-1:] in _OPENING and (start := name.rfind(_OPENING[name[-1]])) > 0:
        name = name[:start].rstrip()
    if not (name[-5:].count(",") and (moved := _ARTICLE_LAST.fullmatch(name))):
        return (title,) if name is title else (title, name)
    usual = f"{moved[2]} {moved[1]}"
    return list(dict.fromkeys([usual + title[len(name) :], usual, title, name]))


@kernel
def _postings(stream: Ints, values: Ints, kinds: Ints) -> tuple[Ints, Ints]:
    """`values` has two numbers for each: its document and field, and where its tokens end."""
    terms, postings = np.empty(len(stream), np.int32), np.empty(len(stream), np.int64)
    count = begin = position = 0
    for value in range(0, len(values), 2):
        origin, end, first, flags = values[value], values[value + 1], count, OPENS
        position = position + 1 if value and values[value - 2] == origin else 0  # no phrase spans two values
        for at in range(begin, end):
            kind, following = kinds[stream[at]], kinds[stream[at + 1]] if at + 1 < end else _BREAK
            if kind == _BREAK:
                flags = OPENS
            elif position < MOST_POSITIONS - 1:
                own = flags | CLOSES * (following == _BREAK) | IS_HEAD * (following != _WORD)
                terms[count], postings[count] = stream[at], origin | position << POSITION | own
                count, position, flags = count + 1, position + 1, 0
        postings[first:count] |= min(count - first, LONGEST)
        begin = end
    return terms[:count], postings[:count]
