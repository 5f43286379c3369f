"""From ratings and events to a recommender: trials on held-out users first, and then the fit that is kept."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from models.compute.arrays import Progress, no_progress, part_of
from models.compute.threads import both, one_blas_thread
from models.content_training import with_new_items
from models.data.activity import Activity
from models.data.corpus import Corpus, chosen_ratings
from models.data.profile import Profile
from models.data.texts import NO_TEXTS, TextSource
from models.event_training import fit_events, with_events
from models.ranking.ranker import Ranker
from models.ratings.fitting import TRIAL_RESTARTS, Recipe
from models.ratings.options import TrainingOptions
from models.scorers.base import CorpusScorer, Scorer, TrainingData
from models.scorers.popularity import PopularityScorer
from models.scorers.rating import RatingScorer
from models.scorers.registry import SCORERS
from models.training import auto
from models.training.folds import plan_folds, trials
from models.validation.scoring import Validation
from models.version.recommender import Recommender, used_features
from models.version.record import Record

_SPARE_SHARE = 0.01  # of the ratings; so few would not repay a second fit


def train(
    ratings: Corpus | None,
    options: TrainingOptions,
    progress: Progress = no_progress,
    onboarded: Sequence[Profile] = (),
    activity: Activity | None = None,
    texts: TextSource = NO_TEXTS,
) -> Recommender:
    """The same data and options give the same model. An exception from `progress` ends the work.

    `onboarded` has the picks and interests of linked users. Without ratings, `activity` must have events.
    """
    progress(0)
    with one_blas_thread():
        model = _of_ratings_and_events(ratings, options, part_of(progress, 0, 0.95), onboarded, activity)
        implicit = activity.implicit if activity and activity.implicit else ratings
        assert implicit is not None
        log = activity.log if activity and activity.implicit else None
        model = with_new_items(model, ratings, implicit, log, texts, options.seed)
    progress(1)
    return model


def _of_ratings_and_events(
    ratings: Corpus | None,
    options: TrainingOptions,
    progress: Progress,
    onboarded: Sequence[Profile],
    activity: Activity | None,
) -> Recommender:
    if activity is None:
        assert ratings is not None
        return _train(ratings, options, progress, onboarded)
    implicit = activity.implicit

    def without_order(own: Progress) -> Recommender:
        if ratings is not None:
            return _train(ratings, options, own, onboarded, implicit)
        assert implicit is not None
        return _train_without_ratings(implicit, options, own, onboarded)

    model, learned = both(without_order, partial(fit_events, activity, options.seed), progress)
    return model if learned is None else with_events(model, activity, *learned)


def _train_without_ratings(
    implicit: Corpus, options: TrainingOptions, progress: Progress, onboarded: Sequence[Profile]
) -> Recommender:
    """The weights stay at their defaults, since they only rank what the network leaves."""
    data = TrainingData(implicit, implicit, [(options, 1.0)], TRIAL_RESTARTS, onboarded, has_events=True)
    scorers = _fit_scorers([kind for kind in SCORERS if kind is not RatingScorer], data, progress)
    record = Record(model=options.model, seed=options.seed, sizes=options.sizes, settings={}, history=[])
    record |= {"items": implicit.item_count, "ratings": 0, "blend": {}, "metrics": {}}
    return Recommender(
        implicit.vocabulary, None, scorers, Ranker.default(used_features(scorers.values())), record
    )


def _train(
    ratings: Corpus,
    options: TrainingOptions,
    progress: Progress,
    onboarded: Sequence[Profile],
    implicit: Corpus | None = None,
) -> Recommender:
    """The trials go without `implicit`, whose events would give away the held-out users' items."""
    folds, validation = plan_folds(ratings, options.seed), Validation()
    recipe: Recipe = [(options, 1.0)]
    record = Record(model=options.model, seed=options.seed, sizes=options.sizes)
    if options.model == "auto":
        recipe, record["compared"] = auto.choose(ratings, folds, options, part_of(progress, 0, 0.5))
        progress = part_of(progress, 0.5, 1)

    held_out = np.any(folds, axis=0) if folds else np.zeros(ratings.user_count, dtype=np.bool_)
    refit = (
        not folds or implicit is not None or ratings.per_user[held_out].sum() > _SPARE_SHARE * len(ratings)
    )
    step = 1 / (len(folds) + 2 * refit)  # the full ensemble takes about twice as long as a trial's
    # Scoring keeps one core busy at most, so the next fit goes on meanwhile.
    with ThreadPoolExecutor(1) as beside:
        scored = []
        for number, fold in enumerate(folds):
            others = ratings.of_users(~fold)
            span = part_of(progress, number * step, (number + 1) * step)
            model = fit_parts(
                others, recipe, span, TRIAL_RESTARTS if refit else None, onboarded, is_trial=refit
            )
            scored.append(beside.submit(validation.add, model, others, trials(ratings, fold, options.seed)))
        if refit:
            model = fit_parts(
                ratings, recipe, part_of(progress, len(folds) * step, 1), None, onboarded, implicit=implicit
            )
    for each in scored:
        each.result()
    model = validation.pulled(model)
    if not refit:  # or an item that only held-out users rated would have no raters
        popularity = PopularityScorer.fit(
            TrainingData(ratings, chosen_ratings(ratings), recipe, None), no_progress
        )
        model = replace(model, scorers={**model.scorers, popularity.name: popularity})

    features = [each for each in model.features if each.is_fitted or each.weight]
    weights, metrics = {**model.ranker.weights, **validation.weights(features)}, validation.metrics(features)
    metrics["held_out_users"] = int(held_out.sum())
    record |= model.record
    record |= {
        "users": ratings.user_count,
        "items": ratings.item_count,
        "ratings": len(ratings),
        "blend": {each.name: weights[each.name] for each in model.features if each.is_fitted},
        "metrics": model.record["metrics"] | metrics,
    }
    return replace(model, ranker=replace(model.ranker, weights=weights), record=record)


def fit_parts(
    ratings: Corpus,
    recipe: Recipe,
    progress: Progress,
    most_restarts: int | None = None,
    onboarded: Sequence[Profile] = (),
    *,
    is_trial: bool = False,
    implicit: Corpus | None = None,
) -> Recommender:
    """Every scorer but those of events, with the default weights."""
    chosen = chosen_ratings(ratings if implicit is None else implicit)
    data = TrainingData(ratings, chosen, recipe, most_restarts, onboarded, has_events=implicit is not None)
    kinds = [kind for kind in SCORERS if kind is not RatingScorer and (kind.in_trials or not is_trial)]
    scorers, rating = both(partial(_fit_scorers, kinds, data), partial(RatingScorer.fit, data), progress)
    scorers[rating.name] = rating
    ranker = Ranker.default(used_features(scorers.values()))
    return Recommender(ratings.vocabulary, ratings.scale, scorers, ranker, rating.record)


def _fit_scorers(
    kinds: Sequence[type[CorpusScorer]], data: TrainingData, progress: Progress
) -> dict[str, Scorer]:
    ends = np.cumsum([0, *(kind.effort for kind in kinds)])
    scorers: dict[str, Scorer] = {}
    for kind, (start, end) in zip(kinds, pairwise((ends / ends[-1]).tolist()), strict=True):
        scorers[kind.name] = kind.fit(data, part_of(progress, start, end))
        progress(end)
    return scorers
