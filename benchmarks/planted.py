"""Invented ratings from a planted model, with the skew of real ones.

Activity is log-normal around 100 ratings a user, and popularity falls by a power law. Each user favours one
genre, and has a taste and a way of using the five stars. Everyone rates item 0, and user 0 rates 50,000.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing

import numpy as np

from app.catalog.tables import items as items_table
from app.core.database import Database
from app.core.state import update_state
from app.events.totals import note_added
from app.events.types import define_type
from app.ratings.rescaling import set_scale
from models.compute.arrays import Floats, Ints
from models.data.profile import HOUR
from models.data.scale import Scale

STARS, GENRES = Scale(1, 5, 1), 20
_FACTORS, _USERS_AT_ONCE, _OWN_GENRE, _HEAVIEST = 6, 5_000, 0.5, 50_000
_START = 10**15  # in the year 2001


class World:
    def __init__(self, item_count: int, seed: int = 0) -> None:
        self.item_count, self._random = item_count, np.random.default_rng(seed)
        self._fame = np.cumsum((np.arange(item_count // GENRES) + 3.0) ** -1.1)
        self._quality = self._random.normal(0, 0.5, item_count)
        self._factors = self._random.normal(0, 0.25, (item_count, _FACTORS))

    def users(self, count: int, extra_items: Sequence[Ints] = ()) -> tuple[Ints, Ints, Floats]:
        """Users, items and ratings, ordered by user and item. `extra_items` are rated by the first users."""
        random = self._random
        user = np.repeat(np.arange(count), np.ceil(random.lognormal(4.15, 1.1, count)).astype(int))
        favourite, other = random.integers(GENRES, size=count)[user], random.integers(GENRES, size=len(user))
        rank = self._fame.searchsorted(random.random(len(user)) * self._fame[-1])
        item = rank * GENRES + np.where(random.random(len(user)) < _OWN_GENRE, favourite, other)
        extras = [number * self.item_count + own for number, own in enumerate(extra_items)]
        pairs = np.concatenate([user * self.item_count + item, np.arange(count) * self.item_count, *extras])
        pairs.sort()
        user, item = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], self.item_count)
        taste = np.einsum("nf,nf->n", random.normal(size=(count, _FACTORS))[user], self._factors[item])
        liking = self._quality[item] + taste + random.normal(0, 0.6, len(user))
        centre, spread = random.normal(3.5, 0.4, count)[user], random.uniform(0.6, 1.4, count)[user]
        return user, item, np.clip(np.rint(centre + spread * liking), 1, 5)

    def batches(self, total: int) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Exactly `total` ratings. The first batch rates every item at least once."""
        everything = self._random.permutation(self.item_count)
        extras = [everything[:_HEAVIEST], *np.array_split(everything[_HEAVIEST:], _USERS_AT_ONCE - 1)]
        first_user = 0
        while total > 0:
            user, item, rating = self.users(_USERS_AT_ONCE, () if first_user else extras)
            yield user[:total] + first_user, item[:total], rating[:total]
            total, first_user = total - len(user), first_user + _USERS_AT_ONCE


def item_id(item: int) -> str:
    return f"{item:07}"


def fill(url: str, world: World, total: int) -> None:
    """Straight into an empty SQLite database, in a fraction of an import's time."""
    ids = np.array([item_id(item) for item in range(world.item_count)], dtype=object)
    with closing(Database(url)) as database:
        database.migrate()
        with database.write() as connection:
            update_state(connection, catalog_revision=1)
            set_scale(connection, STARS)
            cards = [
                {"id": name, "title": f"Item {name}", "categories": [f"genre{item % GENRES}"], "revision": 1}
                for item, name in enumerate(ids)
            ]
            connection.execute(items_table.insert(), cards)
        for user, item, rating in world.batches(total):
            names = np.array([f"{number:08}" for number in range(user[0], user[-1] + 1)], dtype=object)
            rows = list(zip(names[user - user[0]], ids[item], rating.tolist(), strict=True))
            with database.write() as connection:
                connection.exec_driver_sql(
                    "INSERT INTO ratings (user_id, item_id, rating) VALUES (?, ?, ?)", rows
                )


def fill_with_events(url: str, world: World, total: int) -> None:
    """The same users view their items, in any order and an hour apart."""
    fill(url, world, 0)
    random, columns = np.random.default_rng(0), "user_id, item_id, type, timestamp"
    with closing(Database(url)) as database:
        for user, item, _ in world.batches(total):
            item = item[np.lexsort((random.random(len(user)), user))]
            times = _START + (user + 10 * (np.arange(len(user)) - user.searchsorted(user))) * (HOUR // 10)
            rows = zip(
                map("{:08}".format, user.tolist()), map(item_id, item.tolist()), times.tolist(), strict=True
            )
            with database.write() as connection:
                define_type(connection, "view", "interest", public=False)
                connection.exec_driver_sql(
                    f"INSERT INTO events ({columns}) VALUES (?, ?, 'view', ?)", list(rows)
                )
                note_added(connection, {"view": len(user)})
