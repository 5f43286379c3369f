"""An invented bookshop. Each person reads series of one genre in order, some bestsellers, and a few strays.

The same people can be stored as ratings, as events, or as any mix of the two.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from models.compute.shards import LocalShards
from models.data.dataset import Dataset, Descriptions, People
from models.data.interactions import EVENT, RATING, Interactions, Rows, person_keys
from models.data.options import TrainingOptions
from models.data.profile import DAY, Event, Profile
from models.data.ratings import RatingsBuilder
from models.data.scale import Scale
from models.data.texts import ItemText, texts_from
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.training.trainer import train

SCALE = Scale(1, 5, 1)
GENRES, SERIES, VOLUMES = ("cooking", "crime", "fantasy", "history", "poetry", "travel"), 15, 4
BOOKS = [f"{genre}-{series:02}-{n}" for genre in GENRES for series in range(SERIES) for n in range(VOLUMES)]
BESTSELLERS = [f"bestseller-{n:02}-0" for n in range(12)]
START, MINUTE = 1_700_000_000_000_000, 60_000_000
LATELY = START + 120 * DAY  # after all that `people` do
NOW = LATELY + 10 * DAY
OPTIONS = TrainingOptions(restarts=1)


def genre_of(item):
    return item.split("-")[0]


def series_of(item):
    return item.rsplit("-", 1)[0]


def text_of(item):
    """The volumes of a series share a word of their titles. Only the category tells the genre."""
    words = (
        "".join(chr(97 + int(key * 26 ** (n + 1)) % 26) for n in range(7))
        for key in person_keys([series_of(item), item])
    )
    return ItemText(" ".join(words), categories=(genre_of(item),))


class Person(NamedTuple):
    name: str
    genre: str
    choices: list  # of (item, rating, time), the oldest first

    @property
    def liked(self):
        return [item for item, rating, _ in self.choices if rating >= 4]


def people(count, seed, length=12):
    """Those of different seeds have different names."""
    random, found = np.random.default_rng(seed), []
    fame = (1 / np.arange(3, SERIES + 3)).cumsum()
    for number in range(count):
        genre, ratings = GENRES[number % len(GENRES)], {}
        while len(ratings) < length:
            if (draw := random.random()) < 0.35:
                ratings.setdefault(BESTSELLERS[random.integers(len(BESTSELLERS))], random.integers(3, 6))
            elif draw < 0.5:
                stray = BOOKS[random.integers(len(BOOKS))]
                ratings.setdefault(stray, 4 if genre_of(stray) == genre else random.integers(1, 4))
            else:
                series = fame.searchsorted(random.random() * fame[-1])
                for volume in range(random.integers(1, VOLUMES + 1)):
                    ratings.setdefault(f"{genre}-{series:02}-{volume}", random.integers(4, 6))
        gaps = np.where(random.random(len(ratings)) < 0.2, DAY // 2, MINUTE)
        times = START + random.integers(90 * DAY) + gaps.cumsum()
        choices = list(zip(ratings, map(float, ratings.values()), times.tolist(), strict=True))
        found.append(Person(f"p{seed}-{number}", genre, choices))
    return found


@dataclass(frozen=True)
class Store:
    ratings: tuple = ()  # of (user, item, rating, time or None)
    events: tuple = ()  # of (user, item, time), all of them views
    onboarded: tuple = ()
    traits: tuple = ()  # of (user, traits)

    def __add__(self, other):
        return Store(
            *(own + more for own, more in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def dataset(self, *, described=True):
        """As the service's loader builds it. Unless it is `described`, it has no texts and no categories."""
        items = Vocabulary({row[1] for row in self.ratings + self.events})
        types, builder, raters = Vocabulary(["view"] if self.events else []), RatingsBuilder(), []
        for user, own in groupby(sorted(self.ratings), itemgetter(0)):
            builder.add_user(*list(zip(*own, strict=True))[1:3])
            raters.append(user)
        log = [(user, item, EVENT, 0, time, np.nan) for user, item, time in self.events]
        log += [
            (user, item, RATING, UNKNOWN, time, rating)
            for user, item, rating, time in self.ratings
            if time is not None and rating > SCALE.most_disliked
        ]
        users, rows = Vocabulary({row[0] for row in log}), Rows.none()
        if log:
            names, ids, *others = zip(*log, strict=True)
            rows = Rows(users.positions(names), items.positions(ids), *map(np.array, others))
        scale = SCALE if raters else None
        ratings = builder.build(SCALE, items) if raters else None
        everyone = People(ratings, person_keys(raters), Interactions.of(rows, person_keys(users.ids), NOW))
        texts = {item: text_of(item) for item in items.ids if described}
        titles, categories = ({item: text[n] for item, text in texts.items()} for n in (0, 2))
        descriptions = Descriptions(items, titles, categories, texts_from(texts))
        data = Dataset.of(LocalShards([everyone]), descriptions, types, scale)
        traits = {person_keys([user]).item(): own for user, own in self.traits}
        return replace(data, onboarded=self.onboarded, traits=traits)


def as_ratings(persons, *, timed=False):
    rows = ((each.name, *choice) for each in persons for choice in each.choices)
    return Store(ratings=tuple(row if timed else (*row[:3], None) for row in rows))


def as_events(persons):
    return Store(events=tuple((each.name, item, time) for each in persons for item, _, time in each.choices))


def with_shelves(persons):
    """The trait `shelf` names each one's genre, and `email` is their own."""
    return Store(
        traits=tuple((own.name, {"shelf": own.genre, "email": f"{own.name}@example.com"}) for own in persons)
    )


def crawl(items, count):
    """A crawler that keeps no cookie: each view has a new id."""
    return Store(
        events=tuple((f"crawler{n}", items[n % len(items)], LATELY + n * 1_000) for n in range(count))
    )


SITES = {
    "ratings": lambda: as_ratings(people(600, 1)),
    "events": lambda: as_events(people(600, 1)),
    "mostly ratings": lambda: as_ratings(people(600, 1)) + as_events(people(30, 2)),
    "mostly events": lambda: as_events(people(600, 1)) + as_ratings(people(10, 2)),
}


@cache
def site(name):
    """It is trained once for all tests. A server gives the scale of the day to a version that has none."""
    return train(SITES[name]().dataset(), OPTIONS).version.with_scale(SCALE)


def viewing(*items):
    return Profile(
        events=[Event(item, "view", NOW + n * MINUTE) for n, item in enumerate(items)], excluded=items
    )


def picking(*items):
    return Profile(picks=dict.fromkeys(items, True))


def rating(*items):
    return Profile(dict.fromkeys(items, 5.0))


WAYS = {"views": viewing, "picks": picking, "ratings": rating}
