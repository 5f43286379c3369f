"""A dataset's views of a random store, against the same worked out in plain Python."""

from collections import Counter

import numpy as np
import pytest

from models.data.interactions import EVENT, PASSERS_PER_PERSON, RATING, person_keys
from tests.models.shops import MINUTE, START, Store, as_events, crawl, people

each_store = pytest.mark.parametrize("seed", range(8))


def key_of(user):
    return float(person_keys([user])[0])


def any_store(seed):
    """Some only rate, some only view, and some do both, often with one item. No two times are equal."""
    random = np.random.default_rng(seed)
    times = iter((START + MINUTE * random.permutation(1_000)).tolist())
    pairs = sorted({(f"u{random.integers(25)}", f"i{random.integers(12):02}") for _ in range(120)})
    ratings = [
        (*pair, float(random.integers(1, 6)), next(times) if random.random() < 0.8 else None)
        for pair in pairs
    ]
    events = [(f"u{15 + n % 25}", f"i{random.integers(4, 16):02}", next(times)) for n in range(150)]
    return Store(tuple(ratings), (*events, ("passer", "i00", next(times))))


def by_person(keys, matrix):
    own = matrix.collect(np.ones(matrix.user_count, np.bool_))
    rows = zip(
        np.repeat(keys, own.per_user).tolist(), own.vocabulary.at(own.items), own.values.tolist(), strict=True
    )
    return sorted(rows)


def log_of(data):
    log = data.log.sample
    columns = log.keys[log.users].tolist(), log.times.tolist(), data.items.at(log.items), log.kinds.tolist()
    return sorted(zip(*columns, strict=True))


def timed(store):
    rows = [(key_of(user), time, item, EVENT) for user, item, time in store.events]
    return sorted(
        rows
        + [
            (key_of(user), time, item, RATING)
            for user, item, value, time in store.ratings
            if time and value > 2
        ]
    )


def assert_holds(data, store):
    """In the feedback an event is a like, unless the person also rated the item."""
    interest = {(key_of(user), item): 1.0 for user, item, _ in store.events}
    interest |= {
        (key_of(user), item): ((value > 2) + (value > 3)) / 2 for user, item, value, _ in store.ratings
    }
    keys = sorted({key for key, _ in interest})
    assert by_person(keys, data.feedback) == sorted((*pair, value) for pair, value in interest.items())
    assert by_person(data.rater_keys, data.ratings) == sorted(
        (key_of(row[0]), *row[1:3]) for row in store.ratings
    )
    assert log_of(data) == timed(store)
    assert (data.user_count, data.event_count) == (len(keys), len(store.events))

    chose = Counter(item for _, item in interest)
    logged = Counter(item for _, item in {(key, item) for key, _, item, _ in timed(store)})
    assert data.people.tolist() == [chose[item] for item in data.items.ids]
    assert data.in_log == pytest.approx([logged[item] / max(chose[item], 1) for item in data.items.ids])


@each_store
def test_the_views_hold_what_was_stored(seed):
    store = any_store(seed)
    assert_holds(store.dataset(described=False), store)


@each_store
@pytest.mark.parametrize(("low", "high", "age"), [(0, 0.3, 0), (0, 0, 0.2), (0.2, 0.5, 0.1)])
def test_a_trial_goes_without_some_people_and_the_newest_rows(seed, low, high, age):
    """A rating that is among the newest rows of the log leaves the ratings too."""
    store = any_store(seed)
    data, times = store.dataset(described=False), sorted(row[1] for row in timed(store))
    late = {time for later, time in enumerate(reversed(times)) if later / len(times) < age}
    kept = (
        tuple(row for row in rows if not low <= key_of(row[0]) < high and row[-1] not in late)
        for rows in (store.ratings, store.events)
    )
    assert_holds(data, store)  # so that a view which is cached would show through
    trial = data.without(low, high, age)
    assert_holds(trial, Store(*kept))
    assert trial.is_trial
    assert trial.items is data.items
    assert_holds(data, store)


def test_without_events_the_feedback_is_the_ratings():
    data = Store(any_store(0).ratings).dataset(described=False)
    assert by_person(data.rater_keys, data.feedback) == by_person(data.rater_keys, data.ratings)


def test_the_times_of_an_import_are_left_out_of_the_log():
    store = any_store(0)
    data = Store(tuple((*row[:3], START) for row in store.ratings), store.events).dataset(described=False)
    assert not data.worths.orders_ratings
    assert log_of(data) == timed(Store(events=store.events))


def test_ids_with_one_event_count_for_little_where_they_are_many():
    data = (
        as_events(people(20, 1))
        + crawl(["crawled"], 5_000)
        + Store(events=(("a", "found", START), ("b", "found", START)))
    ).dataset(described=False)
    crawled, found = data.without_passers().people[data.items.positions(["crawled", "found"])]
    assert crawled == pytest.approx(5_000 / PASSERS_PER_PERSON, rel=0.3)
    assert found == 2


def test_where_everyone_has_one_event_all_count():
    data = crawl(["first", "first", "second"], 300).dataset(described=False)
    assert data.without_passers().people.tolist() == [200, 100]
