"""Compiled inference for one user: fold-in EM, the predictive distribution and the Bayesian criterion.

Every array has an axis of ensemble members m, and rows are padded vectors. A user's state is `counts`,
[m, 0, taste] and [m, 1, style]: the parameters α and α′ of two Dirichlet distributions.
"""

import numpy as np

from models.compute.arrays import Floats, Ints
from models.compute.jit import kernel, subroutine
from models.compute.lanes import Vector, Width, load, log, scratch, store, total, where_below, zero
from models.ratings.choices import add_shift

LEAST_OF_PRIOR = 0.1  # a linear shift must leave at least this share of a taste's or class's prior


@subroutine
def _mean(counts: Vector) -> Vector:
    return counts / total(counts)


@subroutine
def _liking_of(item: int, m: int, level: int, classes: Floats, liking: Floats, width: Width) -> Vector:
    """P(level | item, taste) for every taste."""
    row = zero(classes, width)
    for item_class in range(liking.shape[2]):
        row += classes[item, m, item_class] * load(liking, (m, level, item_class), width)
    return row


@kernel
def shifted_priors(
    chosen: Ints, priors: Floats, projections: Floats, spreads: Floats, links: Floats
) -> Floats:
    """Shift the priors for the items that the user chose to rate, and keep every count positive."""
    flat = priors.reshape(-1)
    moved = flat.copy()
    add_shift(moved, chosen, projections, spreads, links)
    for cell in range(len(moved)):
        moved[cell] = max(moved[cell], np.float32(LEAST_OF_PRIOR) * flat[cell])
    return moved.reshape(priors.shape)


@kernel
def fold_in(
    items: Ints,
    bins: Ints,
    classes: Floats,  # [item, m, class]
    liking: Floats,  # [m, level, class, taste]
    emission: Floats,  # [m, rating, level, style]
    priors: Floats,  # shaped like counts
    steps: int,
    leave_one_out: bool,
    width: Width,
) -> Floats:
    """Fold a user in by EM, and return the counts: the prior plus each rating's responsibilities.

    All ratings are updated at once, so their order is immaterial. With `leave_one_out` a rating's own share
    is left out of the mix that explains it (collapsed variational EM), so that it cannot confirm itself.
    """
    members, levels, _, lanes = liking.shape
    counts = np.empty(priors.shape, np.float32)
    liked = scratch((len(items), levels, lanes), np.float32)
    shares = scratch((len(items), 2, lanes), np.float32)
    nothing = zero(classes, width)
    for m in range(members):
        for n in range(len(items)):
            store(shares, (n, 0), nothing)
            store(shares, (n, 1), nothing)
            for level in range(levels):
                store(liked, (n, level), _liking_of(items[n], m, level, classes, liking, width))
        taste_prior, style_prior = load(priors, (m, 0), width), load(priors, (m, 1), width)
        taste_sum = style_sum = nothing
        for _ in range(steps):
            new_taste_sum = new_style_sum = nothing
            for n in range(len(items)):
                tastes, styles = taste_sum, style_sum
                if leave_one_out:
                    tastes, styles = (
                        tastes - load(shares, (n, 0), width),
                        styles - load(shares, (n, 1), width),
                    )
                tastes, styles = tastes + taste_prior, styles + style_prior
                by_taste = by_style = nothing
                for level in range(levels):
                    likes = tastes * load(liked, (n, level), width)
                    emitted = styles * load(emission, (m, bins[n], level), width)
                    by_taste += likes * total(emitted)
                    by_style += emitted * total(likes)
                inverse = np.float32(1) / total(by_taste)  # both sum to the rating's probability
                by_taste, by_style = by_taste * inverse, by_style * inverse
                store(shares, (n, 0), by_taste)
                store(shares, (n, 1), by_style)
                new_taste_sum += by_taste
                new_style_sum += by_style
            taste_sum, style_sum = new_taste_sum, new_style_sum
        store(counts, (m, 0), taste_prior + taste_sum)
        store(counts, (m, 1), style_prior + style_sum)
    return counts


