"""The scorers that training fits. A stored version has those of its day."""

from models.scorers.affinity import AffinityScorer
from models.scorers.base import CorpusScorer, Scorer
from models.scorers.categories import CategoryScorer
from models.scorers.content import ContentScorer
from models.scorers.embedding import EmbeddingScorer
from models.scorers.events.base import EventScorer, VisitScorer
from models.scorers.events.content import CategoryTermScorer, TitleScorer
from models.scorers.events.embedding import EventEmbeddingScorer
from models.scorers.events.recency import RecencyScorer
from models.scorers.events.repeats import RepeatScorer
from models.scorers.events.tables import (
    FollowsScorer,
    PrecedesScorer,
    RelatedScorer,
    TogetherScorer,
    TwoHopsScorer,
)
from models.scorers.exposure import ExposureScorer
from models.scorers.groups import GroupScorer
from models.scorers.interests import InterestScorer
from models.scorers.live import LiveScorer
from models.scorers.neighbours import NeighbourScorer
from models.scorers.picks import PickScorer
from models.scorers.popularity import PopularityScorer
from models.scorers.rare_items import RareItemScorer
from models.scorers.rating import RatingScorer

SCORERS: list[type[CorpusScorer]] = [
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

EVENT_SCORERS: list[type[EventScorer]] = [
    VisitScorer,
    RecencyScorer,
    RepeatScorer,
    FollowsScorer,
    PrecedesScorer,
    TogetherScorer,
    TwoHopsScorer,
    RelatedScorer,
    EventEmbeddingScorer,
    TitleScorer,
    CategoryTermScorer,
]

# These are fitted last, since they build on the others.
NEW_ITEM_SCORERS: list[type[Scorer]] = [ContentScorer, RareItemScorer, LiveScorer]
