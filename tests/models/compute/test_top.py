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


@pytest.mark.parametrize(("count", "n"), [(0, 3), (1, 1), (5, 9), (50, 7), (50, 0), (64, 64)])
def test_the_heap_sorts_the_best_with_ties_by_label(count, n):
    random = np.random.default_rng(count)
    values = random.integers(0, 9, count).astype(np.float32)
    labels = random.permutation(count).astype(np.int32)
    expected = labels[np.lexsort((labels, -values))][:n].tolist()
    assert labels[: move_best_first(values, labels, count, n)].tolist() == expected
