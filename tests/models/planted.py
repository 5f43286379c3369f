"""Invented users whose true rating distributions are known."""

import numpy as np

from models.data.ratings import RatingsBuilder
from models.data.scale import Scale

STARS = Scale(1, 5, 1)


def item_id(position):
    return f"item{position:04}"


def ratings_from(users, scale=STARS):
    """`users` is a list of {item id: rating}."""
    builder = RatingsBuilder()
    for rated in users:
        builder.add_user(list(rated), list(rated.values()))
    return builder.build(scale)


def random_ratings(seed, users=30, items=20, scale=STARS):
    random = np.random.default_rng(seed)
    rated = [random.choice(items, random.integers(1, items), replace=False) for _ in range(users)]
    return ratings_from([{item_id(x): random.choice(scale.values) for x in own} for own in rated], scale)


class World:
    """Two opposed tastes, three kinds of item, and a harsh and a generous way to use five stars."""

    HARSH, GENEROUS = 0, 1
    level_of = np.array([[0, 1, 2], [2, 1, 0]])  # [taste, kind of item]
    emission = np.array(
        [
            [[0.8, 0.17, 0.01, 0.01, 0.01], [0.1, 0.8, 0.08, 0.01, 0.01], [0.01, 0.09, 0.8, 0.09, 0.01]],
            [[0.01, 0.09, 0.8, 0.09, 0.01], [0.01, 0.01, 0.08, 0.8, 0.1], [0.01, 0.01, 0.01, 0.17, 0.8]],
        ]
    )

    def __init__(self, seed=0, items=60):
        self.random = np.random.default_rng(seed)
        self.ids = [item_id(x) for x in range(items)]
        self.kinds = np.arange(items) % 3

    def truth(self, taste, style):
        """P(rating | item) for every item."""
        return self.emission[style, self.level_of[taste, self.kinds]]

    def user(self, taste, style, count):
        truth = self.truth(taste, style)
        chosen = self.random.choice(len(self.ids), count, replace=False)
        return {self.ids[x]: float(self.random.choice(STARS.values, p=truth[x])) for x in chosen}

    def ratings(self, users=400, count=30):
        # Tastes are split 3:1. An even split is an exact saddle point, which annealing never leaves.
        return ratings_from([self.user(y % 4 // 3, y // 4 % 2, count) for y in range(users)])


GENRES = ("crime", "romance", "space")


def genre_fans(users=300, seed=0):
    """Each user rates classics and one genre, where even titles are good and the first four a series."""
    random = np.random.default_rng(seed)
    fans = []
    for user in range(users):
        own = GENRES[user % len(GENRES)]
        titles = [n for n in range(4, 30) if random.random() < 0.6 - n / 70]
        titles += range(4) if random.random() < 0.7 else []
        rated = {f"{own}{n:02}": random.choice([4, 5] if n % 2 == 0 else [2, 3, 4]) for n in titles}
        classics = {f"classic{n}": random.choice([4, 5]) for n in range(10) if random.random() < 0.45}
        fans.append(rated | classics | {f"flop{user % 2}": 1, f"gem{user // 2}": 5})
    return fans
