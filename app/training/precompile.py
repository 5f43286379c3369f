"""Fills Numba's cache by training and using small models. The image runs this while it is built."""

from typing import get_args

import numpy as np

from app.training.store import pack
from models.data.activity import Activity, Descriptions, Rows
from models.data.lookup import Lookup
from models.data.ratings import Ratings, RatingsBuilder
from models.data.scale import Scale
from models.data.texts import ItemText, texts_from
from models.data.vocabulary import Vocabulary
from models.ratings.options import ModelName, TrainingOptions
from models.training.trainer import train
from models.version.storage import from_bytes

_TEXTS = texts_from({str(number): ItemText(f"kind {number % 3}") for number in range(30)})


def precompile() -> None:
    for model in get_args(ModelName):
        trained = train(_invented_ratings(), TrainingOptions(model, restarts=2), texts=_TEXTS)
        # As a server gets it: a kernel is compiled anew for arrays of another type or layout.
        from_bytes(pack(trained).data).warm_up()
    Lookup(Vocabulary(["of a large catalogue"]))
    from_bytes(pack(train(None, TrainingOptions(), activity=_invented_events())).data).warm_up()


def _invented_events() -> Activity | None:
    random, count = np.random.default_rng(0), 4_000
    users, items, times = (random.integers(0, end, count) for end in (200, 30, 10**12))
    events = Rows(users, items, items % 2, times, np.ones(count, np.float32))
    names = Vocabulary(map(str, range(30))), Vocabulary(["purchase", "view"])
    return Activity.of(events, Rows.none(), names, None, Descriptions({}, {}), 10**12)


def _invented_ratings() -> Ratings:
    random, builder = np.random.default_rng(0), RatingsBuilder()
    items = [str(number) for number in range(30)]
    for _ in range(80):
        builder.add_user(random.permutation(items)[:12].tolist(), random.integers(1, 6, 12).tolist())
    categories = {item: [f"kind {int(item) % 3}"] for item in items}
    return builder.build(Scale(1, 5, 1)).with_categories(categories)


if __name__ == "__main__":
    precompile()
