"""Choosing what to show by what it will do for the list: greedy variance reduction (A-optimal design).

The targets are the items that now lead the user's list. How much the user likes things overall is projected
out first, since it changes no order.
"""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel
from models.compute.lanes import dot
from models.compute.top import best_eligible, move_best_first
from models.data.interactions import PICK, RATING
from models.ranking.onboarding.respondent import Respondent
from models.scorers.exposure import TAIL
from models.scorers.groups.posterior import LIKES, GroupPosterior
from models.scorers.groups.scorer import GroupScorer

_TARGETS = 350


class Design:
    """The gains of showing each of some items, kept up to date as items are chosen."""

    def __init__(self, posterior: GroupPosterior, targets: Floats, items: Ints, *, as_covers: bool) -> None:
        """`targets` is the Gram matrix of their loadings. A cover shows only whether it is liked."""
        _, loadings, self._noise = posterior.observe(posterior.groups.places[items])
        self._loadings = loadings = loadings[: 1 if as_covers else 2]  # [response, item, factor]
        pulls = loadings.reshape(-1, len(targets)).dot(posterior.covariance)
        self._pulls, self._moved = pulls.reshape(loadings.shape), pulls.dot(targets).reshape(loadings.shape)

    def gains(self) -> Floats:
        """The variance that each item's response would remove from the targets."""
        return _gains(self._loadings, self._pulls, self._moved, self._noise)

    def condition_on(self, place: int) -> None:
        own, moved, seen = self._pulls[:, place].copy(), self._moved[:, place].copy(), len(self._pulls)
        variance = own @ self._loadings[:, place].T + self._noise[place, :seen, :seen]
        shares = self._loadings @ (own.T @ np.linalg.inv(variance))
        self._pulls -= shares @ own
        self._moved -= shares @ moved


@kernel
def _gains(loadings: Floats, pulls: Floats, moved: Floats, noise: Floats) -> Floats:
    """trace(V⁻¹ G)"""
    gains, v, g = np.empty(len(noise)), np.zeros((2, 2)), np.zeros((2, 2))
    v[1, 1] = 1  # for covers
    for n in range(len(gains)):
        for one in range(len(pulls)):
            for other in range(one + 1):
                v[one, other] = dot(pulls[one, n], loadings[other, n]) + noise[n, one, other]
                g[one, other] = dot(pulls[one, n], moved[other, n])
        adjugate = v[1, 1] * g[0, 0] + v[0, 0] * g[1, 1] - 2 * v[1, 0] * g[1, 0]
        gains[n] = max(adjugate / (v[0, 0] * v[1, 1] - v[1, 0] ** 2), 0)
    return gains


class Outlook:
    """What the user's list looks like now, over the groups' head."""

    def __init__(self, user: Respondent) -> None:
        self.posterior = user.query.shared(user.scorer(GroupScorer).posterior)
        self.groups = groups = self.posterior.groups
        own, self._scores = user.query.summary, self.posterior.likes
        if (lifts := user.lifts(groups.head)) is not None:
            self._scores = self._scores * lifts
        targets, overall = _targets(self._scores, own.items, own.kinds, groups.places)
        loadings = groups.loadings[LIKES].take(targets, axis=0)
        if lifts is not None:
            loadings *= lifts[targets, None]
        along = overall.dot(loadings)
        self._targets = loadings.T.dot(loadings.copy()) - along[:, None] * along

    def likeliest(self, left: Mask, count: int) -> Ints:
        """Those that are likeliest to be liked, of the ones in the head."""
        found = best_eligible(self.groups.head, self._scores, left, count)
        return found[found >= 0].astype(np.int64)

    def design(self, items: Ints, *, as_covers: bool) -> Design:
        return Design(self.posterior, self._targets, items, as_covers=as_covers)


@kernel
def _targets(scores: Floats, items: Ints, kinds: Ints, places: Ints) -> tuple[Ints, Floats]:
    """The places of the best items that the user does not know yet, and the direction of their scores."""
    left, labels = scores.copy(), np.arange(len(scores)).astype(np.int32)
    for at, item in enumerate(items):
        if RATING <= kinds[at] <= PICK and places[item] != TAIL:
            left[places[item]] = 0
    left = left[: move_best_first(left, labels, len(left), min(len(left), _TARGETS))]
    length = np.sqrt(dot(left, left)) + 1e-12
    for at in range(len(left)):
        left[at] /= length
    return labels[: len(left)], left
