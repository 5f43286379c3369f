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
from models.data.catalog import LiveData
from models.data.options import TrainingOptions
from models.data.profile import Profile
from models.data.texts import ItemText, texts_from
from models.ranking.onboarding import STRATEGIES
from models.ranking.rules import Rules
from models.version import storage
from models.version.pages import Page
from models.version.warm_up import warm_up
from tests.models.planted import genre_fans, ratings_from
from tests.models.support import fitted, trained
from tests.models.visitors import dataset_of, visitor, walks


def compiled():
    modules = [module for name, module in sys.modules.items() if name.startswith("models.")]
    kernels = [each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)]
    return {(kernel.__name__, str(signature)) for kernel in kernels for signature in kernel.signatures}


def with_new_item(model):
    row, ids, scorers = np.array([len(model.items)]), model.items.ids, model.ranker.scorers
    placed = scorers["content"].place(row, [ItemText(ids[0])])
    counts = scorers["live"].count(np.arange(3), np.array([0, 0, *row]), np.full(3, 2**60))
    records = [ItemRecord(item, None, None, None, None, (), True) for item in (*ids, "new")]
    catalog = replace(CatalogIndex.of(model.items, records), live=LiveData(placed, counts))
    everything = np.ones(len(records), bool)
    for rules in (Rules(), Rules([(everything, 2)], {1: 3}, None, 0.5)):
        wanted = Page(everything, 400, rules=rules, catalog=catalog)
        for profile in (Profile(), Profile({ids[0]: 5, "new": 5}), visitor("new", *ids[:3])):
            model.recommend(profile, wanted)
            for cart in (["new"], ids[:2]):
                model.similar(cart, wanted, profile)
            if model.predicts_ratings:
                model.predict(profile, ["new"], catalog=catalog)


def compiled_by_requests(stored):
    model = storage.from_bytes(stored)
    warm_up(model)
    ready, items = compiled(), np.arange(len(model.items))
    assert ready
    if "content" in model.ranker.scorers:
        with_new_item(model)
    fan = genre_fans(1)[0]
    answered = Profile({"new": 1}, {"crime00": None, "space00": 2})
    picked = Profile(picks={"crime02": True, "space02": False}, interests=["crime"])
    visited = visitor("new", *model.items.ids[:3], disliked=model.items.ids[3:5])
    for profile in (Profile(), Profile(fan), answered, picked, visited):
        for wanted in ([], ["crime00", "new"], ["new"]) if model.predicts_ratings else ():
            model.predict(profile, wanted, lambda _item: ["crime"])
        for eligible in (items >= 0, items < 3, items < 0):
            model.recommend(profile, Page(eligible, may_name="space00".__eq__))
            model.recommend(profile, Page(eligible, 100, 200))
            model.similar(["new"], Page(eligible))
            model.similar([model.items.ids[0]], Page(eligible))
            model.grid(profile, Page(eligible, 12))
            model.worth_asking(profile, Page(eligible))
            for strategy in STRATEGIES:
                model.questions(profile, Page(eligible, 5), strategy)
    return compiled() - ready


def titled(items):
    return {item: ItemText(item) for item in items.ids}


@pytest.mark.parametrize("name", ["dm", "dm-continuous", "events"])
@pytest.mark.processes
def test_no_request_waits_for_compilation(name):
    ratings = ratings_from(genre_fans()).with_categories({"crime00": ["crime"]})
    if name == "events":
        data = dataset_of(walks(100))
        model = trained(
            replace(data, described=replace(data.described, texts=texts_from(titled(data.items))))
        )
    elif name == "dm":
        model = trained(ratings, TrainingOptions(restarts=1), titled(ratings.vocabulary))
    else:
        model = fitted(ratings, TrainingOptions(name))
    assert ("content" in model.ranker.scorers) == (name != "dm-continuous")
    stored = storage.to_bytes(model)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(compiled_by_requests, stored).result() == set()
