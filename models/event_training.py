"""From events to the ranker's network: scorers are fitted before a cut in time, and it learns from after."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from models.compute.arrays import Floats, Ints, Mask, Progress, part_of
from models.compute.threads import both
from models.data.activity import Activity
from models.data.events import LIKED, UNLIKED, EventLog
from models.data.ratings import GOLDEN_RATIO
from models.data.sharded_log import ShardedLog
from models.ranking.network import Network
from models.ranking.network_learning import Examples, fit_network
from models.ranking.ranker import Ranker
from models.scorers.base import Scorer
from models.scorers.registry import EVENT_SCORERS
from models.sequence.data import Content, EventData
from models.sequence.worth import Worths
from models.training.targets import NEWEST_SHARE, Targets, find_targets
from models.validation.next_items import TimeSplit, measure, user_count
from models.version.recommender import Recommender, used_features
from models.version.record import Metrics, RankerKind, TypeWorth

_MOST_TARGETS, _MOST_HELD_OUT = 40_000, 4_000
_HELD_OUT_SHARE = 0.2
_ENOUGH_MEASURED = 200  # with fewer held-out users after the newest cut, earlier cuts are measured too
_FEWEST_USERS = 30  # with targets after the cut
# A small log is cut several times, each a tenth earlier, until it has given enough targets.
_MOST_CUTS, _ENOUGH_TARGETS, _MOST_EVENTS_IN_CUTS = 4, 25_000, 1_200_000


@dataclass(frozen=True)
class Learned:
    data: EventData  # the whole log, with what each kind of event is worth
    network: Network
    metrics: Metrics  # empty if too few users came back after the cut
    kind: RankerKind = "fixed"


@dataclass(frozen=True)
class _Lessons:
    """The examples that the network learns from and is chosen by, and the trials that measure it."""

    data: EventData
    learning: list[Examples] = field(default_factory=list)
    choosing: list[Examples] = field(default_factory=list)
    tests: list[tuple[TimeSplit, Targets]] = field(default_factory=list)


def fit_events(activity: Activity, seed: int, progress: Progress) -> tuple[Learned, dict[str, Scorer]] | None:
    """The network and the scorers of events. Ratings' times alone must first prove their worth."""
    log, (titles, categories) = activity.log, activity.descriptions
    ids = log.vocabulary.ids
    content = Content.of([titles.get(item, "") for item in ids], [categories.get(item, ()) for item in ids])
    lessons, rest = _lessons(log, content, seed, part_of(progress, 0, 0.45)), part_of(progress, 0.45, 1)
    if activity.implicit is not None:
        return both(partial(_learn, lessons), partial(_fit_scorers, lessons.data), rest)
    learned = _learn(lessons, part_of(rest, 0, 0.5))
    if learned.kind == "fixed" or learned.metrics["next_ndcg"] <= learned.metrics["recent_popularity_ndcg"]:
        progress(1)
        return None
    return learned, _fit_scorers(learned.data, part_of(rest, 0.5, 1))


def with_events(
    model: Recommender, activity: Activity, learned: Learned, scorers: dict[str, Scorer]
) -> Recommender:
    ranker = replace(model.ranker, network=learned.network)
    record = model.record | {"metrics": model.record["metrics"] | learned.metrics, "ranker": learned.kind}
    if activity.implicit is not None:
        own, types = Ranker.default(used_features(scorers.values())), _type_worths(learned.data)
        ranker = replace(
            ranker,
            weights={**ranker.weights, **own.weights},
            for_new_users={**ranker.for_new_users, **own.for_new_users},
        )
        events = sum(each["events"] for each in types)
        record |= {"users": activity.implicit.user_count, "events": events, "event_types": types}
    return replace(model, scorers={**model.scorers, **scorers}, ranker=ranker, record=record)


