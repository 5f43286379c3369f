"""A cut in time: what users did next after it, as targets for a model that knows only what came before."""

from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.events import UNLIKED, EventLog

NEWEST_SHARE = 0.1


class Targets(NamedTuple):
    """Positions in a log. The history is `begins:firsts`, and what came next is `firsts:ends`."""

    begins: Ints
    firsts: Ints
    ends: Ints
    users: Ints
    weights: Floats

    @property
    def size(self) -> int:
        return len(self.users)

    def part(self, rows: Ints | Mask | slice) -> Self:
        return type(self)._make(each[rows] for each in self)


def find_targets(
    log: EventLog, is_after: Mask, worths: Floats, most: int, random: np.random.Generator
) -> Targets:
    """Each event after the cut that has a history, or each basket. A user with n of them has the weight √n.

    Where there are too many, they are sampled by weight.
    """
    is_first = np.ones(len(log) + 1, np.bool_)
    if log.has_baskets:
        is_first[1:-1] = log.times[1:] != log.times[:-1]
        is_first[log.starts] = True
    bounds = np.flatnonzero(is_first)
    firsts, ends, users = bounds[:-1], bounds[1:], log.users[bounds[:-1]]
    worths = np.maximum.reduceat(worths * ~log.is_of_type(UNLIKED), firsts)
    kept = is_after[firsts] & (firsts > log.starts[users]) & (worths > 0)
    firsts, ends, users = firsts[kept], ends[kept], users[kept]
    weights = np.minimum(worths[kept], 1) * np.bincount(users)[users] ** -0.5
    targets = Targets(log.starts[users], firsts, ends, users, weights)
    if targets.size <= most:
        return targets
    # Priority sampling (Duffield, Lund and Thorup), which keeps sums of weights unbiased.
    priorities = weights / (1 - random.random(len(weights)))
    least = np.partition(priorities, -most - 1)[-most - 1]
    return targets._replace(weights=np.maximum(weights, least)).part(priorities > least)


def wanted_pairs(log: EventLog, targets: Targets) -> Ints:
    """The distinct items that came next, each as a key that `pair_keys` makes."""
    sizes = targets.ends - targets.firsts
    positions = np.repeat(targets.ends - sizes.cumsum(), sizes) + np.arange(sizes.sum())
    is_wanted = log.types[positions] != log.type_names.find(UNLIKED)
    return np.unique(pair_keys(np.repeat(np.arange(targets.size), sizes), log.items[positions])[is_wanted])


def pair_keys(targets: Ints, items: Ints) -> Ints:
    return (targets.astype(np.int64) << 32) + items + 1


def hits(wanted: Ints, lists: Ints) -> Mask:
    """For lists as [target, place]: whether each entry came next."""
    keys = pair_keys(np.arange(len(lists))[:, None], lists)
    found: Mask = wanted[wanted.searchsorted(keys).clip(max=len(wanted) - 1)] == keys
    return found


def wanted_counts(wanted: Ints) -> Ints:
    return np.bincount(wanted >> 32)
