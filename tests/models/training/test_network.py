from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax

from models.compute.arrays import no_progress
from models.ranking.ranker import EVENTS, SOURCES, Ranker
from models.scorers.base import Feature
from models.training.examples import Examples
from models.training.learning import Lessons, learn
from models.training.network import Tables, gradients

FIXED = Ranker({"planted": SimpleNamespace(provides=[Feature(name, 0.1) for name in "xyz"])})
MIX = np.eye(len(SOURCES), dtype=np.float32)[EVENTS]


def drawn(count, logit, seed):
    """The wanted one of 12 candidates is drawn from the softmax of a planted function."""
    random = np.random.default_rng(seed)
    inputs = random.normal(1, 2, (count, 12, 3)).astype(np.float32)
    wanted = random.multinomial(1, softmax(logit(inputs.astype(np.float64)), axis=1)).astype(np.float32)
    return Examples(inputs, np.zeros_like(wanted), wanted, np.ones(count))


def fitted(count, logit):
    lessons = Lessons([drawn(count, logit, 0)], [drawn(count // 4, logit, 1)])
    return learn(FIXED, FIXED.features, {EVENTS: lessons}, 0, no_progress)


def served(ranker, inputs):
    """The scores that a list would go by."""
    features = inputs.reshape(-1, 3).T
    return sum(ranker.score(MIX, np.ascontiguousarray(features))[:2]).reshape(inputs.shape[:-1])


def test_gradients_agree_with_finite_differences():
    random, batch = np.random.default_rng(0), drawn(5, lambda x: x[..., 0], 0)
    batch = batch._replace(offsets=random.random(batch.offsets.shape))
    tables = Tables(*(random.normal(0, 0.3, shape) for shape in [(3,), (3, 4), (4,), (4,)]))
    for name, found in gradients(tables, batch)._asdict().items():
        step = random.normal(0, 1e-7, found.shape)
        moved = tables._replace(**{name: getattr(tables, name) + step})
        change = np.mean(batch.losses(moved.logits) - batch.losses(tables.logits))
        assert change == pytest.approx((found * step).sum(), rel=1e-3)


def test_planted_weights_are_found_on_the_inputs_own_scale():
    planted = np.array([1.0, -0.5, 0.0])
    points = np.random.default_rng(2).normal(1, 2, (500, 3)).astype(np.float32)
    errors = served(fitted(2_000, lambda x: x @ planted), points) - points @ planted
    assert errors.std() < 0.15


def test_a_hidden_layer_is_chosen_where_no_line_fits():
    def logit(x):
        return 1.5 * np.abs(x[..., 0] - x[..., 1])

    ranker, unseen = fitted(2_000, logit), drawn(500, logit, 3)
    assert ranker.network is not None
    learned, fixed = (unseen.losses(partial(served, each)).mean() for each in (ranker, FIXED))
    assert learned < 0.6 * fixed


def test_little_data_keeps_the_fixed_weights():
    ranker = fitted(80, lambda x: x[..., 0])
    assert ranker.network is None
    np.testing.assert_array_equal(ranker.table, FIXED.table)
