"""From ratings to a recommender: trials on held-out users first, and then the fit that is kept."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from models import auto
from models.arrays import Progress, no_progress, part_of
from models.compute.threads import one_blas_thread
from models.data.corpus import Corpus, chosen_ratings
from models.evaluation.holdout import plan_folds, trials
from models.evaluation.report import Report
from models.familiarity.model import Familiarity
from models.fitting import Recipe, fit_recipe
from models.options import TrainingOptions
from models.recommender import Recommender
from models.selection.lists import DEFAULT_BLEND, SIGNS

_TRIAL_RESTARTS = 2  # a trial model is thrown away, so it gets a small committee
_SPARE_SHARE = 0.01  # of the ratings; so few would not repay a second fit


def train(ratings: Corpus, options: TrainingOptions, progress: Progress = no_progress) -> Recommender:
    """The same ratings and options give the same model. An exception from `progress` ends the work."""
    progress(0)
    with one_blas_thread():
        return _train(ratings, options, progress)


def _train(ratings: Corpus, options: TrainingOptions, progress: Progress) -> Recommender:
    folds, report = plan_folds(ratings, options.seed), Report()
    recipe: Recipe = [(options, 1.0)]
    record: dict[str, Any] = {"model": options.model, "seed": options.seed, "sizes": options.sizes}
    if options.model == "auto":
        recipe, record["compared"] = auto.choose(ratings, folds, options, part_of(progress, 0, 0.5))
        progress = part_of(progress, 0.5, 1)

    held_out = np.any(folds, axis=0) if folds else np.zeros(ratings.user_count, dtype=np.bool_)
    refit = not folds or ratings.per_user[held_out].sum() > _SPARE_SHARE * len(ratings)
    step = 1 / (len(folds) + 2 * refit)  # the full committee takes about twice as long as a trial's
    # Scoring keeps one core busy at most, so the next fit goes on meanwhile.
    with ThreadPoolExecutor(1) as scorer:
        scored = []
        for number, fold in enumerate(folds):
            others = ratings.of_users(~fold)
            span = part_of(progress, number * step, (number + 1) * step)
            model = fit_parts(others, recipe, span, most_restarts=_TRIAL_RESTARTS if refit else None)
            scored.append(scorer.submit(report.add, model, others, trials(ratings, fold, options.seed)))
        if refit:
            model = fit_parts(ratings, recipe, part_of(progress, len(folds) * step, 1))
    for each in scored:
        each.result()
    blend = report.blend()
    record |= model.record | {
        "users": ratings.user_count,
        "items": ratings.item_count,
        "ratings": len(ratings),
        "blend": dict(zip(SIGNS, blend.tolist(), strict=True)),
        "metrics": model.record["metrics"] | {"held_out_users": int(held_out.sum())} | report.metrics(blend),
    }
    return replace(model, raters=chosen_ratings(ratings).per_item, blend=blend, record=record)


def fit_parts(
    ratings: Corpus, recipe: Recipe, progress: Progress, most_restarts: int | None = None
) -> Recommender:
    """The rating model and familiarity, with the default blend."""
    chosen = chosen_ratings(ratings)
    familiarity = Familiarity.fit(chosen, recipe[0][0].seed, part_of(progress, 0, 0.25), most_restarts)
    fitted = fit_recipe(ratings, recipe, part_of(progress, 0.25, 1), most_restarts)
    record = {
        "settings": fitted.settings,
        "metrics": {"training_log_loss": fitted.history[-1]},
        "history": fitted.history,
    }
    return Recommender(ratings.vocabulary, chosen.per_item, fitted.model, familiarity, DEFAULT_BLEND, record)
