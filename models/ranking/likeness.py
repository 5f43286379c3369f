"""How much two items are alike, for the rule of variety: from 0, to 1 for two of a series."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, find_sorted
from models.data.catalog import Catalog
from models.scorers.base import Scorer
from models.scorers.content import ContentScorer, embeddings_of
from models.scorers.neighbours import NeighbourScorer

_OF_KIND = 0.5  # two items that are only of one kind are so much alike


def likeness(scorers: Mapping[str, Scorer], catalog: Catalog, rows: Ints) -> Floats:
    """[row, row]: by their texts, their embeddings or who had both. Without a model, by their categories."""
    if not isinstance(neighbours := scorers.get(NeighbourScorer.name), NeighbourScorer):
        kinds = [frozenset(catalog.categories_of(item)) for item in catalog.ids_at(rows)]
        return np.array([[_OF_KIND * (bool(own) and own == other) for other in kinds] for own in kinds])
    trained, embeddings = np.flatnonzero(rows < neighbours.item_count), embeddings_of(scorers)
    vectors = np.zeros((len(rows), embeddings.shape[1]), np.float32)
    vectors[trained] = embeddings[rows[trained]]
    placed, (new, places) = catalog.news.placed, catalog.news.placed_at(rows)
    if placed is not None:
        vectors[new] = placed.vectors[places]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    alike = _OF_KIND * _between(vectors @ vectors.T, 0.7, 1.0)

    def at_least(some: Ints, found: Floats) -> None:
        alike[some[:, None], some] = np.maximum(alike[some[:, None], some], found)

    at_least(trained, _between(neighbours.table.correlations_among(rows[trained]), 0.35, 0.65))
    if isinstance(content := scorers.get(ContentScorer.name), ContentScorer):
        own, anchors = find_sorted(rows, content.index.anchors)
        terms = content.index.matrix[anchors]
        if placed is not None and (is_new := rows[new] >= content.item_count).any():
            own, terms = (
                np.append(own, new[is_new]),
                sparse.vstack([terms, placed.terms[places[is_new]]], "csr"),
            )
        at_least(own, _between((terms @ terms.T).toarray(), 0.25, 0.6))
    return alike


def _between(values: Floats, low: float, high: float) -> Floats:
    shares: Floats = np.clip((values - low) / (high - low), 0, 1)
    return shares
