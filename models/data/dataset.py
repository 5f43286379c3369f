"""All that training learns from, by ranges of people: one range in this process, or many on a cluster."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, find_sorted, rows_between, starts_of
from models.compute.shards import LocalShards, Shards
from models.data.categories import Categories
from models.data.interactions import (
    EVENT,
    PASSERS_PER_PERSON,
    RATING,
    Interactions,
    Rows,
    have_real_times,
    person_keys,
)
from models.data.matrix import RatingMatrix, ShardedRatings, chosen_ratings
from models.data.options import Recipe, TrainingOptions
from models.data.products import NO_POOLS, Pools
from models.data.profile import Profile, Traits
from models.data.query import Sharing
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.sharded_log import ShardedLog, with_ages
from models.data.texts import NO_TEXTS, ItemText, TextSource, texts_from
from models.data.vocabulary import Vocabulary
from models.data.worths import Worths

_INTEREST = Scale(0, 1, 0.5)  # a dislike, a middling rating, and a like or an event
_SAMPLE_USERS, _SAMPLE_ROWS = 20_000, 3_000_000
_FULL_PASSERS = 3  # about so many of an item's passers-by count in full


class People(NamedTuple):
    """A range of people. The number tells it from the other ranges."""

    ratings: Ratings | None
    rater_keys: Floats
    log: Interactions  # their events that show interest, and their ratings that have times
    number: int = 0


@dataclass(frozen=True, eq=False)
class Descriptions(Sharing):
    """What the catalogue says about the items, which is the same for every trial."""

    items: Vocabulary
    titles: Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[str, Collection[str]] = field(default_factory=dict)
    texts: TextSource = NO_TEXTS


@dataclass(frozen=True, eq=False)
class Dataset(Sharing):
    """All that training learns from. Scorers read it through three views: `ratings`, `feedback` and `log`."""

    ranges: Shards[People]
    described: Descriptions
    categories: Categories
    scale: Scale | None
    worths: Worths
    onboarded: Sequence[Profile] = ()  # the picks and interests of linked users
    recipe: Recipe = ((TrainingOptions(), 1.0),)
    is_trial: bool = False  # if so, ensembles are small
    pools: Pools = NO_POOLS
    purchase_types: Collection[str] | None = None  # None if every type stands in
    traits: Mapping[float, Traits] = field(default_factory=dict)  # of a sample of the people, by their keys

    @classmethod
    def of(
        cls, ranges: Shards[People], described: Descriptions, types: Vocabulary, scale: Scale | None
    ) -> Self:
        # Where a user's ratings all have one time, it is an import's, and their order tells nothing.
        orders_ratings = have_real_times(*ranges.total(_timed_raters))
        ranges = ranges if orders_ratings else ranges.map(_without_rating_times)
        categories = Categories.of(described.items, described.categories)
        data = cls(ranges, described, categories, scale, Worths.equal(types))
        log = data.log.sample
        has_baskets = have_real_times(*log.timed_users())
        worths = replace(Worths.equal(types, log), has_baskets=has_baskets, orders_ratings=orders_ratings)
        return replace(data, worths=worths)

    @classmethod
    def of_ratings(cls, ratings: Ratings, texts: Mapping[str, ItemText] | None = None) -> Self:
        keys, none = person_keys(map(str, range(ratings.user_count))), Rows.none()
        ranges = LocalShards([People(ratings, keys, Interactions.of(none, keys, 0))])
        titles = {item: text.title for item, text in (texts or {}).items()}
        described = Descriptions(ratings.vocabulary, titles, texts=texts_from(texts or {}))
        return cls(ranges, described, ratings.categories, ratings.scale, Worths.equal(Vocabulary([])))

    @classmethod
    def of_log(
        cls,
        log: Interactions,
        described: Descriptions,
        types: Vocabulary,
        bought: Collection[str] | None = None,
    ) -> Self:
        data = cls.of(LocalShards([People(None, np.empty(0), log)]), described, types, None)
        return replace(data, purchase_types=bought)

    @property
    def items(self) -> Vocabulary:
        return self.described.items

    @property
    def seed(self) -> int:
        return self.recipe[0][0].seed

    @cached_property
    def rater_keys(self) -> Floats:
        """For each user of `ratings`."""
        return np.concatenate(self.ranges.total(_rater_keys))

    @cached_property
    def ratings(self) -> RatingMatrix | None:
        """The ratings with their values, for the rating model."""
        if self.scale is None or not len(self.rater_keys):
            return None
        return ShardedRatings(self.ranges.map(_ratings), self.items, self.scale, self.categories)

    @cached_property
    def log(self) -> ShardedLog:
        """What came in which order. It may be empty."""
        return ShardedLog(self.ranges.map(attrgetter("log")))

    @cached_property
    def feedback(self) -> RatingMatrix:
        """Who chose what, in no order. `interest(feedback.scale)` weighs its values."""
        if not self.event_count:
            assert self.ratings is not None
            return chosen_ratings(self.ratings)
        pieces = self.ranges.map(_feedback, self.items, self.categories)
        return chosen_ratings(ShardedRatings(pieces, self.items, _INTEREST, self.categories))

    @cached_property
    def sample(self) -> Ratings:
        """A bounded random sample of the people of `feedback`, in this process."""
        return self.sampled(self.feedback)

    def sampled(self, matrix: RatingMatrix) -> Ratings:
        share = min(_SAMPLE_USERS / matrix.user_count, _SAMPLE_ROWS / len(matrix))
        return matrix.collect(np.random.default_rng(self.seed).random(matrix.user_count) < share)

    @property
    def people(self) -> Ints:
        """How many chose each item. All popularity starts from this count."""
        return self.feedback.per_item

    @property
    def people_shares(self) -> Floats:
        return (self.people / self.feedback.user_count).astype(np.float32)

    @cached_property
    def in_log(self) -> Floats:
        """The share of each item's people who are in the log. What order teaches counts only so far."""
        found: Floats = self.log.pieces.total(_people, len(self.items)) / np.maximum(self.people, 1)
        return found.clip(max=1).astype(np.float32)

    @cached_property
    def event_count(self) -> int:
        return self.ranges.total(_event_count)

    @cached_property
    def user_count(self) -> int:
        return self.ranges.total(_user_count)

    @property
    def keys(self) -> Floats:
        """The `person_keys` of all the people."""
        return np.concatenate(self.ranges.total(_keys))

    def likes_of(self, keys: Floats) -> tuple[Floats, "sparse.csr_array[Any]"]:
        """Those of these ascending keys that liked or visited anything, and a [person, item] matrix."""
        pairs = np.unique(np.concatenate(self.ranges.total(_likes, keys)))
        people, sizes = np.unique_counts(pairs >> 32)
        parts = np.ones(len(pairs), np.float32), pairs & 2**32 - 1, starts_of(sizes)
        return keys[people], sparse.csr_array(parts, (len(people), len(self.items)))

    def is_purchase(self, rows: Interactions) -> Mask:
        names, own = self.worths.type_names.ids, self.purchase_types
        of_types = np.array([*(own is None or name in own for name in names), False])  # the last is UNKNOWN's
        return of_types.take(rows.types)

    def without_passers(self) -> Self:
        """Without most of the passers-by: people with one event and nothing else, like a crawler's ids."""
        passers = self.ranges.total(_passers, len(self.items))
        kept = (_FULL_PASSERS / np.maximum(passers, 1)).clip(1 / PASSERS_PER_PERSON, 1)
        is_needless = kept.min() == 1 or passers.sum() == self.user_count
        return self if is_needless else replace(self, ranges=self.ranges.map(_without_passers, kept))

    def without(self, low: float, high: float, age: float) -> Self:
        """For a trial: without the people in a range of keys, and without the log's newest rows."""
        ranges = self.ranges.map(_with_ages, *self.log.marks) if len(self.log) else self.ranges
        return replace(self, ranges=ranges.map(_without, low, high, age), is_trial=True)


