"""Texts as hashed terms, and nearest neighbours by those among the best-known trained items, or anchors.

Pieces of words need no dictionary or stemmer, and so suit any language. Stored versions hold these hashes, so
the way they are made must not change.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, Self
from zlib import crc32

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, find_sorted, round_to_float16
from models.compute.table import Table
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
NEIGHBOURS = 50

_FIELD_WEIGHTS = np.array([0.6, 1.0, 0.4, 0.5])
_CELLS = 2_000_000  # of similarities at a time
_PSEUDO_PAIRS, _LEAST_COHERENCE = 3.0, 0.1
_OF_SENTENCES = 0.75
_SPARE_COLUMNS = 2**15  # for terms that no anchor has, by which new items can still be alike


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


@dataclass(frozen=True, eq=False)
class TextIndex:
    """TF-IDF, where a term also counts by how alike in their embeddings the items that have it are."""

    anchors: Ints  # ascending rows of the version
    terms: Ints  # ascending
    term_weights: Floats
    starts: Ints  # with the next two: [anchor, term] in compressed sparse rows, each of length 1
    columns: Ints
    values: Floats
    sentences: Floats  # [anchor, dimension], with no dimension if there was no model

    @classmethod
    def of(cls, anchors: Ints, texts: Sequence[ItemText], sentences: Floats, embeddings: Floats) -> Self:
        """`embeddings` are the anchors', each of length 1 or 0."""
        starts, found = terms_of(texts)
        terms, columns, counts = np.unique(found, return_inverse=True, return_counts=True)
        has = sparse.csr_array((np.ones(len(found), np.float32), columns, starts), (len(texts), len(terms)))
        weights = (np.log((len(texts) + 1) / counts) + 0.1) * _coherence(has, embeddings) ** 0.5
        index = cls(anchors, terms, weights.astype(np.float32), starts, columns, weights, sentences)
        rows = index._vectors(starts, found)
        return replace(index, starts=rows.indptr, columns=rows.indices, values=round_to_float16(rows.data))

    @cached_property
    def matrix(self) -> "sparse.csr_array[Any]":
        parts = self.values, self.columns, self.starts
        return sparse.csr_array(parts, shape=(len(self.anchors), self._width))

    @cached_property
    def inverted(self) -> "sparse.csr_array[Any]":
        return self.matrix.T.tocsr()

    def vectors_of(self, texts: Sequence[ItemText]) -> "sparse.csr_array[Any]":
        return self._vectors(*terms_of(texts))

    def mean_of(self, items: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """Of these trained items' terms; and the direction of their sentences, beyond that of all."""
        own, places = find_sorted(items, self.anchors)
        weights = (weights[own] / (np.abs(weights).sum() + 1e-9)).astype(np.float32)
        terms = self._table.sum_of_rows(places, weights, self._width)
        sentences = weights @ (self.sentences[places] - self._mean_sentence)
        return terms, sentences / (np.linalg.norm(sentences) + 1e-9)

    def nearest(
        self, vectors: "sparse.csr_array[Any]", sentences: Floats | None, left_out: Ints
    ) -> tuple[Ints, Floats]:
        """Positions among the anchors and their similarities, as [text, neighbour] in no order."""
        count, step = min(NEIGHBOURS, len(self.anchors)), _CELLS // len(self.anchors) + 1
        places, similarities = [], []
        for first in range(0, vectors.shape[0], step):
            found = (vectors[first : first + step] @ self.inverted).toarray()
            if sentences is not None:
                cosines = np.maximum(sentences[first : first + step] @ self.sentences.T, 0)
                found = (1 - _OF_SENTENCES) * found + _OF_SENTENCES * cosines**2
            found[:, left_out] = 0
            places.append(np.argpartition(-found, count - 1, axis=1)[:, :count].copy())
            similarities.append(np.take_along_axis(found, places[-1], axis=1))
        return np.concatenate(places), np.concatenate(similarities)

    @property
    def _width(self) -> int:
        return len(self.terms) + _SPARE_COLUMNS

    @cached_property
    def _usual_weight(self) -> float:
        return float(np.median(self.term_weights)) if len(self.terms) else 1.0

    @cached_property
    def _table(self) -> Table:
        return Table.of(self.matrix)

    @cached_property
    def _mean_sentence(self) -> Floats:
        mean: Floats = self.sentences.mean(axis=0)
        return mean

    def _vectors(self, starts: Ints, terms: Ints) -> "sparse.csr_array[Any]":
        """Each field has its fixed share, however many terms it has."""
        own, places = find_sorted(terms, self.terms)
        columns = len(self.terms) + (terms >> FIELD_BITS) % _SPARE_COLUMNS
        count, fields = len(starts) - 1, terms % 2**FIELD_BITS
        values = np.full(len(terms), self._usual_weight)
        columns[own], values[own] = places, self.term_weights[places]
        rows = np.repeat(np.arange(count), np.diff(starts))
        parts = rows << FIELD_BITS | fields
        # A field with only common or aimless terms stays short, so that they cannot decide.
        values *= _FIELD_WEIGHTS[fields] / np.sqrt(np.bincount(parts, values**2)[parts] + 4)
        values /= np.sqrt(np.bincount(rows, values**2)[rows] + 0.007)
        cells = rows.astype(np.int32), columns.astype(np.int32)
        return sparse.csr_array((values.astype(np.float32), cells), shape=(count, self._width))


def _coherence(has: "sparse.csr_array[Any]", embeddings: Floats) -> Floats:
    """The mean cosine between two items with the term, beyond that of any two, shrunk toward the usual."""
    is_embedded = np.count_nonzero(embeddings, axis=1) > 0
    mean = embeddings.sum(axis=0) / max(is_embedded.sum(), 1)
    centred = (embeddings - mean) * is_embedded[:, None]
    by_term = has.T.tocsr()
    sums = np.zeros(has.shape[1])
    for first in range(0, centred.shape[1], 16):
        sums += np.square(by_term @ centred[:, first : first + 16]).sum(axis=1)
    sums -= by_term @ np.square(centred).sum(axis=1)
    counts = by_term @ is_embedded.astype(np.float64)
    pairs = counts * (counts - 1)
    is_rare = (counts > 1) & (counts < 10)
    usual = sums[is_rare].sum() / (pairs[is_rare].sum() + 1)
    coherence: Floats = np.maximum((sums + _PSEUDO_PAIRS * usual) / (pairs + _PSEUDO_PAIRS), 0)
    return coherence + _LEAST_COHERENCE
