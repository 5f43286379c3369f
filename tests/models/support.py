"""Short ways to train a version and to ask it."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from models.data.dataset import Dataset
from models.data.options import TrainingOptions
from models.ranking import candidates, pipeline
from models.ranking.ranker import Ranker
from models.training.split import Split
from models.training.trainer import fit_scorers, train
from models.version.pages import Page


def trained(data, options=None, texts=None):
    """`data` is a `Dataset`, or `Ratings` with the items' `texts`."""
    data = data if isinstance(data, Dataset) else Dataset.of_ratings(data, texts)
    return train(data, options or TrainingOptions()).version


def page(model, n=10, **others):
    """Of all of the version's items."""
    return Page(np.ones(len(model.items), np.bool_), n, **others)


def fitted(data, options=None):
    """Quicker than `trained`: small ensembles, no trial, and the weights at their priors."""
    data = data if isinstance(data, Dataset) else Dataset.of_ratings(data)
    return fit_scorers(replace(data, recipe=[(options or TrainingOptions(), 1.0)], is_trial=True))


def shorten(monkeypatch, shortlist, tier):
    """So that a small catalogue has items below the shortlist, and beyond the tier that is scored."""
    monkeypatch.setattr(pipeline, "shortlist", lambda *given: candidates.shortlist(*given)[:, :shortlist])
    monkeypatch.setattr(candidates, "TIER_SIZE", tier)


def features_of(scorer, query, items):
    """[feature, history, place]"""
    alone = Ranker({scorer.name: scorer})
    return alone.describe([scorer], query, items.astype(np.int32))


def rating_version(data, options=None):
    """As `trained`, for tests of predicted ratings: no trial is fitted, so the weights keep their priors."""
    with patch.object(Split, "of", return_value=Split()):
        return trained(data, options)
