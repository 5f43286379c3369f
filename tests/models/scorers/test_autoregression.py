import numpy as np
import pytest

from models.compute.arrays import no_progress
from models.scorers.sequence import autoregression
from models.scorers.sequence.autoregression import AutoregressionScorer
from tests.models.shops import MINUTE, START, Store, as_ratings, people

ITEMS = 12
DECAY, RIDGE = autoregression._DECAY, autoregression._RIDGE


def walks(users, length, items=ITEMS):
    """Mostly on to the next item, and otherwise to any, of which the first are likelier."""
    random, found = np.random.default_rng(0), []
    for _ in range(users):
        walk = [int(random.integers(items))]
        while len(walk) < length:
            walk.append(
                (walk[-1] + 1) % items if random.random() < 0.6 else int(items * random.random() ** 2)
            )
        found.append(walk)
    return found


def fitted(histories):
    rows = (
        (f"u{user}", f"i{item:03}", START + step * MINUTE)
        for user, walk in enumerate(histories)
        for step, item in enumerate(walk)
    )
    return AutoregressionScorer.fit(Store(events=tuple(rows)).dataset(described=False), no_progress)


def ridge_regression(histories, items):
    """Of each step's item on the faded history before it, with every row written out.

    After its end, a history fades away and nothing is chosen. Each square is scaled by 1 − decay², so that
    an item's own weights add up to one.
    """
    inputs, outputs = [], []
    for walk in histories:
        history = np.zeros(len(items))
        for item in [*walk, *[None] * 250]:
            chosen = np.array([item == each for each in items], np.float64)
            inputs.append(history)
            outputs.append(chosen)
            history = DECAY * history + chosen
    inputs, outputs = np.array(inputs), np.array(outputs)
    gram = (1 - DECAY**2) * inputs.T @ inputs + RIDGE * np.eye(len(items))
    return np.linalg.solve(gram, inputs.T @ outputs)


def test_the_table_is_a_ridge_regression():
    histories = walks(30, 40)
    found = fitted(histories).table.as_matrix().toarray()
    np.testing.assert_allclose(found, ridge_regression(histories, range(ITEMS)), rtol=2e-3, atol=1e-5)


def test_only_the_most_popular_items_are_regressed(monkeypatch):
    """The others still count as steps."""
    monkeypatch.setattr(autoregression, "_ITEMS", 5)
    histories = walks(30, 40)
    head, expected = np.argsort(-np.bincount(np.ravel(histories)))[:5], np.zeros((ITEMS, ITEMS))
    expected[np.ix_(head, head)] = ridge_regression(histories, head)
    np.testing.assert_allclose(fitted(histories).table.as_matrix().toarray(), expected, rtol=2e-3, atol=1e-5)


def test_each_item_keeps_its_largest_coefficients(monkeypatch):
    monkeypatch.setattr(autoregression, "_KEPT", 3)
    histories = walks(30, 40)
    whole = ridge_regression(histories, range(ITEMS))
    expected = whole * (np.abs(whole) >= np.sort(np.abs(whole))[:, -3, None])
    np.testing.assert_allclose(fitted(histories).table.as_matrix().toarray(), expected, rtol=2e-3, atol=1e-5)


def test_people_who_repeat_a_round_of_items_do_not_end_the_training():
    """As a playlist on repeat. Since its memory is cut off, the matrix is then not positive definite."""
    histories = [[step % 6 for step in range(1_000)]] * 300
    assert np.isfinite(fitted(histories).table.values).all()


@pytest.mark.parametrize(
    ("users", "length", "items", "is_fitted"),
    [(20, 30, 12, True), (100, 29, 12, False), (19, 30, 12, False), (20, 30, 40, False)],
    ids=["just enough", "short histories", "few people", "many items"],
)
def test_it_is_left_out_unless_histories_are_long_and_dense(users, length, items, is_fitted):
    assert (fitted(walks(users, length, items)) is not None) == is_fitted


def test_it_is_left_out_where_nothing_has_a_time():
    assert AutoregressionScorer.fit(as_ratings(people(20, 1, 40)).dataset(), no_progress) is None
