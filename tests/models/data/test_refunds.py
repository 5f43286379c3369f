import pytest

from models.data.purchases import PURCHASE, RETURN, refunds


def bought(*values):
    return [(PURCHASE, each) for each in values]


def returned(*values):
    return [(RETURN, each) for each in values]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (returned(5) + bought(20), []),
        (bought(20, 30) + returned(None, None, None), [(1, 30, True), (0, 20, True)]),
        (bought(20) + returned(-20, 20), [(0, 20, True)]),
        (bought(20) + returned(25), [(0, 25, True)]),
        (bought(None) + returned(None), [(0, 0, True)]),
        (bought(30) + returned(10, 5, None, 1), [(0, 10, False), (0, 5, False), (0, 15, True)]),
        (bought(30) + returned(20, 20), [(0, 20, False), (0, 10, True)]),
        (bought(0.3) + returned(0.1, 0.2), [(0, 0.1, False), (0, pytest.approx(0.2), True)]),
    ],
)
def test_a_return_takes_its_value_or_the_purchases_off_the_latest_purchase(events, expected):
    assert list(refunds(events)) == expected