def _lessons(whole: ShardedLog, content: Content, seed: int, progress: Progress) -> _Lessons:
    """The scorers are fitted on the whole log. A sample of its users gives enough targets."""
    log, random = whole.sample, np.random.default_rng(seed)
    data = EventData(whole, Worths.equal(log), content, log.has_baskets, seed)
    targets = find_targets(log, _after(log, 0), data.worths.of_events(log), _MOST_TARGETS, random)
    if len(np.unique(targets.users)) < _FEWEST_USERS:
        return _Lessons(data)
    data = _with_worths(data, targets)
    progress(0.15)

    cuts, found = min(max(_MOST_EVENTS_IN_CUTS // len(log), 1), _MOST_CUTS), _Lessons(data)
    count, share = 0, min(_HELD_OUT_SHARE, _MOST_HELD_OUT / targets.size)
    for cut in range(cuts):
        targets = find_targets(
            log, _after(log, cut), data.worths.of_events(log), _MOST_TARGETS - count, random
        )
        is_held_out = (targets.users + seed) * GOLDEN_RATIO % 1 < share
        span = part_of(progress, 0.15 + 0.85 * cut / cuts, 0.15 + 0.85 * (cut + 1) / cuts)
        trial = TimeSplit(_fit_scorers(_before(data, cut), span), log)
        found.learning.extend(trial.examples(targets.part(~is_held_out), seed))
        found.choosing.extend(trial.examples(targets.part(is_held_out), seed))
        if user_count(found.tests) < _ENOUGH_MEASURED:
            found.tests.append((trial, targets.part(is_held_out)))
        if (count := count + targets.size) >= _ENOUGH_TARGETS:
            break
    return found


def _learn(lessons: _Lessons, progress: Progress) -> Learned:
    """It empties the lessons as it goes, since they are large."""
    data, fixed = lessons.data, Network.fixed([each for kind in EVENT_SCORERS for each in kind.features])
    if not (lessons.learning and user_count(lessons.tests)):
        return Learned(data, fixed, Metrics())
    network = fit_network(fixed, _taken(lessons.learning), _taken(lessons.choosing), data.seed, progress)
    kind: RankerKind = "fixed" if network is fixed else "hidden-layer" if len(network.outputs) else "linear"
    metrics = measure(network, lessons.tests)
    lessons.tests.clear()
    return Learned(data, network, metrics, kind)


def _taken(parts: list[Examples]) -> Examples:
    joined = Examples.joined(parts)
    parts.clear()
    return joined


def _fit_scorers(data: EventData, progress: Progress) -> dict[str, Scorer]:
    scorers: dict[str, Scorer] = {}
    for done, kind in enumerate(EVENT_SCORERS, 1):
        scorers[kind.name] = kind.fit(data)
        progress(done / len(EVENT_SCORERS))
    return scorers


def _type_worths(data: EventData) -> list[TypeWorth]:
    names = data.log.type_names.ids
    counts, sums = (each.tolist() for each in data.log.pieces.total(_type_sums, data.worths))
    found = [
        TypeWorth(type=name, events=count, worth=total / count)
        for name, count, total in zip(names, counts, sums, strict=True)
        if count and name not in (LIKED, UNLIKED)
    ]
    return sorted(found, key=lambda each: -each["events"])


def _type_sums(log: EventLog, worths: Worths) -> tuple[Ints, Ints | Floats]:
    count = len(log.type_names)
    return np.bincount(log.types, minlength=count), np.bincount(log.types, worths.of_events(log), count)


def _after(log: EventLog, cut: int) -> Mask:
    return (log.ages >= cut * NEWEST_SHARE) & (log.ages < (cut + 1) * NEWEST_SHARE)


def _before(data: EventData, cut: int) -> EventData:
    return replace(data, log=data.log.older_than((cut + 1) * NEWEST_SHARE))


def _with_worths(data: EventData, targets: Targets) -> EventData:
    log = data.log.sample
    if not np.ptp(data.worths.kinds(log.types, log.values)):
        return data
    return replace(data, worths=data.worths.learned(log, targets.firsts, _before(data, 0).near))
