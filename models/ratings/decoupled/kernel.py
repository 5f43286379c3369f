"""The compiled E-step and M-step.

The paper's E-step reads as a table over (taste, style, class, level) for each rating. Collapsing per user,

    U[l,c] = Σ_p θ[p] A[p,c,l]      V[r,l] = Σ_s φ[s] C[s,l,r]      W = V · U

makes a rating's probability the dot product W[r] · Q[x]. Every expected count is then its parameter times
the gradient of the log-likelihood, which flows back through W at a cost per user, not per rating.
"""

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel, subroutine
from models.compute.lanes import (
    LANES,
    ONE_VECTOR,
    Vector,
    Width,
    add_to,
    lane,
    load,
    log,
    scratch,
    store,
    total,
    totals,
    where_below,
    zero,
)

_BLOCK = 256  # users whose gradients are summed in working precision before joining the float64 totals
LEVEL_GROUP = 4  # levels are padded to a multiple of this


@subroutine
def _updated(counts: Vector, floor: float) -> Vector:
    """Normalise counts to a distribution, with no share below `floor`. Padding stays zero."""
    shares = counts / total(counts)
    return where_below(0.0, shares, where_below(shares, floor, floor, shares), 0.0)


@subroutine
def _mixed(weights: Floats, row: int, table: Floats, part: int, width: Width) -> Vector:
    """weights[row] @ table[part]. The loop's length is known when compiling, so it is unrolled."""
    even = odd = zero(table, width)
    for pair in range(LANES * len(width) // 2):
        even += weights[row, 2 * pair] * load(table, (part, 2 * pair), width)
        odd += weights[row, 2 * pair + 1] * load(table, (part, 2 * pair + 1), width)
    return even + odd


@subroutine
def _dots(vector: Vector, rows: Floats, first: int, width: Width) -> Vector:
    """The vector's dot products with four rows."""
    return totals(
        vector * load(rows, first, width),
        vector * load(rows, first + 1, width),
        vector * load(rows, first + 2, width),
        vector * load(rows, first + 3, width),
    )


@kernel
def sweep(
    starts: Ints,
    items: Ints,
    bins: Ints,
    tastes: Floats,  # [user, taste], updated in place
    styles: Floats,  # [user, style], updated in place
    classes: Floats,  # [item, class]
    liking: Floats,  # [level, taste, class], with the tastes padded too
    liking_by_class: Floats,  # [level, class, taste], likewise
    emission: Floats,  # [rating, level, style]
    user_priors: Floats,  # [0, taste] and [1, style]
    floor: float,
    class_gradient: Floats,  # the three gradients are added to, and shaped like their parameters
    liking_gradient: Floats,
    emission_gradient: Floats,
    width: Width,
) -> float:
    """Run the E-step and the users' M-step for some users. Return the log-likelihood before the update."""
    level_count, lanes = np.uint64(len(liking)), classes.shape[1]  # unsigned: no check for negative indices
    liked = scratch((len(liking), lanes), classes.dtype)  # U
    d_liked = scratch((len(liking), lanes), classes.dtype)
    emitted = np.empty(len(liking), classes.dtype)  # a row of V
    d_liking = scratch(liking.shape, classes.dtype)
    d_emission = scratch(emission.shape, classes.dtype)
    # A user's probabilities are buffered, because logarithms are cheaper 16 at a time.
    buffered = scratch(((starts[1:] - starts[:-1]).max() // LANES + 2, LANES), np.float32)
    chances = buffered.reshape(-1)
    emission_rows = emission.reshape(-1, lanes)
    nothing, one = zero(classes, width), classes.dtype.type(1)
    log_likelihood = 0.0

    for user in range(np.uint64(len(starts) - 1)):
        for level in range(level_count):
            store(liked, level, _mixed(tastes, user, liking, level, width))
            store(d_liked, level, nothing)

        style_mix = load(styles, user, width)
        d_styles = nothing
        first, end = np.uint64(starts[user]), np.uint64(starts[user + np.uint64(1)])
        n = first
        while n < end:
            # Equal ratings are adjacent, so their row of W and its gradient stay in registers.
            rating = bins[n]
            weights = d_weights = nothing
            for group in range(0, len(liking), LEVEL_GROUP):
                dots = _dots(style_mix, emission_rows, rating * len(liking) + group, width)
                for place in range(LEVEL_GROUP):
                    emitted[np.uint64(group + place)] = lane(dots, place)
                    weights += lane(dots, place) * load(liked, group + place, width)
            while n + np.uint64(3) < end and bins[n + np.uint64(3)] == rating:
                four = items[n], items[n + np.uint64(1)], items[n + np.uint64(2)], items[n + np.uint64(3)]
                a, b = load(classes, four[0], width), load(classes, four[1], width)
                c, d = load(classes, four[2], width), load(classes, four[3], width)
                probabilities = totals(weights * a, weights * b, weights * c, weights * d)
                inverses = one / probabilities
                d_weights += a * lane(inverses, 0) + b * lane(inverses, 1)
                d_weights += c * lane(inverses, 2) + d * lane(inverses, 3)
                for place in range(4):
                    add_to(class_gradient, four[place], weights * lane(inverses, place))
                    chances[n - first + np.uint64(place)] = lane(probabilities, place)
                n += np.uint64(4)
            while n < end and bins[n] == rating:
                class_mix = load(classes, items[n], width)
                probability = total(weights * class_mix)
                inverse = one / probability
                d_weights += class_mix * inverse
                add_to(class_gradient, items[n], weights * inverse)
                chances[n - first] = probability
                n += np.uint64(1)
            for group in range(0, len(liking), LEVEL_GROUP):
                d_emitted = _dots(d_weights, liked, group, width)
                for place in range(LEVEL_GROUP):
                    add_to(d_liked, group + place, emitted[np.uint64(group + place)] * d_weights)
                    d_styles += lane(d_emitted, place) * load(emission, (rating, group + place), width)
                    add_to(d_emission, (rating, group + place), lane(d_emitted, place) * style_mix)
        for place in range(np.uint64(LANES)):
            chances[end - first + place] = 1

        d_tastes = nothing
        for level in range(level_count):
            row = load(d_liked, level, width)
            for taste in range(LANES * len(width)):
                add_to(d_liking, (level, taste), tastes[user, taste] * row)
            d_tastes += _mixed(d_liked, level, liking_by_class, level, width)
        store(
            tastes, user, _updated(load(tastes, user, width) * d_tastes + load(user_priors, 0, width), floor)
        )
        store(styles, user, _updated(style_mix * d_styles + load(user_priors, 1, width), floor))

        logs = zero(buffered, ONE_VECTOR)
        for part in range((starts[user + np.uint64(1)] - starts[user] + LANES - 1) // LANES):
            logs += log(load(buffered, part, ONE_VECTOR))
        log_likelihood += total(logs)
        if np.int64(user) % _BLOCK == _BLOCK - 1 or np.int64(user) == len(starts) - 2:
            _flush(d_liking.reshape(-1), liking_gradient.reshape(-1))
            _flush(d_emission.reshape(-1), emission_gradient.reshape(-1))
    return log_likelihood


@subroutine
def _flush(partial: Floats, totals: Floats) -> None:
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
