"""The EM sweep of `models/ratings/decoupled/kernel.py` in NumPy and SciPy, to time the kernel against."""

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, normalised
from models.data.ratings import Ratings


class NumpySweep:
    """All that does not change between sweeps is prepared once, and tables are float32 as in the kernel."""

    def __init__(self, ratings: Ratings) -> None:
        self._ratings, self._values = ratings, len(ratings.scale.values)
        # A row for each user and rating value; the ratings are already in that order.
        self._rows = np.repeat(np.arange(ratings.user_count), ratings.per_user) * self._values + ratings.bins
        self._starts = self._rows.searchsorted(np.arange(ratings.user_count * self._values + 1)).astype(
            np.int32
        )

    def __call__(
        self, tastes: Floats, styles: Floats, classes: Floats, liking: Floats, emission: Floats
    ) -> tuple[float, Floats, Floats, Floats, Floats, Floats]:
        """The log-likelihood, the users' new tastes and styles, and the three shared tables' gradients."""
        users, items = len(tastes), self._ratings.items
        by_taste, by_style = liking.swapaxes(1, 2), emission.swapaxes(1, 2)
        flat_liking, flat_emission = by_taste.reshape(len(liking), -1), by_style.reshape(len(emission), -1)
        liked = (tastes @ flat_liking).reshape(users, *by_taste.shape[1:])  # [user, level, class]
        emitted = (styles @ flat_emission).reshape(users, *by_style.shape[1:])  # [user, rating, level]
        weights = (emitted @ liked).reshape(users * self._values, -1)
        chances = np.einsum("nc,nc->n", weights.take(self._rows, axis=0), classes.take(items, axis=0))
        inverse = sparse.csr_array((1 / chances, items, self._starts), shape=(len(weights), len(classes)))
        d_weights = (inverse @ classes).reshape(users, self._values, -1)
        d_liked = (emitted.swapaxes(1, 2) @ d_weights).reshape(users, -1)
        d_emitted = (d_weights @ liked.swapaxes(1, 2)).reshape(users, -1)
        return (
            float(np.log(chances).sum(dtype=np.float64)),
            normalised(tastes * (d_liked @ flat_liking.T)),
            normalised(styles * (d_emitted @ flat_emission.T)),
            inverse.T @ weights,
            tastes.T @ d_liked,
            styles.T @ d_emitted,
        )
