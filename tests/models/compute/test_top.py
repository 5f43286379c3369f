import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from models.compute.top import best


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 5)), st.integers(1, 12))
def test_best_equals_a_stable_sort(scores, n):
    expected = sorted(range(len(scores)), key=lambda position: -scores[position])[:n]
    assert best(np.array(scores, dtype=float), n).tolist() == expected
