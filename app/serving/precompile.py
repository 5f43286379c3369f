"""Fills Numba's cache by training and using small models. The image runs this while it is built."""

from typing import get_args

import numpy as np

from app.serving.lookup import Lookup
from app.serving.searching import warm_up_search
from models.compute.arrays import no_progress
from models.data.dataset import Dataset, Descriptions
from models.data.interactions import EVENT, Interactions, Rows
from models.data.options import ModelName, TrainingOptions
from models.data.ratings import RatingsBuilder
from models.data.scale import Scale
from models.data.texts import ItemText
from models.data.vocabulary import Vocabulary
from models.training.examples import Examples
from models.training.network import fit_network
from models.training.trainer import train
from models.version.storage import from_bytes, to_bytes
from models.version.warm_up import warm_up

_TEXTS = {str(number): ItemText(f"kind {number % 3}") for number in range(30)}
_CATEGORIES = {item: [text.title] for item, text in _TEXTS.items()}


def precompile() -> None:
    runs = [(_invented_ratings(), TrainingOptions(model, restarts=2)) for model in get_args(ModelName)]
    for data, options in (*runs, (_invented_events(), TrainingOptions())):
        # As a server gets it: a kernel is compiled anew for arrays of another type or layout.
        warm_up(from_bytes(to_bytes(train(data, options).version)))
    _fit_a_network()
    warm_up_search()
    Lookup(Vocabulary(["of a large catalogue"]))


def _fit_a_network() -> None:
    """The small data above is too little for one."""
    parts = [np.ones(shape, np.float32) for shape in ((8, 2, 3), (8, 2), (8, 2), 8)]
    fit_network(Examples(*parts), Examples(*map(np.copy, parts)), 0, no_progress)


def _invented_events() -> Dataset:
    random, count = np.random.default_rng(0), 4_000
    users, items, times = (random.integers(0, end, count) for end in (200, 30, 10**12))
    rows = Rows(users, items, np.full(count, EVENT), items % 2, times // 10**11 * 10**11, np.ones(count))
    described = Descriptions(
        Vocabulary(_TEXTS), {item: text.title for item, text in _TEXTS.items()}, _CATEGORIES
    )
    return Dataset.of_log(
        Interactions.of(rows, random.random(200), 10**12), described, Vocabulary(["purchase", "view"])
    )


def _invented_ratings() -> Dataset:
    random, builder = np.random.default_rng(0), RatingsBuilder()
    for _ in range(80):
        builder.add_user(random.permutation(list(_TEXTS))[:12].tolist(), random.integers(1, 6, 12).tolist())
    return Dataset.of_ratings(builder.build(Scale(1, 5, 1)).with_categories(_CATEGORIES), _TEXTS)


if __name__ == "__main__":
    precompile()
