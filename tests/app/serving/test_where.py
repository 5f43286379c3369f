"""`where` against a plain reading of its rules."""

import json
import operator
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.serving.index import CatalogIndex, Filters
from app.serving.records import ItemRecord
from app.serving.where import MAX_CONDITIONS, MAX_DEPTH, MAX_VALUES, parse
from models.data.vocabulary import Vocabulary

NOW = datetime.now(UTC)
TIMES = [(NOW - timedelta(days)).isoformat() for days in (-2, 1, 30)]
TIMES += ["2020-01-01T01:00:00+01:00", "2020-01-01T00:00:00Z", "1960-05-05"]
NUMBERS = [-1e300, -2.5, -0.0, 0, 1, 1.0, 0.1 + 0.2, 0.3, 7, 2**53]
TEXTS = ["", "a", "A", "1", "007", "true", "é", "書", "'; DROP TABLE items; --"]
SCALARS = [*TIMES, *NUMBERS, *TEXTS, True, False]
NAMES = ["x", "y", "z", "categories"]


def typed(value):
    if value in TIMES:
        time = datetime.fromisoformat(value)
        return "time", time if time.tzinfo else time.replace(tzinfo=UTC)
    return {bool: "boolean", str: "text"}.get(type(value), "number"), value


def holds(where, values):
    def entry(name, given):
        if name == "$any":
            return any(holds(each, values) for each in given)
        if name == "$not":
            return not holds(given, values)
        return all(
            test(name, *each) for each in (given if isinstance(given, dict) else {"eq": given}).items()
        )

    def test(name, operation, given):
        stored = values.get(name, [])
        own = [typed(each) for each in (stored if isinstance(stored, list) else [stored])]
        if operation in ("ne", "not_in"):
            return not test(name, {"ne": "eq", "not_in": "in"}[operation], given)
        if operation in ("eq", "in"):
            return any(typed(each) in own for each in (given if operation == "in" else [given]))
        if operation == "all":
            return name in values and all(typed(each) in own for each in given)
        if operation == "exists":
            return (name in values) == given
        if operation == "within_days":
            return any(kind == "time" and NOW - timedelta(given) <= time <= NOW for kind, time in own)
        compare = getattr(operator, operation.replace("te", "e"))
        return any(kind == typed(given)[0] and compare(value, typed(given)[1]) for kind, value in own)

    return all(entry(*each) for each in where.items())


def some_where(rng, depth=0):
    operands = {
        **dict.fromkeys(["eq", "ne"], lambda: rng.choice(SCALARS)),
        **dict.fromkeys(["lt", "lte", "gt", "gte"], lambda: rng.choice(NUMBERS + TIMES)),
        **dict.fromkeys(["in", "not_in"], lambda: rng.sample(SCALARS, rng.randint(0, 9))),
        "all": lambda: rng.sample(TEXTS, rng.randint(0, 2)),
        "exists": lambda: rng.random() < 0.5,
        "within_days": lambda: rng.choice([0.5, 7, 365]),
    }
    where = {}
    for name in rng.sample(NAMES + ["$any", "$not"] * (depth < 2), rng.choice([1, 1, 1, 2])):
        if name == "$any":
            where[name] = [some_where(rng, depth + 1) for _ in range(rng.randint(0, 3))]
        elif name == "$not":
            where[name] = some_where(rng, depth + 1)
        else:
            operations = {
                each: operands[each]() for each in rng.sample(sorted(operands), rng.choice([1, 1, 2]))
            }
            where[name] = operations if rng.random() < 0.8 else rng.choice(SCALARS)
    return where


@pytest.mark.parametrize("most_changes", [3, 20_000])
def test_filters_agree_with_a_scan_after_any_changes(monkeypatch, most_changes):
    monkeypatch.setattr("app.serving.column._MOST_CHANGES", most_changes)
    rng, ids = random.Random(0), [f"i{number:02}" for number in range(40)]
    catalog, truth, partial = CatalogIndex.of(Vocabulary(ids[::2]), []), {}, 0
    for _ in range(1_500):
        changed = []
        for item in rng.sample(ids, rng.randint(0, 3)):
            own = {
                name: rng.choice(SCALARS) if rng.random() < 0.7 else rng.sample(TEXTS, rng.randint(0, 4))
                for name in rng.sample("xyz", rng.randint(0, 3))
            }
            categories = rng.sample(TEXTS[1:], rng.randint(0, 2))
            changed.append(ItemRecord(item, None, None, None, None, tuple(categories), True, json.dumps(own)))
            truth[item] = own | ({"categories": categories} if categories else {})
        catalog, where = catalog.updated(changed), some_where(rng)
        found = set(catalog.ids_at(np.flatnonzero(catalog.eligible(Filters(where=parse(where))))))
        assert found == {item for item, values in truth.items() if holds(where, values)}, where
        partial += 0 < len(found) < len(truth)
        if rng.random() < 0.02:  # a new model
            catalog = catalog.indexed_for(Vocabulary(rng.sample(ids, rng.randint(0, 40))))
    assert partial > 500


def nested(depth):
    return {"$not": nested(depth - 1)} if depth else {"x": 1}


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"price": {"under": 3}}, "at price, 'under' is no operator"),
        ({"$any": [{"price": {"lt": "cheap"}}]}, r"at \$any\[0\].price, lt takes a number"),
        ({"$or": []}, r"only \$any and \$not"),
        ({"tags": ["a"]}, '"in"'),
        ({"x": {"exists": 1}}, "true or false"),
        ({"x": {"in": [0] * (MAX_VALUES + 1)}}, "up to 1,000"),
        ({"$any": [{}] * (MAX_CONDITIONS + 1)}, "at most 50 conditions"),
        (nested(MAX_DEPTH), "at most 8 deep"),
    ],
)
def test_a_fault_is_named(where, cause):
    with pytest.raises(ValueError, match=cause):
        parse(where)
