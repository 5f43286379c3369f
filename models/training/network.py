"""Fitting the network by softmax cross-entropy over each target's candidates, with Adam."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats, Ints, Progress
from models.compute.jit import kernel
from models.compute.lanes import add_to, dot, load, scratch, store, total, where_below
from models.compute.threads import together
from models.ranking.ranker import UNITS, UNITS_WIDTH, Network
from models.training.examples import Examples

_MEMBERS = 2
_BATCH, _CHECK_EVERY, _PATIENCE = 64, 100, 4
_MOST_STEPS, _MOST_PASSES = 2_500, 30
_RATE, _DECAY, _AVERAGING = 0.006, 0.02, 0.02


class Tables(NamedTuple):
    """logit = x · linear + max(x · hidden + biases, 0) · outputs, for a multiple of UNITS units."""

    linear: Floats
    hidden: Floats
    biases: Floats
    outputs: Floats

    def logits(self, inputs: Floats) -> Floats:
        """The last axis of `inputs` has the features."""
        rows = inputs.reshape(-1, len(self.linear))
        found = np.zeros(len(rows), np.float32)
        own = Tables._make(np.asarray(each, np.float32) for each in self)
        _add_logits(own, rows, found, np.empty((0, UNITS), np.float32))
        return found.reshape(inputs.shape[:-1])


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


def gradients(tables: Tables, examples: Examples, chosen: Ints) -> Floats:
    """Of the mean loss of the chosen examples, for one member. The four tables' follow each other."""
    return _gradients(tables, examples.inputs, examples.offsets, examples.wanted, chosen)


@kernel
def _add_logits(tables: Tables, rows: Floats, logits: Floats, units: Floats) -> None:
    """Four rows at a time. If `units` has rows, it takes one member's sums, before the maximum."""
    (linear, hidden, biases, outputs), last = tables, len(rows) - 1
    for first in range(0, len(rows), 4):
        w = rows[first]
        x = rows[min(first + 1, last)]
        y = rows[min(first + 2, last)]
        z = rows[min(first + 3, last)]
        for block in range(len(biases) // UNITS):
            a = b = c = d = load(biases, block, UNITS_WIDTH)
            for n in range(len(linear)):
                own = load(hidden, n * (len(biases) // UNITS) + block, UNITS_WIDTH)
                a, b, c, d = a + own * w[n], b + own * x[n], c + own * y[n], d + own * z[n]
            for place, sums in enumerate((a, b, c, d)):
                if first + place <= last:
                    logits[first + place] += total(
                        where_below(sums, 0.0, 0.0, sums) * load(outputs, block, UNITS_WIDTH)
                    )
                    if len(units):
                        store(units, first + place, sums)
    for row in range(len(rows)):
        logits[row] += dot(rows[row], linear)


@kernel
def _gradients(tables: Tables, inputs: Floats, offsets: Floats, wanted: Floats, chosen: Ints) -> Floats:
    count, size = inputs.shape[1:]
    found = np.zeros(size + (size + 2) * UNITS, np.float32)
    of_linear, of_units = found[:size], found[size:].reshape(size + 2, UNITS)
    units, outputs = scratch((count, UNITS), np.float32), load(tables.outputs, 0, UNITS_WIDTH)
    for example in chosen:
        rows, errors, mass = inputs[example], offsets[example].copy(), 0.0
        _add_logits(tables, rows, errors, units)
        highest = errors.max()
        for row in range(count):
            errors[row] = np.exp(max(errors[row] - highest, np.float32(-30)))
            mass += errors[row]
        for row in range(count):
            error = np.float32((errors[row] / mass - wanted[example, row]) / len(chosen))
            sums = load(units, row, UNITS_WIDTH)
            active = where_below(0.0, sums, outputs * error, 0.0)
            store(units, row, active)
            add_to(of_units, size, active)
            add_to(of_units, size + 1, where_below(sums, 0.0, 0.0, sums) * error)
            for n in range(size):
                of_linear[n] += error * rows[row, n]
        for n in range(0, size, 4):  # four inputs at a time; beyond the last, that one is repeated
            w, x, y, z = n, min(n + 1, size - 1), min(n + 2, size - 1), min(n + 3, size - 1)
            a = b = c = d = outputs * 0.0
            for row in range(count):
                own = load(units, row, UNITS_WIDTH)
                a, b = a + own * rows[row, np.uint32(w)], b + own * rows[row, np.uint32(x)]
                c, d = c + own * rows[row, np.uint32(y)], d + own * rows[row, np.uint32(z)]
            for place, sums in enumerate((a, b, c, d)):
                if n + place < size:
                    add_to(of_units, n + place, sums)
    return found


def _descend(
    examples: Examples, held_out: Examples, random: np.random.Generator, progress: Progress
) -> Tables:
    """Returns the moving average of the weights, from the check at which it did best on `held_out`."""
    size, steps = examples.inputs.shape[2], min(_MOST_STEPS, _MOST_PASSES * len(examples.weights) // _BATCH)
    hidden = random.standard_normal((size, UNITS), np.float32) / size**0.5
    weights = np.concatenate([np.zeros(size), hidden.ravel(), np.zeros(2 * UNITS)], dtype=np.float32)
    best, average, mean, square = weights.copy(), weights.copy(), 0 * weights, 0 * weights

    def as_tables(flat: Floats) -> Tables:
        linear, hidden, biases, outputs = np.split(flat, [size, -2 * UNITS, -UNITS])
        return Tables(linear, hidden.reshape(size, -1), biases, outputs)

    tables, averages = as_tables(weights), as_tables(average)
    chances = examples.weights / examples.weights.sum(dtype=np.float64)
    least, waited = held_out.weights @ held_out.losses(tables.logits), 0
    for step, rows in enumerate(random.choice(len(chances), (steps, _BATCH), p=chances / chances.sum()), 1):
        gradient = gradients(tables, examples, rows)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        weights -= _RATE * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
        weights *= 1 - _RATE * _DECAY
        average += max(_AVERAGING, 1 / step) * (weights - average)
        if step % _CHECK_EVERY == 0 or step == steps:
            if (now := held_out.weights @ held_out.losses(averages.logits)) < least:
                best, least, waited = average.copy(), now, 0
            elif (waited := waited + 1) == _PATIENCE:
                break
            progress(step / steps)
    return as_tables(best)


def _mean(members: Sequence[Tables]) -> Tables:
    """One network whose logit is the mean of theirs."""
    linear, hidden, biases, outputs = zip(*members, strict=True)
    return Tables(
        np.mean(linear, axis=0), np.hstack(hidden), np.hstack(biases), np.hstack(outputs) / _MEMBERS
    )
