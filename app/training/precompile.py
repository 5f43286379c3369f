"""Fills Numba's cache by training and using small models. The image runs this while it is built."""

from typing import get_args

import numpy as np

from app.training.store import pack
from models.data.ratings import Ratings, RatingsBuilder
from models.data.scale import Scale
from models.options import ModelName, TrainingOptions
from models.storage import from_bytes
from models.training import train


def precompile() -> None:
    for model in get_args(ModelName):
        trained = train(_invented_ratings(), TrainingOptions(model, restarts=2))
        # As a server gets it: a kernel is compiled anew for arrays that are read-only.
        from_bytes(pack(trained).data).warm_up()


def _invented_ratings() -> Ratings:
    random, builder = np.random.default_rng(0), RatingsBuilder()
    items = [str(number) for number in range(30)]
    for _ in range(80):
        builder.add_user(random.permutation(items)[:12].tolist(), random.integers(1, 6, 12).tolist())
    categories = {item: [f"kind {int(item) % 3}"] for item in items}
    return builder.build(Scale(1, 5, 1)).with_categories(categories)


if __name__ == "__main__":
    precompile()
