"""Fitting the network by softmax cross-entropy over each target's candidates, with Adam."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Progress
from models.compute.threads import together
from models.ranking.ranker import Network
from models.training.examples import Examples, softmax

_UNITS, _MEMBERS = 32, 2
_BATCH, _CHECK_EVERY, _PATIENCE = 64, 100, 4
_MOST_STEPS, _MOST_PASSES = 2_500, 30
_RATE, _DECAY, _AVERAGING = 0.006, 0.02, 0.02


class Tables(NamedTuple):
    """logit = x · linear + max(x · hidden + biases, 0) · outputs"""

    linear: Floats
    hidden: Floats
    biases: Floats
    outputs: Floats

    def logits(self, inputs: Floats) -> Floats:
        """The last axis of `inputs` has the features."""
        rows = inputs.reshape(-1, len(self.linear))
        logits: Floats = rows @ self.linear + np.maximum(rows @ self.hidden + self.biases, 0) @ self.outputs
        return logits.reshape(inputs.shape[:-1])


def fit_network(
    examples: Examples, held_out: Examples, seed: int, progress: Progress
) -> tuple[Floats, Network]:
    """What is left to learn beyond the examples' offsets, as a change of the weights and a network.

    The inputs are standardised in place.
    """
    sample = examples.inputs[:: len(examples.inputs) // 1_000 + 1].reshape(-1, examples.inputs.shape[2])
    limits = np.stack([examples.inputs.min(axis=0).min(axis=0), examples.inputs.max(axis=0).max(axis=0)])
    means, scales = sample.mean(axis=0, dtype=np.float64), sample.std(axis=0, dtype=np.float64) + 0.05
    for each in (examples.inputs, held_out.inputs):
        each -= means.astype(np.float32)
        each /= scales.astype(np.float32)
    runs = [partial(_descend, examples, held_out, own) for own in np.random.default_rng(seed).spawn(_MEMBERS)]
    found = _mean(together(runs, progress))
    hidden = found.hidden / scales[:, None]
    tables = hidden, found.biases - means @ hidden, found.outputs, limits
    return found.linear / scales, Network._make(np.ascontiguousarray(each, np.float32) for each in tables)


def gradients(tables: Tables, batch: Examples) -> Tables:
    """Of the mean loss, where every example has the same weight."""
    rows = batch.inputs.reshape(-1, len(tables.linear))
    units = rows @ tables.hidden
    units += tables.biases
    np.maximum(units, 0, out=units)
    logits = (rows @ tables.linear + units @ tables.outputs).reshape(batch.wanted.shape)
    errors = (softmax(logits + batch.offsets) - batch.wanted).ravel() / len(logits)
    of_outputs, active = errors @ units, np.multiply(units > 0, errors[:, None], out=units)
    of_biases = np.ones_like(errors) @ active
    return Tables(errors @ rows, rows.T @ active * tables.outputs, of_biases * tables.outputs, of_outputs)


def _descend(
    examples: Examples, held_out: Examples, random: np.random.Generator, progress: Progress
) -> Tables:
    """Returns the moving average of the weights, from the check at which it did best on `held_out`."""
    size, steps = examples.inputs.shape[2], min(_MOST_STEPS, _MOST_PASSES * len(examples.weights) // _BATCH)
    hidden = random.standard_normal((size, _UNITS), np.float32) / size**0.5
    tables = Tables(np.zeros(size, np.float32), hidden, *np.zeros((2, _UNITS), np.float32))
    best, averages = (Tables._make(each.copy() for each in tables) for _ in range(2))
    means, squares = ([np.zeros_like(each) for each in tables] for _ in range(2))
    chances = examples.weights / examples.weights.sum(dtype=np.float64)
    least, waited = held_out.weights @ held_out.losses(best.logits), 0
    for step, rows in enumerate(random.choice(len(chances), (steps, _BATCH), p=chances / chances.sum()), 1):
        found = gradients(tables, examples.part(rows))
        for table, gradient, mean, square, average in zip(
            tables, found, means, squares, averages, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            table -= _RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
            table *= 1 - _RATE * _DECAY
            average += max(_AVERAGING, 1 / step) * (table - average)
        if step % _CHECK_EVERY == 0 or step == steps:
            if (now := held_out.weights @ held_out.losses(averages.logits)) < least:
                best, least, waited = Tables._make(each.copy() for each in averages), now, 0
            elif (waited := waited + 1) == _PATIENCE:
                break
            progress(step / steps)
    return best


def _mean(members: Sequence[Tables]) -> Tables:
    """One network whose logit is the mean of theirs."""
    linear, hidden, biases, outputs = zip(*members, strict=True)
    return Tables(
        np.mean(linear, axis=0), np.hstack(hidden), np.hstack(biases), np.hstack(outputs) / _MEMBERS
    )
