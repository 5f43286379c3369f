import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.compute.top import best, move_best_first


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 5)), st.integers(1, 12))
def test_best_equals_a_stable_sort(scores, n):
    expected = sorted(range(len(scores)), key=lambda position: -scores[position])[:n]
    assert best(np.array(scores, dtype=float), n).tolist() == expected


SHAPES = {
    "few values": lambda random, count: random.integers(0, 9, count),
    "one value": lambda _random, count: np.ones(count),
    "both signs": lambda random, count: random.normal(size=count),
    "a long tail": lambda random, count: random.random(count) ** 40,
    "infinities": lambda random, count: random.choice([-np.inf, 0, 1, 2, np.inf], count),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_best_are_moved_first_with_ties_by_label(shape):
    for count, n in [(0, 3), (1, 1), (5, 9), (50, 7), (50, 0), (64, 64), (3_001, 240)]:
        random = np.random.default_rng(count)
        values, labels = (
            SHAPES[shape](random, count).astype(np.float32),
            random.permutation(count).astype(np.int32),
        )
        order = np.lexsort((labels, -values))[:n]
        expected, kept = (
            (values[order].tolist(), labels[order].tolist()),
            move_best_first(values, labels, count, n),
        )
        assert (values[:kept].tolist(), labels[:kept].tolist()) == expected
