"""From ratings to a recommender."""

from dataclasses import asdict

from models.arrays import Progress, no_progress
from models.data.ratings import Ratings
from models.decoupled.settings import preset
from models.decoupled.training import fit
from models.options import TrainingOptions
from models.recommender import Recommender


def train(ratings: Ratings, options: TrainingOptions, progress: Progress = no_progress) -> Recommender:
    """The same ratings and options give the same model. An exception from `progress` ends the work."""
    settings = preset(options, ratings)
    model, history = fit(ratings, settings, options.seed, progress)
    record = {
        "model": options.model,
        "seed": options.seed,
        "settings": asdict(settings),
        "users": ratings.user_count,
        "items": ratings.item_count,
        "ratings": len(ratings),
        "metrics": {"training_log_loss": history[-1]},
        "history": history,
    }
    return Recommender(ratings.vocabulary, ratings.per_item, model, record)
