"""A profile's rows and their summary, against the same worked out item by item in plain Python."""

import math
from dataclasses import replace

import numpy as np
import pytest

from models.data.interactions import (
    ANSWER,
    DISLIKE,
    DONT_KNOW,
    EVENT,
    NEAR,
    NO_PICK,
    NO_TIME,
    PICK,
    RATING,
    Interactions,
)
from models.data.profile import DAY, HOUR, MOST_EVENTS, Event, Profile
from models.data.scale import Scale
from models.data.summary import CONTEXT, MOST_READ, OWN, Summary
from models.data.vocabulary import UNKNOWN, Vocabulary
from models.data.worths import Worths

SCALE, START = Scale(1, 5, 1), 1_700_000_000_000_000
ITEMS, TYPES = Vocabulary(f"i{n:03}" for n in range(150)), Vocabulary(["buy", "view"])
IDS = [*ITEMS.ids[:14], "new", "newer"]
WORTHS = Worths.equal(TYPES)
WORTHS.worths[:2] = [[2.0], [0.5]]
WORTHS.returns[:2] = [[-0.3], [0.2]]
SEEDS = range(150)


def any_profile(seed, ids=IDS, most_events=12):
    """Its parts often share items, and its times often tie."""
    random = np.random.default_rng(seed)

    def some(most=6):
        return random.choice(ids, random.integers(most) * (random.random() < 0.7)).tolist()

    def moment():
        return START + int(random.integers(8)) * 9 * HOUR

    ratings = {item: float(random.integers(1, 6)) for item in some()}
    events = [
        Event(item, str(random.choice(["buy", "view", "other"])), moment()) for item in some(most_events)
    ]
    return Profile(
        ratings,
        answers={item: random.choice([None, 1.0, 3.0, 5.0]) for item in some()},
        times={item: moment() for item in ratings if random.random() < 0.6},
        picks={item: bool(random.integers(2)) for item in some()},
        events=sorted(events, key=lambda each: each.time),
        disliked=list(dict.fromkeys(some(3))),
    )


def rows_of(profile, timed_above=SCALE.most_disliked, near=None):
    return Interactions.of_profile(profile, (ITEMS, TYPES), timed_above, near or {})


def summary_of(rows, worths=WORTHS):
    return Summary.of(rows, worths.weigh(rows, SCALE), rows.starts[:-1], rows.starts[1:], len(ITEMS))


def listed(rows):
    values = [None if math.isnan(each) else each for each in rows.values.tolist()]
    columns = (each.tolist() for each in (rows.items, rows.kinds, rows.types, rows.times))
    return list(zip(*columns, values, strict=True))


@pytest.mark.parametrize("timed_above", [SCALE.most_disliked, math.inf])
def test_a_profile_becomes_a_row_for_each_thing_that_it_says(timed_above):
    for seed in SEEDS:
        profile, untimed, timed = any_profile(seed), [("i020", NEAR, 0.4)], []
        for item in IDS:
            answer, rating = profile.answers.get(item), profile.ratings.get(item)
            if answer is not None:
                untimed.append((item, ANSWER, answer))
            elif rating is not None and not (item in profile.times and rating > timed_above):
                untimed.append((item, RATING, rating))
            elif rating is None and item in profile.answers:
                untimed.append((item, DONT_KNOW, None))
            if item in profile.picks and (profile.picks[item] or item not in profile.answers):
                untimed.append((item, PICK if profile.picks[item] else NO_PICK, None))
            if item in profile.disliked:
                untimed.append((item, DISLIKE, None))
        for item, time in sorted(profile.times.items()):
            if profile.answers.get(item) is None and profile.ratings[item] > timed_above:
                timed.append((ITEMS.find(item, UNKNOWN), RATING, UNKNOWN, time, profile.ratings[item]))
        for item, name, time, *_ in profile.events:
            timed.append((ITEMS.find(item, UNKNOWN), EVENT, TYPES.find(name, UNKNOWN), time, None))

        found = listed(rows_of(profile, timed_above, {"i020": 0.4}))
        expected = [
            (ITEMS.find(item, UNKNOWN), kind, UNKNOWN, NO_TIME, value) for item, kind, value in untimed
        ]
        assert sorted(found[: len(untimed)], key=str) == sorted(expected, key=str), seed
        assert found[len(untimed) :] == sorted(timed, key=lambda row: row[3]), seed


