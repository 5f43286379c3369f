"""From a dataset to a version: split, examples, fit, measure.

A trial is the same scorers, fitted without some people and without the newest part of the log. The ranker
learns from what the trial did not see, and is measured on it. The version's scorers are fitted on everything.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Progress, no_progress, part_of
from models.compute.threads import both, one_blas_thread
from models.data.dataset import Dataset
from models.data.interactions import EVENT, Interactions
from models.data.options import TrainingOptions
from models.data.scale import Scale
from models.data.worths import Worths
from models.ranking.ranker import EVENTS, RATINGS, Ranker, prior
from models.scorers.base import Feature, Scorer
from models.scorers.embedding import Embeddings
from models.scorers.exposure import ExposureScorer
from models.scorers.rating import RatingScorer
from models.scorers.registry import SCORERS
from models.scorers.sequence.pairs import near_items
from models.scorers.sequence.tables import RelatedScorer
from models.scorers.traits.fitting import regress
from models.training import auto
from models.training.cases import Case, held_out_cases
from models.training.examples import examples
from models.training.learning import ExampleSets, for_picks, learn
from models.training.measuring import Lister, measure, popular_lists
from models.training.ratings import fit_rating_model
from models.training.split import GIVEN, NEWEST_SHARE, Split, after_cut, of_raters
from models.version.insights import with_shares
from models.version.recommender import Recommender
from models.version.record import Metrics, RankerKind, Record, TypeWorth

_VIEWS = 0.25  # of the examples from raters
_MOST_TARGETS, _RATED = 40_000, 6_000  # a history of ratings costs a fold-in
_HELD_OUT = 400  # raters; any others of the first trial are learned from
_SLOW = RatingScorer, ExposureScorer, RelatedScorer  # these of the version are fitted while the ranker learns


class Trained(NamedTuple):
    version: Recommender
    trial: Recommender | None  # with the version's ranker; None if there were too few people to hold any out
    cases: Sequence[Case] = ()


def train(data: Dataset, options: TrainingOptions, progress: Progress = no_progress) -> Trained:
    """Fits and measures a version.

    The same data and options give the same version. An exception from `progress` ends the work.
    """
    progress(0)
    record = Record(model=options.model, seed=options.seed, sizes=options.sizes, settings={}, history=[])
    with one_blas_thread():
        whole, data = data, replace(data.without_passers(), recipe=[(options, 1.0)])
        if options.model == "auto" and (ratings := data.ratings) is not None:
            recipe, record["compared"] = auto.choose(ratings, options, part_of(progress, 0, 0.5))
            data, progress = replace(data, recipe=recipe), part_of(progress, 0.5, 1)
        split = Split.of(data)
        data = _with_worths(data, split)
        # Two jobs run at a time, so that each fills the cores that the other leaves idle.
        last = [kind for kind in SCORERS if kind in _SLOW or not kind.is_learned()]
        others = partial(fit_scorers, data, kinds=[kind for kind in SCORERS if kind not in last])
        version, trials = both(others, partial(_run_trials, data, split), part_of(progress, 0, 0.55))
        jobs = (
            partial(_completed, version, data, last),
            partial(_learn_and_measure, trials, split, data.seed),
        )
        (version, of_ratings), (trial, metrics) = both(*jobs, part_of(progress, 0.55, 1))
    if trial is not None:
        # The ranker may have learned from a scorer for which only the trial's data was dense enough.
        scorers, embeddings = {**trial.ranker.scorers, **version.ranker.scorers}, version.ranker.embeddings
        version = replace(version, ranker=replace(trial.ranker, scorers=scorers, embeddings=embeddings))
    record |= of_ratings | _counts(whole, data.worths) | _learned(version.ranker, bool(data.ratings))
    if data.traits:
        record["traits"] = data.shared(regress).findings
    version = replace(version, record=record | {"metrics": record.get("metrics", {}) | metrics})
    version = version if data.ratings is None else with_shares(version, data.ratings)
    return Trained(version, trial, trials.cases if trials else ())


def fit_scorers(
    data: Dataset, progress: Progress = no_progress, kinds: Sequence[type[Scorer]] = SCORERS
) -> Recommender:
    """A version of these scorers, with the ranker's weights at their priors."""
    found = []
    for done, kind in enumerate(kinds):
        found.append(kind.fit(data, part_of(progress, done / len(kinds), (done + 1) / len(kinds))))
        progress((done + 1) / len(kinds))
    ranker = Ranker({each.name: each for each in found if each}, Embeddings.of(data))
    scale = data.ratings.scale if data.ratings else None
    return Recommender(data.items, scale, data.people, data.categories, data.worths, ranker, pools=data.pools)


def _completed(
    version: Recommender, data: Dataset, kinds: Sequence[type[Scorer]], progress: Progress
) -> tuple[Recommender, Record]:
    """The version with these scorers too, and the record of its rating model."""
    others = partial(fit_scorers, data, kinds=[kind for kind in kinds if kind is not RatingScorer])
    if data.ratings is None:
        found, record = {**others(progress).ranker.scorers}, Record()
    else:
        rest, fitted = both(others, partial(fit_rating_model, data, data.ratings), progress)
        model, record = fitted
        found = {**rest.ranker.scorers, RatingScorer.name: RatingScorer.of(model, data)}
    found |= version.ranker.scorers
    scorers = {kind.name: found[kind.name] for kind in SCORERS if kind.name in found}
    return replace(version, ranker=replace(version.ranker, scorers=scorers)), record


