from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from models.compute.arrays import no_progress
from models.ranking.network import Network
from models.ranking.network_learning import Examples, fit_network, gradients, loss
from models.scorers.events.base import network_input

FIXED = Network.fixed([network_input(name, 0.1) for name in "xyz"])


def drawn(count, logit, seed):
    """The wanted one of 12 candidates is drawn from the softmax of a planted function."""
    random = np.random.default_rng(seed)
    inputs = random.normal(1, 2, (count, 12, 3)).astype(np.float32)
    wanted = random.multinomial(1, softmax(logit(inputs.astype(np.float64)), axis=1)).astype(np.float32)
    return Examples(inputs, np.zeros_like(wanted), wanted, np.ones(count))


def fitted(count, logit):
    return fit_network(FIXED, drawn(count, logit, 0), drawn(count // 4, logit, 1), 0, no_progress)


def test_gradients_agree_with_finite_differences():
    random, batch = np.random.default_rng(0), drawn(5, lambda x: x[..., 0], 0)
    batch = batch._replace(offsets=random.random(batch.offsets.shape))
    tables = {"linear": (3,), "hidden": (3, 4), "biases": (4,), "outputs": (4,)}
    network = Network(FIXED.names, *(random.normal(0, 0.3, shape) for shape in tables.values()))
    for (name, shape), found in zip(tables.items(), gradients(network, batch), strict=True):
        step = random.normal(0, 1e-7, shape)
        moved = replace(network, **{name: getattr(network, name) + step})
        assert loss(batch, moved) - loss(batch, network) == pytest.approx((found * step).sum(), rel=1e-3)


def test_planted_weights_are_found_on_the_inputs_own_scale():
    planted = np.array([1.0, -0.5, 0.0])
    points = np.random.default_rng(2).normal(1, 2, (500, 3)).astype(np.float32)
    errors = fitted(2_000, lambda x: x @ planted).logits(points) - points @ planted
    assert errors.std() < 0.15


def test_a_hidden_layer_is_chosen_where_no_line_fits():
    def logit(x):
        return 1.5 * np.abs(x[..., 0] - x[..., 1])

    network, unseen = fitted(2_000, logit), drawn(500, logit, 3)
    assert len(network.outputs)
    assert loss(unseen, network) < 0.6 * loss(unseen, FIXED)


def test_little_data_keeps_the_fixed_weights():
    assert fitted(80, lambda x: x[..., 0]) is FIXED
