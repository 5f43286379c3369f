"""Item side features. The prior mean of an item's parameters is a ridge regression on them."""

import numpy as np

from models.compute.arrays import Floats
from models.data.embedding import embed
from models.data.matrix import RatingMatrix, chosen_ratings

_AXES = 24
_RIDGE, _CATEGORY_RIDGE = 2.0, 5.0
_RELIABLE_RATERS = 5


class ItemFeatures:
    """Each item's log popularity, embedding and categories, with the regression on them."""

    def __init__(self, ratings: RatingMatrix, seed: int) -> None:
        chosen = chosen_ratings(ratings)
        self.embedding = embed(chosen, np.ones(len(ratings.scale.values)), _AXES, seed)
        popularity = np.log1p(chosen.per_item)
        popularity = (popularity - popularity.mean()) / (popularity.std() + 0.1)
        # The intercept's column is large, so that the ridge penalty barely shrinks the mean.
        polynomial = np.column_stack(
            [np.full(len(popularity), 30), 2 * popularity, (popularity**2 - 1) / 2]
        ).astype(np.float32)
        self._dense, self._sparse = np.hstack([polynomial, self.embedding]), ratings.categories.as_matrix()
        self.rarest = ratings.per_item <= max(ratings.per_item.min(), 1) * 2 - 1
        self._reliability = (ratings.per_item / (ratings.per_item + _RELIABLE_RATERS)).astype(np.float32)
        mixed = self._sparse.T @ self._dense
        gram = np.block(
            [[self._dense.T @ self._dense, mixed.T], [mixed, (self._sparse.T @ self._sparse).toarray()]]
        )
        ridges = np.repeat([_RIDGE, _CATEGORY_RIDGE], [self._dense.shape[1], self._sparse.shape[1]])
        self._solver = np.linalg.inv(gram + np.diag(ridges))

    def explain(self, rows: Floats) -> Floats:
        """Regress a table of [item, parameter] on the features, and return the fitted values."""
        weights = self._solver @ np.vstack([self._dense.T @ rows, self._sparse.T @ rows])
        of_dense, of_sparse = np.split(weights.astype(rows.dtype), [self._dense.shape[1]])
        explained: Floats = self._dense @ of_dense
        return explained + self._sparse @ of_sparse if len(of_sparse) else explained

    def new_item(self, rows: Floats) -> tuple[Floats, Floats]:
        """Return the parameters of an unrated item, and what each category would add to them."""
        typical = rows[self.rarest].mean(axis=0)
        if not self._sparse.shape[1]:
            return typical, np.zeros((0, rows.shape[1]), dtype=np.float32)
        # A new item has no embedding, so this regression uses only popularity and categories.
        popularity, sparse = self._dense[:, :3].astype(np.float64), self._sparse
        popularity_part = popularity * self._reliability[:, None]
        category_part = sparse * self._reliability[:, None]
        mixed = category_part.T @ popularity
        gram = np.block(
            [[popularity_part.T @ popularity, mixed.T], [mixed, (category_part.T @ sparse).toarray()]]
        )
        sums = np.vstack([popularity_part.T @ rows, category_part.T @ rows])
        effects = np.linalg.solve(gram + _CATEGORY_RIDGE * np.eye(len(gram)), sums)[3:]
        # As differences from the usual mix of categories, so that an item without any stays typical.
        usual = sparse.sum(axis=0) @ effects / sparse.sum()
        return typical, (effects - usual).astype(np.float32)
