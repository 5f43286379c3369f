"""What the models together make of one user."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Floats, Ints
from models.compute.products import rows_times
from models.data.evidence import Evidence
from models.familiarity.model import Familiarity
from models.interface import Belief, RatingModel

# How far a rating speaks for its item's neighbours. Having seen an item at all shows interest in its kind.
_LIKED, _MIDDLING, _DISLIKED = 1.0, 0.5, -0.25


@dataclass(frozen=True, eq=False)
class Portrait:
    """Each part is worked out when first needed."""

    evidence: Evidence
    ratings: RatingModel
    familiarity: Familiarity

    @cached_property
    def belief(self) -> Belief:
        return self.ratings.fold_in(self.evidence)

    @cached_property
    def memberships(self) -> Floats:
        items, prompted = self.evidence.items, self.evidence.prompted
        return self.familiarity.audiences.memberships(
            items[~prompted], items[prompted], self.evidence.unknown
        )

    @cached_property
    def votes(self) -> Floats:
        scale, values = self.ratings.scale, self.evidence.values
        return np.where(scale.liked(values), _LIKED, np.where(scale.disliked(values), _DISLIKED, _MIDDLING))

    @cached_property
    def closeness(self) -> Floats:
        """For every item, from −1 to 1: how near it is to what the user liked or disliked."""
        return self.familiarity.neighbours.scores(self.evidence.items, self.votes)

    def knows(self, items: Ints) -> Floats:
        return self.familiarity.audiences.knows(self.memberships, items)

    def affinity(self, items: Ints) -> Floats:
        """How far each item's traits point the way of what the user liked."""
        traits, rated = self.familiarity.traits, self.evidence.items
        return rows_times(
            traits, items, (self.votes @ traits[rated] / np.sqrt(len(rated) + 1)).astype(np.float32)
        )

    def kinship(self, items: Ints) -> Floats:
        """The same for its categories."""
        rated = self.evidence.items
        return self.familiarity.kinship(rated, self.votes / np.sqrt(len(rated) + 1), items)
