import numpy as np
import pytest
from scipy import sparse

from models.compute.table import Table, added, product


def test_a_product_keeps_the_strongest_of_each_row_but_the_diagonal():
    left, right = (sparse.random_array((30, 30), density=0.2, rng=seed) for seed in (0, 1))
    expected = (left @ right).toarray()
    np.fill_diagonal(expected, 0)
    expected[expected < np.sort(expected, axis=1)[:, [-5]]] = 0
    found = product(Table.of(left), Table.of(right), 5)
    assert found.as_matrix().toarray() == pytest.approx(expected, abs=1e-5)
    assert found.cut(1).values == pytest.approx(expected.max(axis=1), abs=1e-5)


def test_a_sum_keeps_the_strongest_of_each_row_but_the_diagonal():
    parts = [sparse.random_array((1_100, 1_100), density=0.01, rng=seed) for seed in range(3)]
    expected = sum(parts).toarray()
    np.fill_diagonal(expected, 0)
    expected[expected < np.sort(expected, axis=1)[:, [-5]]] = 0
    np.testing.assert_allclose(added([*map(Table.of, parts)], 5).as_matrix().toarray(), expected, atol=1e-5)


def test_a_sum_of_many_rows_reads_all_of_each():
    """Those of texts are in no order of strength."""
    matrix, weights = np.random.default_rng(0).random((300, 100)), np.linspace(1, 2, 300)
    np.testing.assert_allclose(
        Table.of(matrix).sum_of_rows(np.arange(300), weights, 100), weights @ matrix, rtol=1e-5
    )
