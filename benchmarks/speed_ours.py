"""Foretaste's times in one process, as speed.py runs them: speed_ours.py JOB."""

import sys
from collections.abc import Callable
from contextlib import closing

import numpy as np
from numpy_sweep import NumpySweep
from stored import load_ratings
from timing import measure_on_demand, median_seconds, seconds

from app.core.database import Database
from app.core.settings import Settings
from app.training import store
from models.compute.arrays import no_progress
from models.compute.lanes import padded
from models.compute.threads import one_blas_thread
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.data.ratings import Ratings
from models.ratings.decoupled import parameters, training
from models.ratings.decoupled.settings import preset
from models.ratings.fitting import fit_recipe
from models.version.pages import Page
from models.version.warm_up import warm_up


def sweeps(ratings: Ratings) -> dict[str, Callable[[], float]]:
    """One restart's sweep on one thread, both ways from the same tables."""
    settings, by_numpy = preset(TrainingOptions(), ratings), NumpySweep(ratings)
    (first, *_), shards = parameters.start(ratings, settings, seed=0)
    users = parameters.Users(
        ratings, padded(np.concatenate(shards.total(lambda own: [own.mixes]), 2), settings.width)
    )
    shared = [table.astype(np.float32) for table in (first.classes, first.liking, first.emission)]
    layouts = training.kernel_layouts(first.liking, first.emission, settings, np.float32)
    tables = padded(first.classes, settings.width), *layouts, padded(np.full((2, 16), 0.04), settings.width)
    expected, found = by_numpy(*users.mixes[0], *shared), training.sweep(users, 0, settings, 1, *tables)
    np.testing.assert_allclose(found[1], expected[3], rtol=1e-3)
    return {
        "NumPy sweep": lambda: median_seconds(lambda _: by_numpy(*users.mixes[0], *shared), range(3)),
        "sweep": lambda: median_seconds(lambda _: training.sweep(users, 0, settings, 1, *tables), range(15)),
    }


def main() -> None:
    with closing(Database(Settings().database_url)) as database:
        ratings, model = load_ratings(database), store.load_version(database, 1)
    at = ratings.vocabulary.at
    warm_up(model)
    with np.load(sys.argv[1]) as job:
        given = zip(job["items"], job["ratings"].tolist(), job["wanted"], strict=True)
        trials = [
            (Profile(dict(zip(at(items), own, strict=True))), at(wanted)) for items, own, wanted in given
        ]
    everything = np.ones(ratings.item_count, dtype=np.bool_)
    works = {
        "fit": lambda: seconds(lambda: fit_recipe(ratings, [(TrainingOptions(), 1.0)], no_progress)),
        "predict": lambda: median_seconds(lambda trial: model.predict(*trial), trials),
        "top": lambda: median_seconds(lambda trial: model.recommend(trial[0], Page(everything)), trials),
        "ask": lambda: median_seconds(
            lambda trial: model.questions(trial[0], Page(everything, 1), "bayesian"), trials
        ),
    }
    with one_blas_thread():
        measure_on_demand(works | sweeps(ratings))


if __name__ == "__main__":
    main()
