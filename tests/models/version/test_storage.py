import numpy as np
import pytest

from models.compute.errors import DamagedModel
from models.data.options import MODEL_NAMES, TrainingOptions
from models.data.profile import Profile
from models.version.storage import from_bytes, to_bytes
from tests.models.planted import random_ratings
from tests.models.support import page, trained


@pytest.fixture(scope="module")
def stored():
    return to_bytes(trained(random_ratings(0), TrainingOptions(restarts=1)))


@pytest.mark.parametrize("model", MODEL_NAMES)
def test_a_model_comes_back_whole(model):
    original = trained(random_ratings(0), TrainingOptions(model, restarts=2))
    copy = from_bytes(to_bytes(original))
    profile, items = Profile({"item0001": 2}), [*original.items.ids, "new"]
    assert np.array_equal(
        copy.predict(profile, items).probabilities, original.predict(profile, items).probabilities
    )
    assert (copy.record, copy.scale) == (original.record, original.scale)
    assert np.array_equal(copy.ranker.table, original.ranker.table)
    assert copy.recommend(profile, page(copy, 20)) == original.recommend(profile, page(original, 20))


@pytest.mark.parametrize("position", [0, 10, 20, 500, -1])
def test_one_changed_byte_is_noticed(stored, position):
    damaged = bytearray(stored)
    damaged[position] ^= 1
    with pytest.raises(DamagedModel):
        from_bytes(bytes(damaged))


@pytest.mark.parametrize("length", [0, 12, 1000])
def test_a_cut_model_is_noticed(stored, length):
    with pytest.raises(DamagedModel):
        from_bytes(stored[:length])


def test_a_newer_format_asks_for_an_upgrade(stored):
    with pytest.raises(DamagedModel, match="Upgrade"):
        from_bytes(stored[:9] + b"\x7f\xff" + stored[11:])


def test_a_model_that_is_not_finite_is_never_written(stored):
    recommender = from_bytes(stored)
    recommender.rating_model.inner.classes[0, 0, 0] = np.nan
    with pytest.raises(DamagedModel, match="not finite"):
        to_bytes(recommender)
