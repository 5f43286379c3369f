"""Invented visitors, who mostly walk along one of a few aisles."""

import numpy as np

from models.data.dataset import Dataset, Descriptions
from models.data.interactions import EVENT, Interactions, Rows, person_keys
from models.data.profile import DAY, Event, Profile
from models.data.vocabulary import Vocabulary

AISLES, LENGTH = "abcdefgh", 40
ITEMS = [f"{aisle}{n:02}" for aisle in AISLES for n in range(LENGTH)]
START, MINUTE = 1_700_000_000_000_000, 60_000_000
NOW = START + 1_000 * DAY


def walks(users=1_500, seed=0):
    """(user, item, type, time, value). A `view` leads to the next item of its aisle; a `glimpse` is noise."""
    random, rows = np.random.default_rng(seed), []
    for user in range(users):
        aisle, place, time = random.choice(list(AISLES)), random.integers(LENGTH), START + user * DAY // 20
        for _ in range(8):
            time += MINUTE
            if random.random() < 0.2:
                rows.append((f"u{user}", str(random.choice(ITEMS)), "glimpse", time, None))
            else:
                place = (place + random.choice([1, 2], p=[0.85, 0.15])) % LENGTH
                rows.append((f"u{user}", f"{aisle}{place:02}", "view", time, None))
    return rows


def columns(rows, items=None):
    """The rows as numbers, the users' keys, and the vocabularies of items and types."""
    users, item_ids, types, times, values = zip(*rows, strict=True)
    names, (ids, numbers) = (
        (items or Vocabulary(set(item_ids)), Vocabulary(set(types))),
        np.unique_inverse(users),
    )
    found = Rows(
        numbers,
        names[0].positions(item_ids),
        np.full(len(rows), EVENT),
        names[1].positions(types),
        np.array(times),
        np.array(values, np.float64),
    )
    return found, person_keys(ids.tolist()), names


def dataset_of(rows, titles=None, categories=None):
    found, keys, (items, types) = columns(rows)
    described = Descriptions(items, titles or {}, categories or {})
    return Dataset.of_log(Interactions.of(found, keys, NOW), described, types)


def random_rows(seed, users=12, items=15):
    random = np.random.default_rng(seed)
    return [
        (f"u{random.integers(users)}", f"i{random.integers(items):02}", "view", START + int(time), None)
        for time in random.integers(0, 5 * DAY, 200)
    ]


def visitor(*items, kind="view", repeats=False, **others):
    events = [Event(item, kind, NOW + n * MINUTE) for n, item in enumerate(items)]
    return Profile(events=events, excluded=() if repeats else items, **others)
