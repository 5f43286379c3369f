import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.compute.errors import ModelError
from models.data.scale import Scale


@pytest.mark.parametrize(
    ("ratings", "expected"),
    [
        ([1, 2, 3, 4, 5], Scale(1, 5, 1)),
        ([1, 5], Scale(1, 5, 1)),
        ([0.5, 3, 5], Scale(0.5, 5, 0.5)),
        ([0, 1], Scale(0, 1, 1)),
        ([-1, 1], Scale(-1, 1, 2)),
        ([20, 40, 60, 80, 100], Scale(20, 100, 20)),
        ([0, 37, 100], Scale(0, 100, 1)),
        ([0.1, 0.1 + 0.2, 9.7], Scale(0.1, 10, 0.1)),
        ([3, 4, 5], Scale(1, 5, 1)),
        ([2, 3], Scale(1, 5, 1)),
        ([1, 2, 4], Scale(1, 5, 1)),
        ([3.5, 4], Scale(0.5, 5, 0.5)),
        ([3.7, 4.9], Scale(1, 5, 0.1)),
        ([6, 7, 9], Scale(1, 10, 1)),
        ([2, 3, 4, 5, 6, 7], Scale(1, 7, 1)),
        ([55, 70, 92], Scale(0, 100, 1)),
        ([1, 2], Scale(1, 2, 1)),
        ([1, 2, 3, 4], Scale(1, 4, 1)),
        ([1, 1.5, 2, 2.5, 3], Scale(1, 3, 0.5)),
        ([2.5, 3.5, 4.5, 5.5, 6.5], Scale(2.5, 6.5, 1)),
        ([-9.81, 0.07, 3.14], Scale(-9.81, 3.14, None)),
    ],
)
def test_infers_the_plainest_scale(ratings, expected):
    assert Scale.infer(ratings) == expected


@settings(derandomize=True)
@given(st.sets(st.integers(-10_000, 10_000), min_size=2), st.sampled_from([1, 2, 3, 10, 100]))
def test_an_inferred_scale_holds_its_ratings(numbers, divisor):
    ratings = [number / divisor for number in numbers | {0}]
    scale = Scale.infer(ratings)
    assert scale.holds(ratings).all()
    assert scale.holds(scale.values).all()
    assert 2 <= len(scale.values) <= 21


def test_one_value_gives_no_scale():
    with pytest.raises(ModelError, match="--scale"):
        Scale.infer([4, 4])


@pytest.mark.parametrize("text", ["5:1:1", "1:5:0", "1:5:3", "1:nan:1", "1:5:inf", "1", "a:b", "1:5:1:1"])
def test_refuses_what_is_no_scale(text):
    with pytest.raises(ModelError):
        Scale.parse(text)


@pytest.mark.parametrize("scale", [Scale(0.5, 5, 0.5), Scale(-10, 10, None)])
def test_reads_what_it_prints(scale):
    assert Scale.parse(str(scale)) == scale


def test_holds_only_its_own_steps():
    held = Scale(0.5, 5, 0.5).holds([0.5, 4.5, 4.25, 0, 5.5, np.nan, np.inf])
    assert held.tolist() == [True, True, False, False, False, False, False]


def test_a_rating_falls_in_the_nearest_bin():
    scale = Scale(0, 100, 1)
    assert scale.values[scale.bins(np.array([-7, 2, 3, 98, 250]))].tolist() == [0, 0, 5, 100, 100]
