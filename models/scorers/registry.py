"""The scorers that training fits. A stored version has those of its day that found something in its data."""

from models.scorers import embedding, interests, live, picks, popularity, rating, terms
from models.scorers.base import Scorer
from models.scorers.content.rare_items import RareItemScorer
from models.scorers.content.scorer import ContentScorer
from models.scorers.exposure.scorer import ExposureScorer
from models.scorers.groups.scorer import GroupScorer
from models.scorers.loved_category.scorer import LovedCategoryScorer
from models.scorers.neighbours.lift import LiftScorer
from models.scorers.neighbours.scorer import NeighbourScorer
from models.scorers.sequence import autoregression, repeats, tables

SCORERS: list[type[Scorer]] = [
    # From who chose what
    NeighbourScorer,
    LiftScorer,
    popularity.PopularityScorer,
    ExposureScorer,
    embedding.EmbeddingScorer,
    rating.RatingScorer,
    # From the order of things
    tables.RelatedScorer,
    tables.FollowsScorer,
    tables.PrecedesScorer,
    tables.TogetherScorer,
    tables.TwoHopsScorer,
    autoregression.AutoregressionScorer,
    embedding.OrderEmbeddingScorer,
    popularity.RecencyScorer,
    repeats.RepeatScorer,
    repeats.ContextScorer,
    # From the catalogue
    terms.CategoryScorer,
    terms.CategoryTermScorer,
    terms.TitleScorer,
    # For onboarding
    interests.InterestScorer,
    picks.PickScorer,
    LovedCategoryScorer,
    GroupScorer,
    # For new and rare items
    ContentScorer,
    RareItemScorer,
    live.LiveScorer,
]
