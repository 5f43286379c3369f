from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import softmax

from models.compute.arrays import no_progress
from models.ranking.ranker import EVENTS, SOURCES, Network, Ranker
from models.scorers.base import Feature
from models.training.examples import Examples
from models.training.learning import ExampleSets, learn
from models.training.network import Tables, gradients

FIXED = Ranker({"planted": SimpleNamespace(provides=[Feature(name, 0.1) for name in "xyz"])})
MIX = tuple(float(each == EVENTS) for each in SOURCES)


def drawn(count, logit, seed):
    """The wanted one of 12 candidates is drawn from the softmax of a planted function."""
    random = np.random.default_rng(seed)
    inputs = random.normal(1, 2, (count, 12, 3)).astype(np.float32)
    wanted = random.multinomial(1, softmax(logit(inputs.astype(np.float64)), axis=1)).astype(np.float32)
    return Examples(inputs, np.zeros_like(wanted), wanted, np.ones(count))


def fitted(count, logit):
    example_sets = ExampleSets([drawn(count, logit, 0)], [drawn(count // 4, logit, 1)])
    return learn(FIXED, FIXED.features, {EVENTS: example_sets}, 0, no_progress)


def served(ranker, inputs):
    """The scores that a list would go by."""
    features = inputs.reshape(-1, 3).T
    return ranker.score(MIX, np.ascontiguousarray(features))[0].reshape(inputs.shape[:-1])


def test_gradients_agree_with_finite_differences():
    random, batch = np.random.default_rng(0), drawn(5, lambda x: x[..., 0], 0)
    batch = batch._replace(offsets=random.random(batch.offsets.shape, np.float32))
    tables = Tables(*(random.normal(0, 0.3, shape).astype(np.float32) for shape in [(3,), (3, 32), 32, 32]))

    def logits(flat, inputs):
        linear, hidden, biases, outputs = np.split(flat, [3, -64, -32])
        return inputs @ linear + np.maximum(inputs @ hidden.reshape(3, -1) + biases, 0) @ outputs

    flat = np.concatenate([each.ravel() for each in tables], dtype=np.float64)
    np.testing.assert_allclose(tables.logits(batch.inputs), logits(flat, batch.inputs), atol=1e-5)
    before = batch.losses(partial(logits, flat))
    changes = [
        np.mean(batch.losses(partial(logits, flat + step)) - before) for step in 1e-7 * np.eye(len(flat))
    ]
    np.testing.assert_allclose(gradients(tables, batch, np.arange(5)), np.array(changes) / 1e-7, atol=1e-4)


@pytest.mark.parametrize("units", [5, 64])
def test_scores_and_what_each_feature_adds_equal_their_definition(units):
    random = np.random.default_rng(units)
    hidden, biases, outputs = (
        random.normal(size=each).astype(np.float32) for each in [(2, units), units, units]
    )
    network = Network(hidden, biases, outputs, np.array([[-1, -1], [2, 2]], np.float32))
    ranker = replace(FIXED, network=network, inputs=["z", "x"], trust=[0, 0.5, 0, 0, 0, 0, 0])
    features = random.normal(size=(3, 7)).astype(np.float32)
    sums = features[[2, 0]].T.clip(-1, 2) @ hidden + biases
    residuals = 0.5 * np.maximum(sums, 0) @ outputs
    scores, mean = ranker.score(MIX, features)
    np.testing.assert_allclose(scores, 0.1 * features.sum(axis=0) + residuals, atol=1e-4)
    assert mean == pytest.approx(residuals.mean(), abs=1e-4)
    slopes = np.full((3, 7), 0.1)
    slopes[[2, 0]] += 0.5 * hidden @ ((sums > 0) * outputs).T
    np.testing.assert_allclose(
        ranker.added(MIX, features, np.arange(7)), slopes * features.clip(0), atol=1e-4
    )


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