def test_the_order_in_which_ratings_answers_and_picks_were_given_changes_nothing():
    """Also where ratings share a time, as those of one request do."""
    for seed in SEEDS:
        profile = any_profile(seed)
        parts = {
            name: dict(reversed(getattr(profile, name).items()))
            for name in ("ratings", "answers", "picks", "times")
        }
        assert listed(rows_of(replace(profile, **parts))) == listed(rows_of(profile)), seed


def test_a_rating_that_is_older_than_the_newest_events_is_kept_without_its_time():
    events = [Event("i001", "view", START + n) for n in range(1, MOST_EVENTS + 1)]
    found = listed(rows_of(Profile({"i000": 5.0}, times={"i000": START}, events=events)))
    assert found[0] == (0, RATING, UNKNOWN, NO_TIME, 5.0)
    assert len(found) == MOST_EVENTS + 1


@pytest.mark.parametrize(
    ("profile", "kind", "weight"),
    [
        (Profile({"i000": 3.0}, events=[Event("i000", "buy", START)]), RATING, 0.5),
        (
            Profile({"i000": 3.0}, times={"i000": START}, events=[Event("i000", "buy", START + 1)]),
            RATING,
            0.5,
        ),
        (Profile({"i000": 5.0}, {"i000": 1.0}), ANSWER, -0.25),
        (Profile({"i000": 5.0}, {"i000": None}), RATING, 1),
        (Profile({"i000": 1.0}, picks={"i000": True}), RATING, -0.25),
        (Profile(answers={"i000": None}, picks={"i000": True}), PICK, 1),
        (Profile(picks={"i000": False}, events=[Event("i000", "buy", START)]), EVENT, 1),
        (Profile(events=[Event("i000", "buy", START)], disliked=["i000"]), DISLIKE, -0.25),
    ],
)
def test_which_of_two_things_said_of_one_item_holds(profile, kind, weight):
    found = summary_of(rows_of(profile))
    assert (found.items.tolist(), found.kinds.tolist(), found.weights.tolist()) == ([0], [kind], [weight])


def by_hand(events, has_baskets):
    """For events alone: each trained item's weight, spans and own features, and the context."""
    worth = {"buy": 2.0, "view": 0.5, "other": 1.0}
    newest, now = events[::-1], events[-1].time
    basket = [-each.time if has_baskets else steps for steps, each in enumerate(newest)]
    baskets, places = sorted(set(basket)), {}
    for steps, each in enumerate(newest):
        if each.item in ITEMS:
            places.setdefault(each.item, []).append(steps)
    last = min((basket[own[0]] for own in places.values()), default=None)
    last_size = sum(basket[steps] == last for own in places.values() for steps in own)

    def recent(steps):
        return math.exp(-steps / 3) * (0.4 + 0.6 * math.exp(-(now - newest[steps].time) / DAY))

    read = list(places)[:MOST_READ]
    fading = {item: 0.3 + 0.7 * math.exp(-places[item][0] / 10) for item in read}
    squares = {
        item: sum((worth[newest[n].type] * math.exp(-n / 100)) ** 2 for n in places[item]) for item in read
    }
    weights, spans, owns = [], [], []
    for item, own in places.items():
        first, in_last = newest[own[0]], [worth[newest[n].type] for n in own if basket[n] == last]
        days = {basket[n]: (now - newest[n].time) / DAY for n in own}
        features = {
            "seen": 1,
            "count": math.log1p(len(own)),
            "last": bool(in_last),
            "recent": sum(map(recent, own)),
            "steps_back": math.log1p(own[0]),
            "hours_back": math.log1p((now - first.time) / HOUR),
            "basket_share": len(days) / (len(baskets) + 1),
            "this_month": math.log1p(sum(math.exp(-each / 30) for each in days.values())),
            "returns": {"buy": -0.3, "view": 0.2, "other": 0}[first.type],
        }
        owns.append([features[name] for name in OWN])
        if item not in read:
            weights.append(0)
            spans.append([0, 0, 0])
            continue
        weights.append(min(worth[first.type], 1) * fading[item] * len(read) / sum(fading.values()))
        lately = sum(worth[newest[n].type] * recent(n) for n in own)
        ever = math.sqrt(squares[item] / max(sum(squares.values()), 1))
        spans.append([max(in_last, default=0) / math.sqrt(last_size), lately, ever])
    before = newest[basket.index(baskets[1])].time if len(baskets) > 1 else now
    context = {
        "events": math.log(len(events)),
        "baskets": math.log(len(baskets)),
        "repeat_share": 1 - len(places) / len(events),
        "last_gap": math.log1p((now - before) / HOUR),
        "last_worth": worth[newest[0].type] if places else 1,
        "last_basket": math.log(max(last_size, 1)),
    }
    return list(places), weights, spans, owns, [context[name] for name in CONTEXT]