@kernel
def class_ratings(counts: Floats, liking: Floats, emission: Floats, width: Width) -> Floats:
    """P(rating | item class) for this user, as [rating, m, class], divided by the number of members."""
    members, values, levels, lanes = emission.shape
    table = np.zeros((values, members, lanes), np.float32)
    for m in range(members):
        tastes, styles = _mean(load(counts, (m, 0), width)), _mean(load(counts, (m, 1), width))
        liked = np.zeros((levels, lanes), np.float32)
        for level in range(levels):
            for item_class in range(liking.shape[2]):
                liked[level, item_class] = total(tastes * load(liking, (m, level, item_class), width))
        for rating in range(values):
            row = zero(counts, width)
            for level in range(levels):
                row += load(liked, level, width) * total(styles * load(emission, (m, rating, level), width))
            store(table, (rating, m), row / members)
    return table


@kernel
def probabilities(items: Ints, classes: Floats, by_class: Floats, width: Width) -> Floats:
    """P(rating | item), from `class_ratings`. An item may be UNKNOWN."""
    table = np.empty((len(items), len(by_class)))
    for n in range(len(items)):
        item, mass = items[n] + len(classes) * (items[n] < 0), 0.0
        for rating in range(len(by_class)):
            row = zero(classes, width)
            for m in range(by_class.shape[1]):
                row += load(classes, (item, m), width) * load(by_class, (rating, m), width)
            table[n, rating] = total(row)
            mass += table[n, rating]
        for rating in range(len(by_class)):
            table[n, rating] /= mass
    return table


@subroutine
def _divergence(mix: Vector, likelihood_ratio: Vector, mass: float) -> Vector:
    """The terms of KL(mean after an answer ‖ mean before), for a Dirichlet of this total mass."""
    change = (likelihood_ratio - 1.0) / (mass + 1.0)  # after = before × (1 + change)
    square = change * change
    # (1 + c) log(1 + c) − c cancels badly in float32 near 0, where its series is exact enough.
    series = square * (0.5 + change * (change * (1 / 12 - change * (1 / 20)) - 1 / 6))
    return mix * where_below(square, 0.01, series, (change + 1.0) * log(change + 1.0) - change)


@kernel
def information_gain(
    items: Ints, counts: Floats, classes: Floats, liking: Floats, emission: Floats, width: Width
) -> Floats:
    """Σ_r P(r) KL(mean after r ‖ mean now), for tastes plus styles, averaged over the ensemble.

    This is the part of Jin and Si's (2004) expected loss, their equation 13, that depends on the item.
    """
    members, values, levels, lanes = emission.shape
    gains = np.zeros(len(items))
    liked = scratch((levels, lanes), np.float32)
    level_shares = np.empty(levels, np.float32)
    user_emission = np.empty((values, levels), np.float32)
    nothing = zero(counts, width)
    for m in range(members):
        taste_mass, style_mass = total(load(counts, (m, 0), width)), total(load(counts, (m, 1), width))
        tastes, styles = load(counts, (m, 0), width) / taste_mass, load(counts, (m, 1), width) / style_mass
        for rating in range(values):
            for level in range(levels):
                user_emission[rating, level] = total(styles * load(emission, (m, rating, level), width))
        for n in range(len(items)):
            for level in range(levels):
                row = _liking_of(items[n], m, level, classes, liking, width)
                store(liked, level, row)
                level_shares[level] = total(tastes * row)
            gain = nothing
            for rating in range(values):
                by_taste = by_style = nothing
                probability = np.float32(0)
                for level in range(levels):
                    by_taste += user_emission[rating, level] * load(liked, level, width)
                    by_style += level_shares[level] * load(emission, (m, rating, level), width)
                    probability += user_emission[rating, level] * level_shares[level]
                inverse = np.float32(1) / probability
                gain += probability * _divergence(tastes, by_taste * inverse, taste_mass)
                gain += probability * _divergence(styles, by_style * inverse, style_mass)
            gains[n] += total(gain) / members
    return gains
