import numpy as np
import pytest
from scipy import sparse

from models.compute.table import Table, product


def test_a_product_keeps_the_strongest_of_each_row_but_the_diagonal():
    left, right = (sparse.random_array((30, 30), density=0.2, rng=seed) for seed in (0, 1))
    expected = (left @ right).toarray()
    np.fill_diagonal(expected, 0)
    expected[expected < np.sort(expected, axis=1)[:, [-5]]] = 0
    found = product(Table.of(left), Table.of(right), 5)
    assert found.as_matrix().toarray() == pytest.approx(expected, abs=1e-5)
    assert found.cut(1).values == pytest.approx(expected.max(axis=1), abs=1e-5)
