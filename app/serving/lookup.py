"""Batch lookup of ids, for catalogues so large that each dict lookup would wait for memory several times."""

import secrets
from collections.abc import Collection

import numpy as np

from models.compute.arrays import Ints
from models.compute.jit import kernel
from models.data.vocabulary import UNKNOWN, Vocabulary

_END = 0  # of each id, which holds no control character
_MULTIPLIER = 0x9E3779B97F4A7C15


class Lookup:
    """A hash table with linear probing, over the ids' bytes. Each hit is checked against the id itself."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._seed, self._bits = secrets.randbits(63), len(vocabulary).bit_length() + 1
        self._text, self._starts, homes = self._encoded(vocabulary.ids)
        self._table = np.full(2**self._bits, UNKNOWN, np.int32)
        _fill(self._table, homes)
        self.positions([""])  # so that no request waits for a kernel

    def positions(self, ids: Collection[str]) -> Ints:
        """The position of each id, or UNKNOWN."""
        return _find(*self._encoded(ids), self._text, self._starts, self._table)

    def _encoded(self, ids: Collection[str]) -> tuple[Ints, Ints, Ints]:
        text = np.frombuffer((chr(_END).join(ids) + chr(_END)).encode(), np.uint8)
        return text, *_hashed(text, len(ids), self._seed, self._bits)


@kernel
def _hashed(text: Ints, count: int, seed: int, bits: int) -> tuple[Ints, Ints]:
    """Where each id starts, and its first place in the table."""
    starts, homes, place = np.empty(count, np.int64), np.empty(count, np.int64), 0
    for n in range(count):
        starts[n], mixed = place, np.uint64(seed)
        while text[place] != _END:
            mixed = (mixed ^ (mixed >> np.uint64(32)) ^ np.uint64(text[place])) * np.uint64(_MULTIPLIER)
            place += 1
        homes[n], place = mixed >> np.uint64(64 - bits), place + 1
    return starts, homes


@kernel
def _fill(table: Ints, homes: Ints) -> None:
    for position, place in enumerate(homes):
        while table[place] != UNKNOWN:
            place = (place + 1) & (len(table) - 1)
        table[place] = position


@kernel
def _find(text: Ints, starts: Ints, homes: Ints, known: Ints, known_starts: Ints, table: Ints) -> Ints:
    """Each round tries one place for every id that is left. Short loops wait for memory together."""
    found, others = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    left = np.arange(len(starts))
    count, step = len(left), 0
    firsts = np.empty(len(starts), np.uint8)
    while count:
        for k in range(count):
            found[left[k]] = table[(homes[left[k]] + step) & (len(table) - 1)]
        for k in range(count):
            others[k] = known_starts[max(found[left[k]], 0)]
        for k in range(count):
            firsts[k] = known[others[k]]
        missed = 0
        for k in range(count):
            own, other, byte = starts[left[k]], others[k], firsts[k]
            while text[own] == byte and byte != _END:
                own, other, byte = own + 1, other + 1, known[other + 1]
            left[missed] = left[k]
            missed += (found[left[k]] != UNKNOWN) & (text[own] != byte)
        count, step = missed, step + 1
    return found
