"""In a fresh process, because other tests compile kernels too."""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from app.serving.index import CatalogIndex
from app.serving.records import ItemRecord
from models.compute.arrays import no_progress
from models.data.catalog import Live
from models.data.profile import Profile
from models.data.texts import ItemText, Texts
from models.ranking.onboarding import STRATEGIES
from models.ranking.rules import Rules
from models.data.options import TrainingOptions
from models.training.trainer import fit_parts, train
from models.version import storage
from tests.models.planted import genre_fans, ratings_from
from tests.models.visitors import activity_of, visitor, walks


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("models.")]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}


def with_news(model):
    row, ids = np.array([len(model.items)]), model.items.ids
    placed = model.scorers["content"].place(model.scorers, row, [ItemText(ids[0])])
    pulse = model.scorers["live"].pulse(np.arange(3), np.array([0, 0, *row]), np.full(3, 2**60))
    records = [ItemRecord(item, None, None, None, None, (), True) for item in (*ids, "new")]
    catalog = replace(CatalogIndex.of(model.items, records), live=Live(placed, pulse))
    everything = np.ones(len(records), bool)
    for rules in (Rules(), Rules([(everything, 2)], {1: 3}, None, 0.5)):
        for profile in (Profile(), Profile({ids[0]: 5, "new": 5}), visitor("new", *ids[:3])):
            model.recommend(profile, everything, 200, catalog=catalog, rules=rules)
            for cart in (["new"], ids[:2]):
                model.similar(cart, everything, 200, catalog, 0, profile, rules)
            if model.predicts_ratings:
                model.predict(profile, ["new"], catalog=catalog)


def compiled_by_requests(stored):
    model = storage.from_bytes(stored)
    model.warm_up()
    ready, items = compiled(), np.arange(len(model.items))
    assert ready
    if "content" in model.scorers:
        with_news(model)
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


def titled(ids, most):
    return Texts({item: ItemText(item) for item in ids})


@pytest.mark.parametrize("name", ["dm", "dm-continuous", "events"])
def test_no_request_waits_for_compilation(name):
    ratings = ratings_from(genre_fans()).with_categories({"crime00": ["crime"]})
    if name == "events":
        stored = storage.to_bytes(
            train(None, TrainingOptions(), activity=activity_of(walks(100)), texts=titled)
        )
    elif name == "dm":
        stored = storage.to_bytes(train(ratings, TrainingOptions(restarts=1), texts=titled))
    else:
        stored = storage.to_bytes(fit_parts(ratings, [(TrainingOptions(name), 1.0)], no_progress, 1))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(compiled_by_requests, stored).result() == set()
