import random
from unittest.mock import patch

import numpy as np
import pytest

from app.serving import lookup
from app.serving.index import CatalogIndex, Filters
from app.serving.records import ItemRecord
from models.data.vocabulary import Vocabulary


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr("app.serving.index._MANY_ITEMS", 1)


def eligible(catalog, filters):
    return set(catalog.ids_at(np.flatnonzero(catalog.eligible(filters))))


def test_the_indexes_agree_with_a_scan_after_any_changes():
    rng = random.Random(0)
    ids = [f"i{number:02}" for number in range(30)]
    known = ids[::2]
    catalog, truth = CatalogIndex.of(Vocabulary(tuple(known)), []), {}

    def some(values, most):
        return rng.sample(values, rng.randint(0, most))

    for _ in range(300):
        changed = [
            ItemRecord(i, None, None, None, None, tuple(some("abc", 2)), rng.random() < 0.7)
            for i in some(ids, 4)
        ]
        catalog = catalog.updated(changed)
        truth |= {record.item: record for record in changed}
        candidates = rng.choice([None, frozenset(some(ids, 20))])
        categories = rng.choice([None, frozenset(some("abcd", 3))])
        exclude = frozenset(some(ids, 5))

        expected = {item for item, record in truth.items() if record.listed} - exclude
        if candidates is not None:
            expected &= candidates
        if categories is not None:
            expected = {item for item in expected if categories & set(truth[item].categories)}
        filters = Filters(candidates, categories, exclude)
        assert eligible(catalog, filters) == expected
        unknown = {f"x{number}" for number in range(200)}  # so many ids are looked up in another way
        padded = Filters(candidates and candidates | unknown, categories, exclude | unknown)
        assert eligible(catalog, padded) == expected == catalog.eligible_among(ids, filters)
        assert catalog.ids_at(catalog.new_rows) == sorted(truth.keys() - set(known))
        assert catalog.ids_at(np.arange(len(known))) == known

        if rng.random() < 0.1:  # a new model
            known = sorted(some(ids, 30))
            catalog = catalog.indexed_for(Vocabulary(known))


def test_filters_are_exact_when_ids_share_a_hash(monkeypatch):
    hashed = lookup._hashed

    def in_the_last_places(text, count, seed, bits):
        starts, homes = hashed(text, count, seed, bits)
        return starts, 2**bits - 1 - homes % 3

    monkeypatch.setattr(lookup, "_hashed", in_the_last_places)
    known = [f"i{number:02}" for number in range(30)]
    catalog = CatalogIndex.of(
        Vocabulary(known), [ItemRecord(item, None, None, None, None, (), True) for item in known]
    )
    ids = frozenset(known[10:20]) | {f"x{number}" for number in range(200)}
    assert catalog.eligible(Filters(candidates=ids)).tolist() == [item in ids for item in known]
    assert catalog.eligible(Filters(exclude=ids)).tolist() == [item not in ids for item in known]


def test_a_batch_of_ids_is_found_where_the_vocabulary_has_them():
    rng = random.Random(0)
    ids = ["".join(rng.choices("aé書😀 ", k=rng.randint(1, 5))) for _ in range(2_000)]
    vocabulary = Vocabulary(set(ids[:700]))
    for wanted in (ids, []):
        assert lookup.Lookup(vocabulary).positions(wanted).tolist() == vocabulary.positions(wanted).tolist()


def test_many_categories_are_indexed_in_one_pass():
    known, names = [f"i{number}" for number in range(5)], tuple(map(str, range(10_000)))
    catalog = CatalogIndex.of(
        Vocabulary(known), [ItemRecord(item, None, None, None, None, (), True) for item in known]
    )
    with patch.object(np, "isin", wraps=np.isin) as scan:
        catalog = catalog.updated([ItemRecord(item, None, None, None, None, names, True) for item in known])
    assert scan.call_count <= 1
    assert catalog.eligible(Filters(categories=frozenset({"9999"}))).all()
