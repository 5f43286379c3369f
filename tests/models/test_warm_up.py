"""In a fresh process, because other tests compile kernels too."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from models import storage
from models.arrays import no_progress
from models.data.profile import Profile
from models.onboarding import STRATEGIES
from models.options import TrainingOptions
from models.training import fit_parts, train
from tests.models.planted import genre_fans, ratings_from
from tests.models.visitors import activity_of, visitor, walks


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("models.")]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}


def compiled_by_requests(stored):
    model = storage.from_bytes(stored)
    model.warm_up()
    ready, items = compiled(), np.arange(len(model.items))
    assert ready
    fan = genre_fans(1)[0]
    answered = Profile({"new": 1}, {"crime00": None, "space00": 2})
    picked = Profile(picks={"crime02": True, "space02": False}, interests=["crime"])
    visited = visitor("new", *model.items.ids[:3], disliked=model.items.ids[3:5])
    for profile in (Profile(), Profile(fan), answered, picked, visited):
        for wanted in ([], ["crime00", "new"], ["new"]) if model.predicts_ratings else ():
            model.predict(profile, wanted, lambda _item: ["crime"])
        for eligible in (items >= 0, items < 3, items < 0):
            model.recommend(profile, eligible, 10, reasons_from=["space00"])
            model.recommend(profile, eligible, 100, offset=200)
            model.similar(["new"], eligible, 10)
            model.similar([model.items.ids[0]], eligible, 10)
            model.grid(profile, eligible, 12)
            model.worth_asking(profile, eligible)
            for strategy in STRATEGIES:
                model.questions(profile, eligible, 5, strategy)
    return compiled() - ready


@pytest.mark.parametrize("name", ["dm", "dm-continuous", "events"])
def test_no_request_waits_for_compilation(name):
    ratings = ratings_from(genre_fans()).with_categories({"crime00": ["crime"]})
    if name == "events":
        stored = storage.to_bytes(train(None, TrainingOptions(), activity=activity_of(walks(100))))
    else:
        stored = storage.to_bytes(fit_parts(ratings, [(TrainingOptions(name), 1.0)], no_progress, 1))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(compiled_by_requests, stored).result() == set()
