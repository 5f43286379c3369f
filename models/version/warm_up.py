"""Asking a version one of everything, so that no request waits for a kernel to be compiled or loaded."""

from dataclasses import replace
from typing import get_args

import numpy as np

from models.compute.arrays import Ints
from models.data.catalog import TrainedItems
from models.data.profile import Event, Profile
from models.data.query import Relation
from models.ranking.onboarding import STRATEGIES
from models.ranking.rules import Rules
from models.ratings.anchored import tilted
from models.ratings.decoupled.model import MOST_LEFT_OUT
from models.version.pages import Page
from models.version.recommender import Recommender


def warm_up(model: Recommender) -> None:
    count, first = len(model.items), model.items.at(np.argsort(-model.people)[:2])
    page = Page(np.ones(count + 1, np.bool_), 2, catalog=_WithNewItem(model.items, model.categories))
    rater = Profile(dict.fromkeys(first, model.scale.max if model.scale else 1.0))
    picker = Profile(picks=dict.fromkeys(first, True), interests=[""])
    if model.predicts_ratings:
        for ratings in (rater.ratings, dict.fromkeys(map(str, range(MOST_LEFT_OUT + 1)), 1.0)):
            model.predict(Profile(ratings), first)
        tilted(np.ones((1, 2)), np.arange(2.0), np.zeros(1))
    events = [Event(item, "view", 0) for item in first]
    for profile in (rater, picker, buyer := Profile(events=events, bought=events)):
        model.recommend(profile, replace(page, rules=Rules(variety=1)))
    model.recommend(rater, replace(page, offset=count - len(first)))
    for relation in get_args(Relation):
        model.similar([*first, ""], page, rater, relation)
    model.buy_again(buyer, page)
    model.grid(picker, page)
    model.worth_asking(rater, page)
    for strategy in STRATEGIES:
        model.questions(rater, page, strategy)


class _WithNewItem(TrainedItems):
    @property
    def new_rows(self) -> Ints:
        return np.array([len(self.items)])

    def ids_at(self, rows: Ints) -> list[str]:
        return [""] * len(rows)
