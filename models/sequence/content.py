"""Items' titles and categories as TF-IDF vectors of length 1."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from models.compute.table import Table, product

_MOST_ITEMS_OF_TERM = 300  # a commoner term finds no neighbours, or the work would grow with items × items
_NEIGHBOURS = 30
_LONGEST_TITLE = 300


def of_titles(titles: Sequence[str]) -> Table:
    return _vectors(
        [title[:_LONGEST_TITLE] for title in titles], token_pattern=r"\w+", strip_accents="unicode"
    )


def of_categories(listed: Sequence[Collection[str]]) -> Table:
    return _vectors(listed, analyzer=list)


def neighbours(vectors: Table) -> Table:
    """The items that share most of their rarer terms."""
    counts = np.bincount(vectors.columns, minlength=1)
    values = vectors.values * (counts[vectors.columns] <= _MOST_ITEMS_OF_TERM)
    parts = values, vectors.columns.copy(), vectors.starts.copy()
    rare = sparse.csr_array(parts, shape=(vectors.row_count, len(counts)))
    rare.eliminate_zeros()
    return product(Table.of(rare), Table.of(rare.T), _NEIGHBOURS)


def _vectors(documents: Sequence[Collection[str]], **options: object) -> Table:
    if any(documents):
        # It takes a second to import, which a server need not spend.
        from sklearn.feature_extraction.text import TfidfVectorizer

        vectoriser = TfidfVectorizer(binary=True, dtype=np.float32, **options)
        if any(map(vectoriser.build_analyzer(), documents)):
            return Table.of(vectoriser.fit_transform(documents))
    return Table.of(sparse.csr_array((len(documents), 1), dtype=np.float32))