def _timed_raters(people: People) -> tuple[int, int]:
    return people.log.only(people.log.kinds == RATING).timed_users() if people.ratings else (0, 0)


def _without_rating_times(people: People) -> People:
    is_event = people.log.kinds == EVENT
    return people if is_event.all() else people._replace(log=people.log.only(is_event).by_itself())


def _rater_keys(people: People) -> list[Floats]:
    return [people.rater_keys]


def _ratings(people: People) -> Ratings:
    assert people.ratings is not None
    return replace(people.ratings, first_user=people.number)


def _people(log: Interactions, item_count: int) -> Ints:
    return np.bincount(log.items[log.is_latest], minlength=item_count)


def _event_count(people: People) -> int:
    return int(np.count_nonzero(people.log.kinds == EVENT))


def _user_count(people: People) -> int:
    return len(np.union1d(people.rater_keys, people.log.keys))


def _keys(people: People) -> list[Floats]:
    return [np.union1d(people.rater_keys, people.log.keys)]


def _likes(people: People, keys: Floats) -> list[Ints]:
    """Each is a place among `keys` in its upper half, and an item. Answers to questions are left out."""

    def pairs(own_keys: Floats, starts: Ints, items: Ints, is_liked: Mask) -> Ints:
        users, places = find_sorted(own_keys, keys)
        rows = rows_between(begins := starts[users], ends := starts[users + 1])
        found: Ints = (np.repeat(places, ends - begins) << 32 | items[rows])[is_liked[rows]]
        return found

    log, ratings = people.log, people.ratings
    found = [pairs(log.keys, log.starts, log.items, log.kinds == EVENT)]
    if ratings:
        is_liked = ratings.scale.liked(ratings.values)
        is_liked = is_liked if ratings.asked is None else is_liked & ~ratings.asked
        found.append(pairs(people.rater_keys, ratings.starts, ratings.items, is_liked))
    return found


