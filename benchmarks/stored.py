"""A database's ratings in this process."""

import numpy as np

from app.core.database import Database
from app.training.activity import has_interest
from app.training.loading import EVERYONE
from app.training.ranges import assemble, read_range
from models.compute.shards import LocalShards
from models.data.ratings import Ratings


def load_ratings(database: Database) -> Ratings:
    """All of them, as training reads them. Without any, the events as likes."""
    read = read_range(database, 0, EVERYONE, [] if has_interest(database) else None)
    ratings, activity = assemble(database, LocalShards([read]))
    ratings = ratings or activity.implicit
    return ratings.collect(np.ones(ratings.user_count, np.bool_))
