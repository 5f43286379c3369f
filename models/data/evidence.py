"""A profile in a model's own terms."""

from typing import NamedTuple, Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.data.profile import Profile
from models.data.vocabulary import Vocabulary

_NONE = np.empty(0, dtype=np.int64)


class Evidence(NamedTuple):
    """Items are positions in the vocabulary; those that it lacks are left out."""

    items: Ints  # rated
    values: Floats
    prompted: Mask  # which of these ratings answer a question
    unknown: Ints  # answered with "don't know it"

    @classmethod
    def of(cls, profile: Profile, vocabulary: Vocabulary) -> Self:
        ratings, answers, find = profile.rated, profile.answers, vocabulary.find
        # Sorted, so that not even rounding depends on the order in which ratings were given.
        rated = [item for item in sorted(ratings) if find(item) is not None]
        unknown = [place for item in answers if item not in ratings and (place := find(item)) is not None]
        return cls(
            vocabulary.positions(rated),
            np.array([ratings[item] for item in rated], dtype=np.float64),
            np.array([answers.get(item) is not None for item in rated], dtype=np.bool_),
            np.array(sorted(unknown), dtype=np.int64) if unknown else _NONE,
        )

    @classmethod
    def volunteered(cls, items: Ints, values: Floats) -> Self:
        return cls(items.astype(np.int64), values.astype(np.float64), np.zeros(len(items), np.bool_), _NONE)

    @property
    def asked(self) -> Ints:
        return np.concatenate([self.items, self.unknown]) if len(self.unknown) else self.items