@pytest.mark.parametrize("has_baskets", [False, True])
def test_a_summary_of_events_is_what_it_is_by_hand(has_baskets):
    short, long = (
        [any_profile(seed, *own).events for seed in SEEDS[:n]]
        for n, own in [(99, ()), (20, (ITEMS.ids, 400))]
    )
    assert max(len({each.item for each in events}) for events in long) > MOST_READ
    for events in filter(None, short + long):
        found = summary_of(rows_of(Profile(events=events)), replace(WORTHS, has_baskets=has_baskets))
        items, *expected = by_hand(events, has_baskets)
        assert ITEMS.at(found.items) == items
        assert (found.kinds == EVENT).all()
        assert (found.likes == 1).all()
        for own, other in zip(
            (found.weights, found.by_span, found.own, found.context), expected, strict=True
        ):
            np.testing.assert_allclose(own.ravel(), np.ravel(other), rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("has_view", [False, True])
def test_what_has_no_time_is_one_basket_before_all_that_has(has_view):
    ratings = {"i000": 5.0, "i001": 4.0, "i002": 3.0, "i003": 5.0, "i004": 1.0}
    found = summary_of(rows_of(Profile(ratings, events=[Event("i005", "other", START)] * has_view)))
    spans, weights = found.by_span[np.argsort(found.items)][:5], np.array([1, 1, 0.5, 1, 0])
    assert spans[:, 0] == pytest.approx(weights / 2 * (not has_view))
    assert spans[:, 1] == pytest.approx(weights * 3 / 4 * (0.4 if has_view else 1))
    assert spans[:, 2] == pytest.approx(weights / math.sqrt(3.25 + has_view))
    assert found.own[:, 0].sum() == has_view


def test_histories_in_a_batch_are_summed_up_as_each_is_alone():
    alone = [rows_of(any_profile(seed)) for seed in SEEDS]
    whole = summary_of(Interactions.joined(alone))
    for n, rows in enumerate(alone):
        own, places = summary_of(rows), slice(*whole.starts[n : n + 2])
        for name in ("items", "kinds", "weights", "likes", "by_span", "own"):
            np.testing.assert_array_equal(getattr(whole, name)[places], getattr(own, name))
        np.testing.assert_array_equal(whole.context[n], own.context[0])
        assert whole.sizes[n, 0] == own.sizes[0, 0] == np.count_nonzero(own.weights)


def test_a_last_span_never_outlasts_the_whole():
    """`Table.sums_at` skips an item whose last weight is 0."""
    found = summary_of(Interactions.joined([rows_of(any_profile(seed)) for seed in SEEDS]))
    assert np.isfinite(found.by_span).all()
    assert not found.by_span[found.by_span[:, -1] == 0].any()
