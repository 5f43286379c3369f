"""Fitting the network by softmax cross-entropy over each target's candidates, with Adam."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from models.compute.arrays import Floats, Ints, Progress, part_of
from models.compute.threads import together
from models.ranking.network import Network

_LEAST_EXAMPLES = 100
_UNITS, _MEMBERS = 32, 2
_BATCH, _CHECK_EVERY, _PATIENCE = 64, 100, 4
_LINEAR_STEPS, _MOST_STEPS, _MOST_PASSES = 300, 2_500, 30
_LINEAR_RATE, _RATE, _DECAY, _AVERAGING = 0.02, 0.006, 0.02, 0.02
_PULL_TO_FIXED = 3.0


class Examples(NamedTuple):
    """Each has some candidates, of which at least one came next."""

    inputs: Floats  # [example, candidate, feature]
    offsets: Floats  # [example, candidate]: the log of how many candidates it stands for
    wanted: Floats  # [example, candidate]: its share of what came next
    weights: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def part(self, rows: Ints | slice) -> Self:
        return type(self)(*(each[rows] for each in self))


def fit_network(
    fixed: Network, examples: Examples, held_out: Examples, seed: int, progress: Progress
) -> Network:
    """The held-out examples choose: the fixed weights, a linear model, or one with a hidden layer.

    The inputs are standardised in place.
    """
    if len(examples.weights) < _LEAST_EXAMPLES or not len(held_out.weights):
        return fixed
    sample = examples.inputs[:: len(examples.inputs) // 1_000 + 1].reshape(-1, len(fixed.names))
    limits = np.stack([examples.inputs.min(axis=0).min(axis=0), examples.inputs.max(axis=0).max(axis=0)])
    means, scales = sample.mean(axis=0, dtype=np.float64), sample.std(axis=0, dtype=np.float64) + 0.05
    for each in (examples.inputs, held_out.inputs):
        each -= means.astype(np.float32)
        each /= scales.astype(np.float32)
    start = replace(fixed, linear=(fixed.linear * scales).astype(np.float32))
    first, *others = np.random.default_rng(seed).spawn(1 + _MEMBERS)
    linear = _descend(
        start, examples, held_out, _LINEAR_STEPS, _LINEAR_RATE, first, part_of(progress, 0, 0.1)
    )
    steps = min(_MOST_STEPS, _MOST_PASSES * len(examples.weights) // _BATCH)
    runs = [
        partial(_descend, _with_units(linear, own), examples, held_out, steps, _RATE, own) for own in others
    ]
    found = min(start, linear, _mean(together(runs, part_of(progress, 0.1, 1))), key=partial(loss, held_out))
    if found is start:
        return fixed
    hidden = found.hidden / scales[:, None]
    tables = found.linear / scales, hidden, found.biases - means @ hidden, found.outputs
    return Network(found.names, *(each.astype(np.float32) for each in (*tables, limits)))


def loss(examples: Examples, network: Network) -> float:
    total = 0.0
    for first in range(0, len(examples.weights), 4 * _BATCH):
        some = examples.part(slice(first, first + 4 * _BATCH))
        logs = np.log(_softmax(network.logits(some.inputs) + some.offsets) + 1e-20)
        total -= float(some.weights @ (some.wanted * logs).sum(axis=1))
    return total / float(examples.weights.sum())


def gradients(network: Network, batch: Examples) -> list[Floats]:
    """Of the mean loss, where every example has the same weight."""
    rows = batch.inputs.reshape(-1, len(network.names))
    units = rows @ network.hidden
    units += network.biases
    np.maximum(units, 0, out=units)
    logits = (rows @ network.linear + units @ network.outputs).reshape(batch.wanted.shape)
    errors = (_softmax(logits + batch.offsets) - batch.wanted).ravel() / len(logits)
    of_outputs, active = errors @ units, np.multiply(units > 0, errors[:, None], out=units)
    of_biases = np.ones_like(errors) @ active
    return [errors @ rows, rows.T @ active * network.outputs, of_biases * network.outputs, of_outputs]


def _descend(
    start: Network,
    examples: Examples,
    held_out: Examples,
    steps: int,
    rate: float,
    random: np.random.Generator,
    progress: Progress,
) -> Network:
    """Returns the moving average of the weights, from the check at which it did best on `held_out`."""
    tables = [each.copy() for each in (start.linear, start.hidden, start.biases, start.outputs)]
    network, averages = Network(start.names, *tables), [each.copy() for each in tables]
    means, squares = ([np.zeros_like(each) for each in tables] for _ in range(2))
    chances = examples.weights / examples.weights.sum(dtype=np.float64)
    best, least, waited = start, loss(held_out, start), 0
    for step, rows in enumerate(random.choice(len(chances), (steps, _BATCH), p=chances / chances.sum()), 1):
        found = gradients(network, examples.part(rows))
        found[0] += _PULL_TO_FIXED / len(chances) * (network.linear - start.linear)
        for table, gradient, mean, square, average in zip(
            tables, found, means, squares, averages, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            table -= rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
            if table is not network.linear:
                table *= 1 - rate * _DECAY
            average += max(_AVERAGING, 1 / step) * (table - average)
        if step % _CHECK_EVERY == 0 or step == steps:
            averaged = Network(start.names, *(each.copy() for each in averages))
            if (now := loss(held_out, averaged)) < least:
                best, least, waited = averaged, now, 0
            elif (waited := waited + 1) == _PATIENCE:
                break
            progress(step / steps)
    return best


def _with_units(linear: Network, random: np.random.Generator) -> Network:
    """The same function, with hidden units whose outputs are still 0."""
    hidden = random.standard_normal((len(linear.names), _UNITS), np.float32) / len(linear.names) ** 0.5
    return Network(
        linear.names, linear.linear, hidden, np.zeros(_UNITS, np.float32), np.zeros(_UNITS, np.float32)
    )


def _mean(members: Sequence[Network]) -> Network:
    """One network whose logit is the mean of theirs."""
    return Network(
        members[0].names,
        np.mean([each.linear for each in members], axis=0),
        np.hstack([each.hidden for each in members]),
        np.concatenate([each.biases for each in members]),
        np.concatenate([each.outputs for each in members]) / len(members),
    )


def _softmax(logits: Floats) -> Floats:
    chances: Floats = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -40))
    chances /= chances.sum(axis=1, keepdims=True)
    return chances
