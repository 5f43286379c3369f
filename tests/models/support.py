"""Short ways to train a version and to ask it."""

import numpy as np

from models.data.dataset import Dataset
from models.data.options import TrainingOptions
from models.training.trainer import train
from models.version.recommender import Page


def trained(data, options=None, texts=None):
    """`data` is a `Dataset`, or `Ratings` with the items' `texts`."""
    data = data if isinstance(data, Dataset) else Dataset.of_ratings(data, texts)
    return train(data, options or TrainingOptions()).version


def page(model, n=10, **others):
    """Of all of the version's items."""
    return Page(np.ones(len(model.items), np.bool_), n, **others)
