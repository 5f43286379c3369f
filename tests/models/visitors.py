"""Invented visitors, who mostly walk along one of a few aisles."""

import numpy as np

from models.data.activity import Activity, Descriptions, Rows
from models.data.interactions import EventLog
from models.data.profile import DAY, Event
from models.data.profile import Profile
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
    users, item_ids, types, times, values = zip(*rows, strict=True)
    names = items or Vocabulary(set(item_ids)), Vocabulary(set(types))
    found = Rows(
        np.unique(users, return_inverse=True)[1],
        names[0].positions(item_ids),
        names[1].positions(types),
        np.array(times),
        np.array(values, np.float32),
    )
    return found, names


def log_of(rows):
    found, names = columns(rows)
    return EventLog.of(found.users, found[1:], names, NOW)


def activity_of(rows, titles=None):
    found, names = columns(rows)
    return Activity.of(found, Rows.none(), names, None, Descriptions(titles or {}, {}), NOW)


def random_rows(seed, users=12, items=15):
    random = np.random.default_rng(seed)
    return [
        (f"u{random.integers(users)}", f"i{random.integers(items):02}", "view", START + int(time), None)
        for time in random.integers(0, 5 * DAY, 200)
    ]


def visitor(*items, kind="view", repeats=False, **others):
    events = [Event(item, kind, NOW + n * MINUTE) for n, item in enumerate(items)]
    return Profile(events=events, excluded=() if repeats else items, **others)
