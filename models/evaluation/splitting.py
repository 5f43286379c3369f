"""The train and test split. It is by user, so every test user is new to the model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.errors import ModelError
from models.data.ratings import Ratings, RatingsBuilder
from models.data.scale import Scale

_TEST_SHARE, _MOST_TESTED = 0.25, 1_000


@dataclass(frozen=True, eq=False)
class Rater:
    """One user's ratings, in an order that matters: the first ones are given to a model."""

    id: str
    items: Sequence[str]
    values: Floats

    def __len__(self) -> int:
        return len(self.items)

    def at(self, rows: Ints) -> "Rater":
        return Rater(self.id, [self.items[row] for row in rows.tolist()], self.values[rows])

    def cut(self, count: int) -> tuple["Rater", "Rater"]:
        rows = np.arange(len(self))
        return self.at(rows[:count]), self.at(rows[count:])

    def shuffled(self, random: np.random.Generator) -> "Rater":
        """Shuffle the ratings. They are sorted first, so that the result does not depend on their order."""
        return self.at(random.permutation(np.argsort(self.items)))

    def as_dict(self) -> dict[str, float]:
        return dict(zip(self.items, self.values.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Split:
    train: Sequence[Rater]
    test: Sequence[Rater]
    scale: Scale
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)  # by item

    def __post_init__(self) -> None:
        trained = {user.id for user in self.train}
        if shared := [user.id for user in self.test if user.id in trained]:
            raise ModelError(
                f"Test users must be new, but {len(shared):,} of them are training users too, "
                f"such as {shared[0]!r}. Split the ratings by user."
            )

    @cached_property
    def ratings(self) -> Ratings:
        """The training users' ratings. The vocabulary too leaves out the items that only test users rated."""
        builder = RatingsBuilder()
        for user in self.train:
            builder.add_user(user.items, user.values.tolist())
        return builder.build(self.scale).with_categories(self.categories)


def split_users(users: Sequence[Rater], scale: Scale, seed: int, train_users: int | None = None) -> Split:
    """Split the users: the first `train_users` train, or by default a random sample is tested.

    Each test user's ratings are shuffled.
    """
    if len(users) < 2:
        raise ModelError(
            "Evaluating takes at least 2 users, one to train on and one to test, but there is 1."
        )
    random = np.random.default_rng(seed)
    if train_users is None:
        count = min(max(round(_TEST_SHARE * len(users)), 1), _MOST_TESTED)
        users = sorted(users, key=lambda user: user.id)  # so that a file and its import split alike
        tested = random.permutation(len(users))[:count].tolist()
    elif train_users < len(users):
        tested = list(range(train_users, len(users)))
    else:
        raise ModelError(
            f"There are {len(users):,} users, so training on {train_users:,} leaves none to test. "
            f"Give --train-users of at most {len(users) - 1:,}."
        )
    left_out = set(tested)
    train = [user for place, user in enumerate(users) if place not in left_out]
    return Split(train, [users[place].shuffled(random) for place in tested], scale)
