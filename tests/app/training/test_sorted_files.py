import numpy as np
import pytest

from app.events.service import EventRow, write_events
from app.training.interactions import InteractionReader, ReadPlan


def visits(database, orders, timed=False):
    rows = [
        EventRow(f"u{user}", str(item), "view", 10**15 + (place if timed else 0))
        for user, items in enumerate(orders)
        for place, item in enumerate(items)
    ]
    with database.write() as connection:
        write_events(connection, rows)
    reader = InteractionReader(database)
    found, names = reader.read(ReadPlan.of(database)), np.array(list(map(int, reader.items)))
    return [
        names[found.items[found.users == reader.users[f"u{user}"]]].tolist() for user in range(len(orders))
    ]


def chosen():
    random = np.random.default_rng(0)
    return [random.choice(300, 20, replace=False).tolist() for _ in range(30)]


@pytest.mark.parametrize("key", [int, str, lambda item: -item])
def test_the_order_of_a_file_that_was_sorted_by_item_is_not_learned(database, key):
    orders = [sorted(each, key=key) for each in chosen()]
    found = visits(database, orders)
    assert list(map(set, found)) == list(map(set, orders))
    assert 0.4 < np.mean(np.diff(found) > 0) < 0.6


def test_any_other_order_is_kept(database):
    assert visits(database, chosen()) == chosen()


def test_real_times_are_believed(database):
    orders = list(map(sorted, chosen()))
    assert visits(database, orders, timed=True) == orders
