import numba
import numpy as np
import pytest

from models.compute.arrays import round_to_bfloat16
from models.compute.lanes import bfloat16_rows, load, log, padded, store, total, weighted_rows, width_for


@numba.njit
def _log_and_sum(rows, width):
    store(rows, 1, log(load(rows, 0, width)))
    return total(2 * load(rows, 0, width) - 1.0)


@pytest.mark.parametrize("lanes", [16, 64])
def test_vectors_agree_with_numpy(lanes):
    numbers = np.geomspace(1e-30, 1e3, lanes)
    rows = padded(np.stack([numbers, numbers]), width_for(lanes))
    assert _log_and_sum(rows, width_for(lanes)) == pytest.approx((2 * numbers - 1).sum(), rel=1e-6)
    np.testing.assert_allclose(rows[1], np.log(numbers), rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("weighted", [0, 1, 8, 9, 20])
def test_weighted_rows_agree_with_numpy(weighted):
    random = np.random.default_rng(weighted)
    table, weights = round_to_bfloat16(random.random((20, 48))), random.standard_normal(20, np.float32)
    weights[random.permutation(20)[weighted:]] = 0
    np.testing.assert_allclose(weighted_rows(bfloat16_rows(table), weights), weights @ table, atol=1e-5)
