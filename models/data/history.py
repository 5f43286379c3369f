"""What a rating model is told of one user: their ratings, by the rows of one version."""

from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.data.profile import Profile
from models.data.vocabulary import UNKNOWN, Vocabulary


class History(NamedTuple):
    items: Ints
    values: Floats
    asked: Mask  # the source of each rating: true if it answers a question, false if it was volunteered
    untrained: tuple[float, ...] = ()  # the ratings of the items that the version was not trained on

    @classmethod
    def of(cls, profile: Profile, vocabulary: Vocabulary) -> Self:
        ratings, answers = profile.rated, profile.answers
        # Sorted, so that not even rounding depends on the order in which ratings were given.
        rated = list(filter(vocabulary.__contains__, sorted(ratings)))
        asked = [answers.get(item) is not None for item in rated] if answers else [False] * len(rated)
        return cls(
            vocabulary.positions(rated),
            np.fromiter(map(ratings.__getitem__, rated), np.float64),
            np.fromiter(asked, np.bool_),
            tuple(sorted(ratings[item] for item in ratings.keys() - rated))
            if len(rated) < len(ratings)
            else (),
        )

    @classmethod
    def volunteered(cls, items: Ints, values: Floats) -> Self:
        return cls(items.astype(np.int64), values.astype(np.float64), np.zeros(len(items), np.bool_))

    @classmethod
    def empty(cls) -> Self:
        return cls.volunteered(np.empty(0, np.int64), np.empty(0))

    def with_untrained(self) -> Self:
        """With the ratings of untrained items as UNKNOWN. They still show how the user rates."""
        if not (count := len(self.untrained)):
            return self
        # As if asked, since nothing follows from the choice of an item that is not known.
        return type(self)(
            np.append(self.items, np.full(count, UNKNOWN)),
            np.append(self.values, self.untrained),
            np.append(self.asked, np.ones(count, np.bool_)),
        )
