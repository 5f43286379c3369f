import numpy as np
import pytest

from models.evaluation.scoring import ERRORS, LEVELS, Calibration
from tests.models.planted import STARS


def figures_of(chances, truth):
    calibration = Calibration(STARS)
    for rows in np.array_split(np.arange(len(truth)), 2):
        calibration.add(chances[rows], truth[rows])
    return calibration.figures()


def drawn(count):
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(5), count)
    return chances, 1.0 + (chances.cumsum(axis=1) < random.random((count, 1))).sum(axis=1)


def test_errors_match_a_plain_count():
    def error(pairs):
        gaps = [sum(p - hit for p, hit in pairs if n / 10 <= p < (n + 1) / 10) for n in range(10)]
        return sum(map(abs, gaps)) / len(pairs)

    chances, truth = drawn(60)
    cases = list(zip(chances, truth, strict=True))
    expected = [
        error([(p[n], rating == n + 1) for p, rating in cases for n in range(5)]),
        error([(p.max(), rating == p.argmax() + 1) for p, rating in cases]),
        error([(p[3] + p[4], rating >= 4) for p, rating in cases]),
    ]
    assert [figures_of(chances, truth)[name] for name in ERRORS] == pytest.approx(expected)


def test_intervals_by_hand():
    figures = figures_of(np.tile([0.02, 0.08, 0.2, 0.55, 0.15], (5, 1)), STARS.values)
    assert [figures[f"interval_{n}_mass"] for n in LEVELS] == pytest.approx([0.75, 0.9, 0.98])
    assert [figures[f"interval_{n}_coverage"] for n in LEVELS] == pytest.approx([0.4, 0.6, 0.8])


def test_certainty_falls_in_the_last_bin():
    figures = figures_of(np.eye(5)[[0, 0]], np.array([1.0, 2.0]))
    assert (figures["ece_top"], figures["bin_9_observed"], figures["bin_5_observed"]) == (0.5, 0.5, None)


def test_true_probabilities_pass_and_overconfident_ones_fail():
    chances, truth = drawn(40_000)
    honest, bold = figures_of(chances, truth), figures_of(chances**3 / (chances**3).sum(1)[:, None], truth)
    assert all(honest[name] < 0.01 and bold[name] > 0.05 for name in ERRORS)
    assert honest["interval_80_coverage"] == pytest.approx(honest["interval_80_mass"], abs=0.01)
    assert bold["interval_80_coverage"] < bold["interval_80_mass"] - 0.05


def test_nothing_is_measured_without_a_distribution():
    assert set(Calibration(STARS).figures().values()) == {None}
