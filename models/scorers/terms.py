"""Content-based filtering: how alike an item and the history are in their categories and their titles."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Progress, normalised, workspace
from models.compute.jit import kernel
from models.compute.table import MOST_SOURCES, Sets, Table, product
from models.data.categories import Categories
from models.data.dataset import Dataset, Descriptions
from models.data.query import Query
from models.data.summary import Summary
from models.scorers.base import Feature, Links, Scorer, by_span

_MOST_ITEMS_OF_TERM = 300  # a commoner term finds no neighbours, or the work would grow with items × items
_NEIGHBOURS = 30
_LONGEST_TITLE = 300


@dataclass(frozen=True, eq=False)
class CategoryScorer(Scorer):
    """`kinship` is how much more than usual an item shares categories with the history, by weight."""

    name = "categories"
    provides = (Feature("kinship", 0.7, (0.3, 3.0), for_responses=0.2, for_strangers=0.7),)
    is_personal = True

    categories: Categories
    usual: Floats  # [category]: its mean weight in a chosen item

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        return cls.of(data.categories, data.people) if len(data.categories.names) else None

    @classmethod
    def of(cls, categories: Categories, popularity: Floats | Ints) -> Self:
        return cls(categories, normalised(popularity.astype(np.float64)) @ categories.as_matrix())

    def features(self, query: Query, items: Ints) -> Floats:
        own, (table, usual) = query.summary, self._by_item
        found = _products(
            table, own.sets(own.weights[:, None]), items, workspace(len(self.usual)).floats, False
        )
        return _beyond_usual(found, own.sets(own.weights), own.sizes, items, usual)

    def links(self, summary: Summary, items: Ints) -> Links:
        table, usual = self._by_item
        found = _dots(table, summary.items[:MOST_SOURCES], items, workspace(len(self.usual)).floats)
        return found - usual.take(items)[:, None], summary.weights[:, None]

    def of_new_items(self, query: Query, rows: Ints) -> dict[str, Floats]:
        own, catalog = query.summary, query.catalog
        liking = own.weights @ self.categories.as_matrix()[own.items] - own.weights.sum() * self.usual
        listed = map(catalog.categories_of, catalog.ids_at(rows))
        kinds, places = Categories.distinct(self.categories.names, listed)
        return {"kinship": (kinds.as_matrix() @ liking)[places] / np.sqrt(own.sizes[0] + 1)}

    @cached_property
    def _by_item(self) -> tuple[Table, Floats]:
        matrix = self.categories.as_matrix()
        return Table.of(matrix), (matrix @ self.usual).astype(np.float32)


@dataclass(frozen=True, eq=False)
class TermScorer(Scorer):
    """The cosine between an item's TF-IDF vector and the weighted sum of the history's."""

    is_personal = True

    table: Table

    def features(self, query: Query, items: Ints) -> Floats:
        own = query.summary
        return _products(self.table, own.sets(own.by_span), items, workspace(self._width).floats, True)

    def links(self, summary: Summary, items: Ints) -> Links:
        found = _dots(self.table, summary.items[:MOST_SOURCES], items, workspace(self._width).floats)
        return found, summary.by_span

    @cached_property
    def _width(self) -> int:
        return int(self.table.columns.max(initial=0)) + 1


class TitleScorer(TermScorer):
    name = "title_terms"
    provides = by_span("title", 0.5, 1.0, 0.5, for_carts=2.0)

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        return cls(table) if len((table := data.described.shared(_of_titles)).columns) else None


class CategoryTermScorer(TermScorer):
    name = "category_terms"
    provides = by_span("category", 0.1, 0.2, 0.0)

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        """Without a log there is no order, and `kinship` says the same."""
        return (
            cls(data.described.shared(_of_categories))
            if len(data.log) and len(data.categories.names)
            else None
        )


def title_neighbours(described: Descriptions) -> Table:
    """The items that share most of their rarer terms."""
    vectors = described.shared(_of_titles)
    counts = np.bincount(vectors.columns, minlength=1)
    values = vectors.values * (counts[vectors.columns] <= _MOST_ITEMS_OF_TERM)
    parts = values, vectors.columns.copy(), vectors.starts.copy()
    rare = sparse.csr_array(parts, shape=(vectors.item_count, len(counts)))
    rare.eliminate_zeros()
    return product(Table.of(rare), Table.of(rare.T), _NEIGHBOURS)


def title_words(described: Descriptions) -> Table:
    """The titles' TF-IDF vectors, without numbers and sizes."""
    return _of_titles(described, r"\b[^\W\d]+\b")


