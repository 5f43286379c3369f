"""The scorers that training fits. A stored version has those of its day."""

from models.scorers.affinity import AffinityScorer
from models.scorers.base import Scorer
from models.scorers.categories import CategoryScorer
from models.scorers.embedding import EmbeddingScorer
from models.scorers.exposure import ExposureScorer
from models.scorers.groups import GroupScorer
from models.scorers.interests import InterestScorer
from models.scorers.neighbours import NeighbourScorer
from models.scorers.picks import PickScorer
from models.scorers.popularity import PopularityScorer
from models.scorers.rating import RatingScorer

SCORERS: list[type[Scorer]] = [
    PopularityScorer,
    ExposureScorer,
    NeighbourScorer,
    EmbeddingScorer,
    CategoryScorer,
    InterestScorer,
    PickScorer,
    AffinityScorer,
    GroupScorer,
    RatingScorer,
]
