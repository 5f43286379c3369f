import numpy as np
import pytest

from models.compute.table import Table
from models.data.interactions import Interactions
from models.data.profile import Event, Profile
from tests.models.visitors import START, dataset_of


def test_the_worth_of_a_value_is_learned():
    """After a long read comes the item's neighbour, and after a short one anything."""
    random, rows = np.random.default_rng(0), []
    for user in range(1_500):
        item, seconds = random.integers(50), random.uniform(1, 90)
        following = (item + 1) % 50 if seconds > 60 or random.random() < 0.2 else random.integers(50)
        rows += [
            (f"u{user}", f"{item:02}", "read", START, seconds),
            (f"u{user}", f"{following:02}", "read", START + 1, seconds),
        ]
    data, neighbours = dataset_of(rows), Table.of(np.roll(np.eye(50), 1, axis=1))
    log, equal = data.log.sample, data.worths
    worths = equal.learned(log, equal.weigh(log, None).groups, log.starts[:-1] + 1, neighbours)
    events = [Event("00", kind, START, value) for kind, value in (("read", 10), ("read", 80), ("other", 80))]
    asked = Interactions.of_profile(Profile(events=events), (data.items, worths.type_names))
    assert worths.weigh(asked, None).worths == pytest.approx([0.22 / 0.48, 1 / 0.48, 1], rel=0.2)