class _Trials(NamedTuple):
    """The first trial, and what the ranker is to learn from and be measured on."""

    first: Recommender
    features: list[Feature]
    sets: Mapping[int, ExampleSets]
    event_share: float
    baselines: list[Lister]
    cases: list[Case]


def _run_trials(data: Dataset, split: Split, progress: Progress) -> _Trials | None:
    if not split.trials:
        return None
    random, step = np.random.default_rng(data.seed), 1 / split.trials
    sets, cases = defaultdict[int, ExampleSets](lambda: ExampleSets([], [])), held_out_cases(data, split)
    for number in range(split.trials):
        shown = split.shown(data, number)
        span = part_of(progress, number * step, (number + 0.5) * step)
        trial = fit_scorers(shown, span, [kind for kind in SCORERS if kind.is_learned() or not number])
        if not number:
            first, baselines = trial, popular_lists(shown)
            features = [each for each in trial.ranker.features if not each.is_fixed]
        found, names = [], [each.name for each in features]
        if split.has_raters:
            rows, targets = of_raters(data, split.held_out(number), _RATED // split.trials, random, _VIEWS)
            first_learned = min([split.share, *np.unique(rows.keys)[_HELD_OUT:]])  # of the raters' keys
            repeats = max(targets.size / len(GIVEN) / max(len(np.unique(rows.keys)), 1), 1)
            sets[RATINGS] = sets[RATINGS]._replace(repeats=repeats)
            found.append((RATINGS, rows, targets, first_learned))
        if split.has_cut:
            most = max(_MOST_TARGETS * data.event_count // len(data.log), _RATED) // split.trials
            found.append((EVENTS, data.log.sample, after_cut(data, number, most, random), split.share))
        for source, rows, targets, share in found:
            keys = rows.keys[targets.users]
            is_held_out = (keys < share) | np.isin(keys, [own.key for own in cases if own.kind == "ratings"])
            for batches, own in zip(sets[source][:2], (~is_held_out, is_held_out), strict=True):
                batches += examples(trial, data, rows, targets.part(own), names)
        progress((number + 1) * step)
    return _Trials(first, features, sets, min(data.event_count / len(data.feedback), 1), baselines, cases)


def _learn_and_measure(
    trials: _Trials | None, split: Split, seed: int, progress: Progress
) -> tuple[Recommender | None, Metrics]:
    if trials is None:
        return None, Metrics()
    ranker = learn(trials.first.ranker, trials.features, trials.sets, seed, part_of(progress, 0, 0.7))
    record = Record(held_out_share=split.share)
    trial = replace(trials.first, ranker=for_picks(ranker, trials.event_share), record=record)
    return trial, measure(trial, trials.baselines, trials.cases, part_of(progress, 0.7, 1))


def _with_worths(data: Dataset, split: Split) -> Dataset:
    log = data.log.sample
    groups = data.worths.weigh(log, data.scale).groups
    if not (split.has_cut and np.ptp(groups)):
        return data
    targets = after_cut(data, 0, _MOST_TARGETS, np.random.default_rng(data.seed))
    neighbours = near_items(data.without(0, 0, NEWEST_SHARE))
    return replace(data, worths=data.worths.learned(log, groups, targets.firsts, neighbours))


def _learned(ranker: Ranker, has_ratings: bool) -> Record:
    own = zip(ranker.features, ranker.table[RATINGS if has_ratings else EVENTS].tolist(), strict=True)
    weights = {each.name: round(weight, 6) for each, weight in own if not each.is_fixed}
    has_moved = not np.isclose(ranker.table.T, [*map(prior, ranker.features)])[:, [RATINGS, EVENTS]].all()
    kind: RankerKind = "hidden-layer" if ranker.network else "linear" if has_moved else "fixed"
    return Record(blend=weights, ranker=kind)


def _counts(data: Dataset, worths: Worths) -> Record:
    record = Record(users=data.user_count, items=len(data.items), ratings=len(data.ratings or ()))
    if not data.event_count:
        return record
    counts, sums = (each.tolist() for each in data.log.pieces.total(_type_sums, worths, data.scale))
    found = zip(data.worths.type_names.ids, counts, sums, strict=True)
    types = [TypeWorth(type=name, events=count, worth=total / count) for name, count, total in found if count]
    return record | Record(events=data.event_count, event_types=sorted(types, key=lambda own: -own["events"]))


def _type_sums(log: Interactions, worths: Worths, scale: Scale | None) -> tuple[Ints, Ints | Floats]:
    is_event, count = log.kinds == EVENT, len(worths.type_names)
    types, own = log.types[is_event], worths.weigh(log, scale).worths[is_event]
    return np.bincount(types, minlength=count), np.bincount(types, own, count)
