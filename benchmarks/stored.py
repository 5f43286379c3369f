"""A database's ratings and events in this process."""

import numpy as np

from app.core.database import Database
from app.training.dataset import assemble, read_range
from app.training.interactions import ReadPlan
from app.training.loading import EVERYONE
from models.compute.shards import LocalShards
from models.data.dataset import Dataset
from models.data.ratings import Ratings


def load_dataset(database: Database) -> Dataset:
    wanted = ReadPlan.of(database)
    return assemble(database, LocalShards([read_range(database, 0, EVERYONE, wanted)]), wanted)


def load_ratings(database: Database) -> Ratings:
    """All of them, as training reads them. Without any, the events as likes."""
    data = load_dataset(database)
    ratings = data.ratings or data.feedback
    return ratings.collect(np.ones(ratings.user_count, np.bool_))
