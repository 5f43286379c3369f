"""Compiled inference for one user: a Gaussian posterior over their taste under each style."""

import math

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.lanes import Width, add_to, load, total, zero

_ROOT_TWO, _ROOT_TWO_PI = math.sqrt(2), math.sqrt(2 * math.pi)


@kernel
def likelihood(mean: float, variance: float, by_level: Floats, cuts: Floats) -> tuple[float, float, float]:
    """Return Z = P(the rating) for a liking ~ N(mean, variance), and ∂ log Z and −∂² log Z in the mean."""
    deviation = math.sqrt(variance)
    chance, first, second = by_level[0], 0.0, 0.0
    for cut in range(len(cuts)):
        distance, rise = (mean - cuts[cut]) / deviation, by_level[cut + 1] - by_level[cut]
        density = rise * math.exp(-distance * distance / 2) / _ROOT_TWO_PI
        chance += rise * math.erfc(-distance / _ROOT_TWO) / 2
        first += density / deviation
        second -= distance * density / variance
    return chance, first / chance, (first / chance) ** 2 - second / chance


@kernel
def absorb(
    factors: Floats,  # [rating number, lane]
    noise: Floats,
    bins: Ints,
    emission: Floats,  # [style, rating, level]
    cuts: Floats,
    means: Floats,  # [style, lane]: the prior's on entry, and the posterior's after
    covariances: Floats,  # [style, lane, lane], likewise
    width: Width,
) -> Floats:
    """Assumed density filtering, one rating at a time. Returns each style's log-likelihood."""
    log_likelihoods, downdate = np.zeros(len(means)), np.empty((1, factors.shape[1]))
    for style in range(len(means)):
        for n in range(len(factors)):
            item, cross_covariance = load(factors, n, width), zero(factors, width)
            for lane in range(factors.shape[1]):
                cross_covariance += load(covariances, (style, lane), width) * factors[n, lane]
            variance = total(cross_covariance * item) + noise[n]
            mean = total(load(means, style, width) * item)
            chance, slope, curvature = likelihood(mean, variance, emission[style, bins[n]], cuts)
            log_likelihoods[style] += math.log(chance)
            add_to(means, style, cross_covariance * slope)
            # Clipping the curvature keeps the covariance positive semidefinite and never lets it grow.
            downdate[:] = 0
            add_to(downdate, 0, cross_covariance * -min(max(curvature, 0.0), 1 / variance))
            for lane in range(factors.shape[1]):
                add_to(covariances, (style, lane), cross_covariance * downdate[0, lane])
    return log_likelihoods