def _of_titles(described: Descriptions, word: str = r"\w+") -> Table:
    titles = [described.titles.get(item, "")[:_LONGEST_TITLE] for item in described.items.ids]
    return _tf_idf(titles, token_pattern=word, strip_accents="unicode")


def _of_categories(described: Descriptions) -> Table:
    return _tf_idf([described.categories.get(item, ()) for item in described.items.ids], analyzer=sorted)


def _tf_idf(documents: Sequence[Collection[str]], **options: object) -> Table:
    if any(documents):
        # It takes a second to import, which a server need not spend.
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectoriser = TfidfVectorizer(binary=True, dtype=np.float32, **options)
        if any(map(vectoriser.build_analyzer(), documents)):
            return Table.of(vectoriser.fit_transform(documents)).rounded()
    return Table.of(sparse.csr_array((len(documents), 1), dtype=np.float32))


@kernel
def _beyond_usual(products: Floats, sets: Sets, sizes: Floats, others: Ints, usual: Floats) -> Floats:
    starts, _, weights = sets
    for history in range(len(others)):
        total, scale = 0.0, 1 / math.sqrt(sizes[history, 0] + 1)
        for row in range(starts[history], starts[history + 1]):
            total += weights[row]
        for place in range(others.shape[1]):
            excess = products[0, history, place] - total * usual[others[history, place]]
            products[0, history, place] = scale * excess
    return products


@kernel
def _dots(table: Table, rows: Ints, others: Ints, spread: Floats) -> Floats:
    """[0, other, row]"""
    (starts, terms, values), found = table, np.zeros((1, len(others), len(rows)), np.float32)
    for place, other in enumerate(others):
        for n in range(starts[other], starts[other + 1]):
            spread[terms[n]] = values[n]
        for own, row in enumerate(rows):
            for n in range(starts[row], starts[row + 1]):
                found[0, place, own] += spread[terms[n]] * values[n]
        for n in range(starts[other], starts[other + 1]):
            spread[terms[n]] = 0
    return found


@kernel
def _products(table: Table, sets: Sets, others: Ints, sums: Floats, as_unit: bool) -> Floats:
    """[column of `weights`, history, place]: with the history's weighted sum, or its direction."""
    (starts, terms, values), (history_starts, items, weights) = table, sets
    found = np.zeros((weights.shape[1], len(others), others.shape[1]), np.float32)
    for history in range(len(others)):
        rows = range(history_starts[history], history_starts[history + 1])
        for column in range(len(found)):
            squares = 1e-12
            for row in rows:
                for n in range(starts[items[row]], starts[items[row] + 1] if weights[row, column] else 0):
                    term = weights[row, column] * values[n]
                    squares += term * (2 * sums[terms[n]] + term)
                    sums[terms[n]] += term
            for place in range(others.shape[1]):
                item, product = max(others[history, place], 0), np.float32(0)
                for n in range(starts[item], starts[item + 1]):
                    product += sums[terms[n]] * values[n]
                found[column, history, place] = product / math.sqrt(squares) if as_unit else product
            for row in rows:
                for n in range(starts[items[row]], starts[items[row] + 1] if weights[row, column] else 0):
                    sums[terms[n]] = 0
    return found
