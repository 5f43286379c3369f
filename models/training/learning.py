"""Learning the ranker, so that more data can add to what it knows and never takes its place.

The source with the most examples moves the weights from their priors, and the other starts from there. Each
move is kept only if held-out examples clearly gain by it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from models.compute.arrays import Floats, Progress
from models.compute.shards import added_up
from models.ranking.ranker import EVENTS, RATINGS, RESPONSES, SOURCES, Ranker, prior
from models.scorers.base import Feature
from models.training.examples import Examples, softmax
from models.training.network import Tables, fit_network

_FEWEST, _FEWEST_HELD_OUT, _FEWEST_FOR_NETWORK, _MOST_FOR_WEIGHTS = 100, 20, 1_500, 6_000
_RIDGE = 5.0  # on the change of a weight, in units of its feature's spread
_STANDARD_ERRORS = 2.0
_AT_ONCE = 100
_PICKS_AS_EVENTS = 0.8


class ExampleSets(NamedTuple):
    """The examples of one source, in batches: those to learn from, and those that check what was learned."""

    learning: list[Examples]
    held_out: list[Examples]
    repeats: float = 1.0  # a network gains nothing by further draws from the same people


def learn(
    ranker: Ranker,
    features: Sequence[Feature],
    sets: Mapping[int, ExampleSets],
    seed: int,
    progress: Progress,
) -> Ranker:
    """The ranker with weights, and perhaps a network, fitted to the examples, whose inputs are `features`."""
    found = {
        source: (Examples.taken(own.learning), Examples.taken(own.held_out))
        for source, own in sets.items()
        if _count(own.learning) >= _FEWEST and _count(own.held_out) >= _FEWEST_HELD_OUT
    }
    sizes = {source: len(found[source][0].weights) if source in found else 0 for source in (RATINGS, EVENTS)}
    order = sorted(sizes, key=lambda source: -sizes[source])
    table = np.array([prior(each) for each in features], np.float32).T
    bounds = np.array([each.bounds for each in features]).T
    start = priors = table[RATINGS].copy()
    for source in order:
        # Ratings must keep their say, even where they were few.
        limits = bounds if source == RATINGS else np.full_like(bounds, np.inf) * [[-1], [1]]
        start = start.clip(*limits)
        table[source] = start = _fit_if_better(start, limits, *found[source]) if source in found else start
    trust = np.zeros(len(SOURCES))
    if rich := [
        source
        for source in order
        if source in found and sizes[source] >= _FEWEST_FOR_NETWORK * sets[source].repeats
    ]:
        held_out = {source: _shifted(found[source][1], table[source]) for source in rich}
        parts = [_shifted(found.pop(source)[0], table[source]) for source in rich]
        learning = parts[0] if len(parts) == 1 else Examples.taken(parts)
        linear, network = fit_network(learning, Examples.taken([*held_out.values()]), seed, progress)
        for source in order:  # a thin source does as the richest does
            own = held_out.get(source, held_out[rich[0]])
            trust[source] = _is_better(own, Tables(linear, *network[:3]).logits, np.zeros_like(linear), 0)
            table[source] += trust[source] * linear
        if trust.any():
            ranker = replace(ranker, network=network, inputs=[each.name for each in features])
    if not sizes[RATINGS]:  # they have no order, so what visits taught holds for them only in part
        table[RATINGS], trust[RATINGS] = (table[RATINGS] + priors) / 2, trust[RATINGS] / 2
    weights = {each.name: own for each, own in zip(features, table.T.tolist(), strict=True)}
    return replace(ranker, weights=weights, trust=trust.tolist())


def for_picks(ranker: Ranker, event_share: float) -> Ranker:
    """A tapped cover is much like a click. So as far as the data is events, they rank for picks too."""
    share, table, trust = _PICKS_AS_EVENTS * event_share, ranker.table.copy(), list(ranker.trust)
    is_scaled = np.array([not each.is_fixed or each.name == "groups" for each in ranker.features])
    table[RESPONSES] += share * is_scaled * (table[EVENTS] - table[RESPONSES])
    trust[RESPONSES] = share * trust[EVENTS]
    names = (each.name for each in ranker.features)
    return replace(ranker, weights=dict(zip(names, table.T.tolist(), strict=True)), trust=trust)


def fit_weights(start: Floats, bounds: Floats, examples: Examples) -> Floats:
    """The weights under which what was wanted is likeliest, by a softmax of the scores (ListNet's loss)."""
    step = len(examples.weights) // _MOST_FOR_WEIGHTS + 1
    some = examples.part(slice(None, None, step))
    some = some._replace(weights=(some.weights / some.weights.mean()).astype(np.float32))
    spreads = np.sqrt(some.inputs[:500].var(axis=1).mean(axis=0), dtype=np.float64) + 0.02
    count = len(some.weights)
    # A batch stays in the processor's cache from its logits to its gradient.
    batches = [
        Examples._make(map(np.ascontiguousarray, some.part(slice(n, n + _AT_ONCE))))
        for n in range(0, count, _AT_ONCE)
    ]

    def of_batch(weights: Floats, batch: Examples) -> tuple[float, Floats]:
        rows = batch.inputs.reshape(-1, len(start))
        chances = softmax(rows.dot(weights).reshape(batch.wanted.shape) + batch.offsets)
        errors = (batch.weights[:, None] * (chances - batch.wanted)).astype(np.float32)
        return -float(batch.weights @ (batch.wanted * np.log(chances)).sum(axis=1)), errors.ravel().dot(rows)

    def loss(moves: Floats) -> tuple[float, Floats]:
        total, gradient = added_up(
            map(partial(of_batch, (start + moves / spreads).astype(np.float32)), batches)
        )
        penalised = float(total + _RIDGE / 2 * moves @ moves)
        return penalised / count, (gradient / spreads + _RIDGE * moves) / count

    limits = ((bounds - start) * spreads).T
    found = minimize(loss, 0 * spreads, jac=True, bounds=limits, tol=1e-6, options={"maxiter": 60})
    fitted: Floats = (start + found.x / spreads).clip(*bounds).astype(np.float32)
    return fitted


def _fit_if_better(start: Floats, bounds: Floats, examples: Examples, held_out: Examples) -> Floats:
    fitted = fit_weights(start, bounds, examples)
    return fitted if _is_better(held_out, lambda inputs: inputs @ fitted, start, _STANDARD_ERRORS) else start


def _is_better(
    examples: Examples, logits: Callable[[Floats], Floats], before: Floats, standard_errors: float
) -> bool:
    """Whether `logits` beat the weights `before` by so many standard errors."""
    gains = examples.losses(lambda inputs: inputs @ before) - examples.losses(logits)
    error = np.linalg.norm(examples.weights * (gains - np.average(gains, weights=examples.weights)))
    return bool(examples.weights @ gains > standard_errors * error)


def _shifted(examples: Examples, weights: Floats) -> Examples:
    return examples._replace(offsets=examples.offsets + examples.inputs @ weights)


def _count(batches: Sequence[Examples]) -> int:
    return sum(len(each.weights) for each in batches)
