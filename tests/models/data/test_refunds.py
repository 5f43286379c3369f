import pytest

from models.data.purchases import PURCHASE, RETURN, refunds


def bought(*values, order=None):
    return [(PURCHASE, each, order) for each in values]


def returned(*values, order=None):
    return [(RETURN, each, order) for each in values]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (returned(5) + bought(20), []),
        (bought(20, 30) + returned(None, None, None), [(1, 30, True), (0, 20, True)]),
        (bought(20) + returned(-20, 20), [(0, 20, True)]),
        (bought(20) + returned(25), [(0, 25, True)]),
        (bought(None) + returned(None), [(0, 0, True)]),
        (bought(30) + returned(10, 5, None, 1), [(0, 10, False), (0, 5, False), (0, 15, True)]),
        (bought(0.3) + returned(0.1, 0.2), [(0, 0.1, False), (0, 0.2, True)]),
        (bought(100, 100) + returned(30, 70), [(1, 30, False), (1, 70, True)]),
        (bought(100, 10) + returned(100, 11), [(0, 100, True), (1, 11, True)]),
        (bought(30, 30) + returned(25, 25), [(1, 25, False), (0, 25, False)]),
        (bought(9, order="a") + bought(20, order="b") + returned(20, 20, order="a"), [(0, 20, True)]),
        (bought(9, 9, order="a") + returned(9, order="a credit note"), [(1, 9, True)]),
    ],
)
def test_a_return_goes_to_its_order_or_the_latest_purchase_that_is_large_enough(events, expected):
    assert [each[1:] for each in refunds(events) if each.amount or each.is_whole] == expected
