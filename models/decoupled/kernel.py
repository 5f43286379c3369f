"""The compiled E-step and M-step.

The paper's E-step reads as a table over (taste, style, class, level) for each rating. Collapsing per user,

    U[l,c] = Σ_p θ[p] A[p,c,l]      V[r,l] = Σ_s φ[s] C[s,l,r]      W = V · U

makes a rating's probability the dot product W[r] · Q[x]. Every expected count is then its parameter times
the gradient of the log-likelihood, which flows back through W at a cost per user, not per rating.
"""

import math

import numpy as np

from models.arrays import Floats, Ints
from models.compute.jit import kernel
from models.compute.lanes import Vector, Width, add_to, load, store, total, where_below, zero

_BLOCK = 256  # users whose gradients are summed in working precision before joining the float64 totals


@kernel
def _updated(counts: Vector, floor: float) -> Vector:
    """Counts as a distribution. Padding stays zero."""
    shares = counts / total(counts)
    return where_below(0.0, shares, where_below(shares, floor, floor, shares), 0.0)


@kernel
def sweep(
    starts: Ints,
    items: Ints,
    bins: Ints,
    tastes: Floats,  # [user, taste], updated in place
    styles: Floats,  # [user, style], updated in place
    classes: Floats,  # [item, class]
    liking: Floats,  # [level, taste, class]
    liking_by_class: Floats,  # [level, class, taste]
    voicing: Floats,  # [rating, level, style]
    user_priors: Floats,  # [0, taste] and [1, style]
    floor: float,
    class_gradient: Floats,  # the three gradients are added to, and shaped like their parameters
    liking_gradient: Floats,
    voicing_gradient: Floats,
    width: Width,
) -> float:
    """One pass over some users: their E-step and their own M-step. Returns the log-likelihood before it."""
    level_count, taste_count, lanes = liking.shape
    liked = np.empty((level_count, lanes), classes.dtype)  # U
    d_liked = np.empty((level_count, lanes), classes.dtype)
    voiced = np.empty(level_count, classes.dtype)  # a row of V
    d_liking = np.zeros(liking.shape, classes.dtype)
    d_voicing = np.zeros(voicing.shape, classes.dtype)
    nothing = zero(classes, width)
    one = classes.dtype.type(1)
    log_likelihood, likelihood = 0.0, 1.0

    for user in range(len(starts) - 1):
        for level in range(level_count):
            row = nothing
            for taste in range(taste_count):
                row += tastes[user, taste] * load(liking, (level, taste), width)
            store(liked, level, row)
            store(d_liked, level, nothing)

        style_mix = load(styles, user, width)
        d_styles = nothing
        n, end = (
            np.uint64(starts[user]),
            np.uint64(starts[user + 1]),
        )  # unsigned: no check for negative indices
        while n < end:
            # Equal ratings are adjacent, so their row of W and its gradient stay in registers.
            rating = bins[n]
            weights = d_weights = nothing
            for level in range(level_count):
                voiced[level] = total(style_mix * load(voicing, (rating, level), width))
                weights += voiced[level] * load(liked, level, width)
            while n < end and bins[n] == rating:
                class_mix = load(classes, items[n], width)
                probability = total(weights * class_mix)
                inverse = one / probability
                d_weights += class_mix * inverse
                add_to(class_gradient, items[n], weights * inverse)
                likelihood *= probability  # a logarithm per rating would double the time
                if likelihood < 1e-250:
                    log_likelihood, likelihood = log_likelihood + math.log(likelihood), 1.0
                n += np.uint64(1)
            for level in range(level_count):
                add_to(d_liked, level, voiced[level] * d_weights)
                d_voiced = total(d_weights * load(liked, level, width))
                d_styles += d_voiced * load(voicing, (rating, level), width)
                add_to(d_voicing, (rating, level), d_voiced * style_mix)

        d_tastes = nothing
        for level in range(level_count):
            row = load(d_liked, level, width)
            for taste in range(taste_count):
                add_to(d_liking, (level, taste), tastes[user, taste] * row)
            row = nothing
            for item_class in range(liking_by_class.shape[1]):
                row += d_liked[level, item_class] * load(liking_by_class, (level, item_class), width)
            d_tastes += row
        store(
            tastes, user, _updated(load(tastes, user, width) * d_tastes + load(user_priors, 0, width), floor)
        )
        store(styles, user, _updated(style_mix * d_styles + load(user_priors, 1, width), floor))

        if user % _BLOCK == _BLOCK - 1 or user == len(starts) - 2:
            _drain(d_liking.reshape(-1), liking_gradient.reshape(-1))
            _drain(d_voicing.reshape(-1), voicing_gradient.reshape(-1))
    return log_likelihood + math.log(likelihood)


@kernel
def _drain(partial: Floats, totals: Floats) -> None:
    for cell in range(len(partial)):
        totals[cell] += partial[cell]
        partial[cell] = 0


@kernel
def update_classes(
    classes: Floats,  # [item, class], updated in place
    gradient: Floats,  # [item, class]
    priors: Floats,  # [item, class]
    floor: float,
    width: Width,
) -> None:
    """The items' M-step."""
    for item in range(len(classes)):
        counts = load(classes, item, width) * load(gradient, item, width) + load(priors, item, width)
        if total(counts) > 0:
            store(classes, item, _updated(counts, floor))
