"""The compiled steps of training.

A user is the vector (1, offset, taste …) and an item (bias, 1, factors …), so that their dot product is the
mean μ of the user's liking, and one routine updates either side.
"""

import math

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.lanes import ONE_VECTOR, Width, add_to, load, scratch, store, total, zero

REACH, GRID = 8.0, 1024  # functions of μ are tabulated at GRID points within ±REACH


@kernel
def linearise(
    starts: Ints,
    items: Ints,
    bins: Ints,
    users: Floats,  # [user, lane]
    factors: Floats,  # [item, lane]
    log_chances: Floats,  # [rating, point, style]: log P(rating | μ, style)
    steps: Floats,  # [rating, point, style]: its slope in μ, over the precision of a target
    log_shares: Floats,  # [style]
    targets: Floats,  # [rating number], written
    styles: Floats,  # [user, style], written
    counts: Floats,  # [rating, point, style], added to
    width: Width,
) -> float:
    """Compute each user's style posterior, and replace each rating by a Gaussian pseudo-observation.

    Returns the log-likelihood.
    """
    log_likelihood = 0.0
    places = np.empty((starts[1:] - starts[:-1]).max(), np.float32)  # on the grid
    for user in range(len(starts) - 1):
        own, first = load(users, user, width), starts[user]
        style_log_likelihoods = zero(styles, ONE_VECTOR)
        for n in range(first, starts[user + 1]):
            targets[n] = total(own * load(factors, items[n], width))
            places[n - first] = (min(max(targets[n], -REACH), REACH) + REACH) * ((GRID - 1) / (2 * REACH))
            style_log_likelihoods += load(log_chances, (bins[n], int(places[n - first] + 0.5)), ONE_VECTOR)
        store(styles, user, style_log_likelihoods)
        row = styles[user, : len(log_shares)]
        row += log_shares
        highest = row.max()
        for style in range(len(row)):
            row[style] = math.exp(max(row[style] - highest, -30.0))
        mass = row.sum()
        row /= mass
        log_likelihood += highest + math.log(mass)
        posterior = load(styles, user, ONE_VECTOR)
        for n in range(first, starts[user + 1]):
            # Interpolated, because the nearest point would turn a rounding error into a jump.
            place = places[n - first]
            point = min(int(place), GRID - 2)
            below = load(steps, (bins[n], point), ONE_VECTOR)
            above = load(steps, (bins[n], point + 1), ONE_VECTOR)
            targets[n] += total(posterior * (below + (above - below) * (place - np.float32(point))))
            add_to(counts, (bins[n], int(place + 0.5)), posterior)
    return log_likelihood


@kernel
def regress(
    starts: Ints,
    others: Ints,
    targets: Floats,
    precision: float,  # of a target
    means: Floats,  # [row, lane]; holds the prior means on entry
    variances: Floats,  # [row, lane], written
    prior_precisions: Floats,  # [lane]; 0 marks a lane that stays as it is
    other_means: Floats,
    other_variances: Floats,
    width: Width,
) -> None:
    """Bayesian linear regression of each row on the other side's posteriors: `gather`, then `solve`."""
    sums = scratch((1, means.shape[1] + 2, means.shape[1]), np.float32)
    for row in range(len(starts) - 1):
        own = slice(row, row + 1)
        gather(starts[row : row + 2], others, targets, means[own], other_means, other_variances, sums, width)
        solve(sums, precision, means[own], variances[own], prior_precisions, width)


@kernel
def gather(
    starts: Ints,
    others: Ints,
    targets: Floats,
    prior_means: Floats,
    other_means: Floats,
    other_variances: Floats,
    sums: Floats,  # written: [row, the Gram matrix's rows then the residual and variance sums, lane]
    width: Width,
) -> None:
    """Compute the sufficient statistics of each row's regression. They can be summed over shards."""
    lanes, nothing = prior_means.shape[1], zero(prior_means, width)
    for row in range(len(starts) - 1):
        for lane in range(lanes):
            store(sums, (row, lane), nothing)
        prior, residual_sum, variance_sum = load(prior_means, row, width), nothing, nothing
        n, end = starts[row], starts[row + 1]
        while n < end:
            # Two ratings at a time halve the traffic to the matrix. An odd last one is paired with nothing.
            a, b = others[n], others[min(n + 1, end - 1)]
            paired = np.float32(n + 1 < end)
            first, second = load(other_means, a, width), load(other_means, b, width) * paired
            residual_sum += first * (targets[n] - total(first * prior))
            residual_sum += second * (targets[min(n + 1, end - 1)] - total(second * prior))
            variance_sum += load(other_variances, a, width) + load(other_variances, b, width) * paired
            for lane in range(lanes):
                add_to(sums, (row, lane), first * other_means[a, lane] + second * other_means[b, lane])
            n += 2
        store(sums, (row, lanes), residual_sum - variance_sum * prior)
        store(sums, (row, lanes + 1), variance_sum)


@kernel
def solve(
    sums: Floats, precision: float, means: Floats, variances: Floats, prior_precisions: Floats, width: Width
) -> None:
    """Turn the prior means into posterior means and variances. The statistics in `sums` are overwritten."""
    lanes = means.shape[1]
    for row in range(len(sums)):
        gram, mean = sums[row, :lanes], load(means, row, width)
        for lane in range(lanes):
            gram[lane, lane] += sums[row, lanes + 1, lane] + prior_precisions[lane] / precision
            if prior_precisions[lane] == 0:
                gram[lane, :], gram[:, lane] = 0, 0
        _invert(gram, width)
        for lane in range(lanes):
            mean += load(gram, lane, width) * sums[row, lanes, lane]
            variances[row, lane] = gram[lane, lane] / precision
        store(means, row, mean)


@kernel
def _invert(matrix: Floats, width: Width) -> None:
    """Gauss–Jordan in place, for a positive definite matrix. A row and column of zeros stay zero."""
    for pivot in range(len(matrix)):
        if matrix[pivot, pivot] > 0:
            inverse = np.float32(1) / matrix[pivot, pivot]
            matrix[pivot, pivot] = 1
            scaled = load(matrix, pivot, width) * inverse
            for row in range(len(matrix)):
                factor = matrix[row, pivot]
                store(matrix, row, load(matrix, row, width) - scaled * factor)
                matrix[row, pivot] = -factor * inverse
            store(matrix, pivot, scaled)
