import numba
import numpy as np
import pytest

from models.compute.lanes import load, log, padded, store, total, width_for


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
