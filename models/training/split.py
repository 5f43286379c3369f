"""What a trial is not shown: some people, and the newest rows of the log. Those become its targets."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.dataset import Dataset
from models.data.interactions import EVENT, NO_TIME, RATING, Interactions

NEWEST_SHARE = 0.1  # of the log; each further trial is cut so much earlier
FEWEST_PEOPLE, LEAST_RATINGS = 30, 4
_MOST_SHARE, _MOST_TRIALS = 0.2, 4
_WANTED_RATERS, _HELD_OUT_TARGETS, _WANTED_TARGETS = 1_000, 3_000, 40_000
_MOST_ROWS_IN_TRIALS = 1_200_000
MINUTE = 60_000_000  # between simulated views
GIVEN, _MOST_HIDDEN = (5, 1, 10, 2, 5, 20, 1, 10, 3), 1_000
_MOST_ROUNDS = 3  # through those sizes, for each of few raters


class Targets(NamedTuple):
    """Ranges of some rows. The history is `begins:firsts`, and what followed is `firsts:ends`."""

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


@dataclass(frozen=True)
class Split:
    """The first trial never sees the people whose keys are below `share`. Small data gets more trials."""

    share: float = 0.0
    trials: int = 0
    has_raters: bool = False  # whether there are enough raters to learn from
    has_cut: bool = False  # the same for people who came back after the cut in time

    @classmethod
    def of(cls, data: Dataset) -> Self:
        raters = 0 if data.ratings is None else int(np.count_nonzero(data.ratings.per_user >= LEAST_RATINGS))
        targets = after_cut(data, 0, len(data.log), np.random.default_rng(0))
        has_raters, has_cut = raters >= FEWEST_PEOPLE, len(np.unique(targets.users)) >= FEWEST_PEOPLE
        # The larger kind of data decides, so that a little of the other does not multiply the work.
        if has_raters and not (has_cut and data.event_count > len(data.ratings or ())):
            share = min(_WANTED_RATERS / raters, _MOST_SHARE)
            trials = round(_WANTED_RATERS / (share * raters))
        elif has_cut:
            share = min(_HELD_OUT_TARGETS / targets.size, _MOST_SHARE)
            trials = min(math.ceil(_WANTED_TARGETS / targets.size), _MOST_ROWS_IN_TRIALS // len(data.log))
        else:
            return cls()
        return cls(share, min(max(trials, 1), _MOST_TRIALS), has_raters, has_cut)

    def held_out(self, trial: int) -> tuple[float, float]:
        """The keys that it does not see."""
        return (trial * self.share, (trial + 1) * self.share) if self.has_raters or not trial else (0, 0)

    def shown(self, data: Dataset, trial: int) -> Dataset:
        return data.without(*self.held_out(trial), (trial + 1) * NEWEST_SHARE * self.has_cut)


def of_raters(
    data: Dataset, keys: tuple[float, float], most: int, random: np.random.Generator, view_share: float = 0
) -> tuple[Interactions, Targets]:
    """Held-out raters as new users: a few volunteered ratings are given, and their other likes are wanted.

    A share of them instead view some of their likes, since a site of ratings is asked about views too.
    """
    assert data.ratings is not None
    is_held = (keys[0] <= data.rater_keys) & (data.rater_keys < keys[1])
    is_held &= data.ratings.per_user >= LEAST_RATINGS
    is_held &= data.rater_keys < min([1, *np.sort(data.rater_keys[is_held])[_WANTED_RATERS:]])
    raters, own_keys, parts = data.ratings.collect(is_held), data.rater_keys[is_held], [np.empty(0, np.int64)]
    is_liked, users, kinds = raters.scale.liked(raters.values), [], [RATING]
    for user in range(raters.user_count):
        own = raters.starts[user] + np.flatnonzero(~raters.asked_of_user(user))
        for turn in range(min(max(most // raters.user_count, 2), _MOST_ROUNDS * len(GIVEN))):
            kind = EVENT if random.random() < view_share else RATING
            count = GIVEN[(user + turn) % len(GIVEN)]
            # A click, and a first rating, is for something that appeals.
            rows = random.permutation(own[is_liked[own]] if kind == EVENT or count == 1 else own)
            count = min(count, len(rows) // 2)
            if count and len(wanted := rows[count:][is_liked[rows[count:]]][:_MOST_HIDDEN]):
                parts += [rows[:count], wanted]
                kinds += [kind, RATING]
                users.append(user)
    rows, ends = np.concatenate(parts), np.cumsum(sizes := list(map(len, parts)))
    is_view = (of_rows := np.repeat(np.array(kinds, np.int8), sizes)) == EVENT
    times = np.where(is_view, MINUTE * np.arange(len(rows)), NO_TIME)
    values = np.where(is_view, np.nan, raters.values[rows].astype(np.float64))
    types = np.full(len(rows), -1, np.int16)
    found = Interactions(ends[::2], own_keys[users], raters.items[rows], of_rows, types, times, values)
    begins, firsts, lasts = ends[:-1:2].copy(), ends[1::2].copy(), ends[2::2].copy()
    return found, Targets(begins, firsts, lasts, np.arange(len(users)), np.ones(len(users)))


def after_cut(data: Dataset, trial: int, most: int, random: np.random.Generator) -> Targets:
    """The targets that follow a trial's cut in time.

    In `data.log.sample`: each like or event that has a history, or each basket, in this trial's tenth.

    A user with n of them has the weight √n. Where there are too many, they are sampled by weight.
    """
    log = data.log.sample
    is_after = (log.ages >= trial * NEWEST_SHARE) & (log.ages < (trial + 1) * NEWEST_SHARE)
    weighed = data.worths.weigh(log, data.scale)
    bounds = log.basket_bounds() if data.worths.has_baskets else np.arange(len(log) + 1)
    firsts, ends, users = bounds[:-1], bounds[1:], log.users[bounds[:-1]]
    worths = np.maximum.reduceat(weighed.worths * (weighed.likes >= 1), firsts)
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