def _is_passer(people: People) -> Mask:
    """For each row of the log."""
    log = people.log
    return np.take((np.diff(log.starts) == 1) & ~np.isin(log.keys, people.rater_keys), log.users)


def _passers(people: People, item_count: int) -> Ints:
    return np.bincount(people.log.items[_is_passer(people)], minlength=item_count)


def _without_passers(people: People, kept: Floats) -> People:
    log = people.log
    is_kept = ~_is_passer(people) | ((log.keys * 2**20 % 1)[log.users] < kept[log.items])
    return people._replace(log=log.only(is_kept).by_itself())


def _feedback(people: People, items: Vocabulary, categories: Categories) -> Ratings:
    """A rating of an item takes the place of events on it."""
    ratings, log = people.ratings, people.log
    events = (log.kinds == EVENT) & log.is_latest
    users = np.unique(np.concatenate([people.rater_keys, log.keys]), return_inverse=True)[1]
    raters, others = np.split(users, [len(people.rater_keys)])
    users, chosen = others[log.users[events]], log.items[events]
    levels, asked = np.full(len(users), 2, np.uint8), None
    if ratings:
        own = np.uint8(1) + ratings.scale.liked(ratings.values) - ratings.scale.disliked(ratings.values)
        asked = None if ratings.asked is None else np.pad(ratings.asked, (0, len(users)))
        users = np.append(np.repeat(raters, ratings.per_user), users)
        chosen = np.append(ratings.items, chosen)
        levels = np.append(own, levels)
    _, kept = np.unique(users << 32 | chosen, return_index=True)
    starts = starts_of(np.unique_counts(users[kept]).counts)
    columns = chosen[kept], levels[kept] / np.float32(2), levels[kept]
    asked = None if asked is None else asked[kept]
    return Ratings(starts, *columns, items, _INTEREST, categories, people.number, asked)


def _with_ages(people: People, *marks: Ints) -> People:
    return people._replace(log=with_ages(people.log, *marks)) if marks else people


def _without(people: People, low: float, high: float, age: float) -> People:
    ratings, keys, log, number = people
    kept = ((log.keys < low) | (log.keys >= high))[log.users] & (log.ages >= age)
    if ratings:
        rows = np.repeat((keys < low) | (keys >= high), ratings.per_user)
        if len(later := np.flatnonzero((log.ages < age) & (log.kinds == RATING))):
            places = np.unique(np.concatenate([keys, log.keys]), return_inverse=True)[1]
            pairs = places[len(keys) :][log.users[later]] << 32 | log.items[later]
            rows &= ~np.isin(np.repeat(places[: len(keys)], ratings.per_user) << 32 | ratings.items, pairs)
        sizes = np.add.reduceat(rows, ratings.starts[:-1], dtype=np.int64)
        ratings, keys = ratings.part(starts_of(sizes[sizes > 0]), rows, 0), keys[sizes > 0]
    return People(ratings, keys, log.only(kept).by_itself(), number)
