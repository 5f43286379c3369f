"""What the models together make of one user."""

from models.arrays import Floats, Ints
from models.data.evidence import Evidence
from models.familiarity.model import Familiarity
from models.interface import RatingModel


class Portrait:
    def __init__(self, evidence: Evidence, ratings: RatingModel, familiarity: Familiarity) -> None:
        self.evidence, self.scale, self.familiarity = evidence, ratings.scale, familiarity
        self.belief = ratings.fold_in(evidence)
        self.memberships = familiarity.audiences.memberships(
            evidence.items, evidence.prompted, evidence.unknown
        )

    def knows(self, items: Ints) -> Floats:
        return self.familiarity.audiences.knows(self.memberships, items)

    def roughly_knows(self, items: Ints) -> Floats:
        return self.familiarity.audiences.roughly_knows(self.memberships, items)
