"""The scorers that training fits. A stored version has those of its day that found something in its data."""

from pkgutil import resolve_name

from models.scorers.base import Scorer

# Each by its module under `models.scorers`, and its class.
_LISTED = [
    "neighbours.scorer.NeighbourScorer",
    "popularity.PopularityScorer",
    "exposure.ExposureScorer",
    "embedding.EmbeddingScorer",
    "rating.RatingScorer",
    "sequence.tables.RelatedScorer",
    "sequence.autoregression.AutoregressionScorer",
    "embedding.OrderEmbeddingScorer",
    "popularity.RecencyScorer",
    "sequence.repeats.RepeatScorer",
    "sequence.repeats.ContextScorer",
    "baskets.habits.HabitScorer",
    "terms.CategoryScorer",
    "terms.CategoryTermScorer",
    "terms.TitleScorer",
    "onboarding.InterestScorer",
    "onboarding.PickScorer",
    "loved_category.LovedCategoryScorer",
    "groups.scorer.GroupScorer",
    "content.scorer.ContentScorer",
    "content.rare_items.RareItemScorer",
    "live.LiveScorer",
    "baskets.kinds.KindScorer",
    "baskets.together.BasketScorer",
    "traits.scorer.TraitScorer",
]
SCORERS: list[type[Scorer]] = [resolve_name(f"models.scorers.{name}") for name in _LISTED]
