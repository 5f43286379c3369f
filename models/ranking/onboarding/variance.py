"""Choosing what to show by what it will do for the list: greedy variance reduction (A-optimal design).

The targets are the items that now lead the user's list. How much the user likes things overall is projected
out first, since it changes no order.
"""

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.top import leading
from models.data.interactions import ANSWER, PICK, RATING
from models.ranking.onboarding.respondent import Respondent
from models.scorers.exposure import TAIL
from models.scorers.groups import LIKES, GroupPosterior, GroupScorer

_TARGETS = 350


class Design:
    """The gains of showing each of some items, kept up to date as items are chosen."""

    def __init__(self, posterior: GroupPosterior, targets: Floats, items: Ints, *, as_covers: bool) -> None:
        """`targets` is the Gram matrix of their loadings. A cover shows only whether it is liked."""
        _, loadings, noise = posterior.observe(posterior.groups.places[items])
        if as_covers:
            loadings, noise = loadings[:, :1], noise[:, :1, :1]
        self._loadings, self._noise = loadings, noise
        self._pulls = (loadings.reshape(-1, len(targets)) @ posterior.covariance).reshape(loadings.shape)
        self._moved = (self._pulls.reshape(-1, len(targets)) @ targets).reshape(loadings.shape)

    def gains(self) -> Floats:
        """The variance that each item's response would remove from the targets: trace(V⁻¹ G)."""
        v = np.einsum("nkf,nlf->nkl", self._pulls, self._loadings) + self._noise
        g = np.einsum("nkf,nlf->nkl", self._pulls, self._moved)
        if v.shape[1] == 1:
            gains: Floats = g[:, 0, 0] / v[:, 0, 0]
        else:
            adjugate = v[:, 1, 1] * g[:, 0, 0] + v[:, 0, 0] * g[:, 1, 1] - 2 * v[:, 0, 1] * g[:, 0, 1]
            gains = adjugate / (v[:, 0, 0] * v[:, 1, 1] - v[:, 0, 1] ** 2)
        return np.maximum(gains, 0)

    def condition_on(self, place: int) -> None:
        own, moved = self._pulls[place].copy(), self._moved[place].copy()
        shares = self._loadings @ (own.T @ np.linalg.inv(own @ self._loadings[place].T + self._noise[place]))
        self._pulls -= shares @ own
        self._moved -= shares @ moved


class Outlook:
    """What the user's list looks like now, over the groups' head."""

    def __init__(self, user: Respondent) -> None:
        self.posterior = user.query.shared(user.scorer(GroupScorer).posterior)
        self.groups = groups = self.posterior.groups
        self.lifts = np.exp(user.love(groups.head) + user.interest(groups.head), dtype=np.float32)
        self._scores = self.posterior.likes * self.lifts
        left = self._scores.copy()
        known = groups.places[np.concatenate([user.query.items_of(each) for each in (RATING, ANSWER, PICK)])]
        left[known[known != TAIL]] = 0
        targets = leading(left, _TARGETS)
        loadings = groups.loadings[LIKES, targets] * self.lifts[targets, None]
        overall = left[targets] / (np.linalg.norm(left[targets]) + 1e-12)
        along = overall @ loadings
        self._targets = loadings.T @ loadings - np.outer(along, along)

    def likeliest(self, items: Ints, count: int) -> Ints:
        """Those that are likeliest to be liked, of the ones in the head."""
        places = self.groups.places[items]
        items, places = items[places != TAIL], places[places != TAIL]
        likeliest: Ints = items[leading(self._scores[places], count)]
        return likeliest

    def design(self, items: Ints, *, as_covers: bool) -> Design:
        return Design(self.posterior, self._targets, items, as_covers=as_covers)
