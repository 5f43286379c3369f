"""Nearest neighbours by text, among the best-known trained items, which are called anchors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, find_sorted, three_digits
from models.compute.table import Table
from models.data.texts import ItemText
from models.scorers.content.terms import FIELD_BITS, terms_of

NEIGHBOURS = 50

_FIELD_WEIGHTS = np.array([0.6, 1.0, 0.4, 0.5])
_CELLS = 2_000_000  # of similarities at a time
_PSEUDO_PAIRS, _LEAST_COHERENCE = 3.0, 0.1
_OF_SENTENCES = 0.75
_SPARE_COLUMNS = 2**15  # for terms that no anchor has, by which new items can still be alike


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
        return replace(index, starts=rows.indptr, columns=rows.indices, values=three_digits(rows.data))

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
