"""A database's ratings in this process."""

import numpy as np

from app.core.database import Database
from app.training.loading import EVERYONE
from app.training.ranges import assemble, read_range
from models.compute.shards import LocalShards
from models.data.ratings import Ratings


def load_ratings(database: Database) -> Ratings:
    """All of them, as training reads them."""
    ratings, _ = assemble(database, LocalShards([read_range(database, 0, EVERYONE, None)]))
    return ratings.collect(np.ones(ratings.user_count, np.bool_))
