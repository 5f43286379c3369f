"""The traits that training learns from: those of a bounded sample of the people who have a history."""

from collections.abc import Callable
from sys import intern

import numpy as np

from app.core.database import Database
from app.core.values import batches
from app.training.loading import pages_of_ids
from app.traits.service import read_traits
from app.traits.tables import user_traits
from models.compute.arrays import Floats, find_sorted
from models.data.dataset import Dataset
from models.data.interactions import person_keys
from models.data.profile import Traits
from models.scorers.traits.terms import LONGEST_VALUE

MOST_PEOPLE = 50_000
_IDS_PER_READ, _TRAITS_PER_READ = 20_000, 1_000


def load_traits(database: Database, data: Dataset, after_page: Callable[[], None]) -> dict[float, Traits]:
    """The traits of the users with the lowest keys, who are also those whom the ranker learns from."""
    known: Floats | None = None
    chosen: list[tuple[float, str]] = []
    for ids in pages_of_ids(database, user_traits.c.user_id, _IDS_PER_READ):
        known, keys = np.sort(data.keys) if known is None else known, person_keys(ids)
        chosen += [(keys[place].item(), ids[place]) for place in find_sorted(keys, known)[0].tolist()]
        chosen = sorted(chosen)[:MOST_PEOPLE]
        after_page()
    found: dict[float, Traits] = {}
    for some in batches(chosen, _TRAITS_PER_READ):
        keys_of = {user: key for key, user in some}
        with database.read() as connection:
            found |= {
                keys_of[user]: _shortened(own) for user, own in read_traits(connection, keys_of).items()
            }
        after_page()
    return found


def _shortened(traits: Traits) -> Traits:
    """Without the text that is too long to be learned."""
    return {
        intern(name): intern(value) if isinstance(value, str) else value
        for name, value in traits.items()
        if not isinstance(value, str) or len(value) <= LONGEST_VALUE
    }
