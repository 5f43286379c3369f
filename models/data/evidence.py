"""A profile in a model's own terms."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.data.profile import Profile
from models.data.vocabulary import Vocabulary

_NONE = np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class Evidence:
    """Items are positions in the vocabulary; those that it lacks are left out."""

    items: Ints  # rated
    values: Floats
    prompted: Mask  # which of these ratings answer a question
    unknown: Ints  # answered with "don't know it"

    @classmethod
    def of(cls, profile: Profile, vocabulary: Vocabulary) -> Self:
        # Sorted, so that not even rounding depends on the order in which ratings were given.
        ratings, answers = profile.rated, profile.answers
        rated = sorted(item for item in ratings if item in vocabulary)
        unknown = sorted(item for item in answers if item not in ratings and item in vocabulary)
        return cls(
            vocabulary.positions(rated),
            np.array([ratings[item] for item in rated], dtype=np.float64),
            np.array([answers.get(item) is not None for item in rated], dtype=np.bool_),
            vocabulary.positions(unknown),
        )

    @classmethod
    def volunteered(cls, items: Ints, values: Floats) -> Self:
        return cls(items.astype(np.int64), values.astype(np.float64), np.zeros(len(items), np.bool_), _NONE)

    @property
    def asked(self) -> Ints:
        return np.concatenate([self.items, self.unknown])
