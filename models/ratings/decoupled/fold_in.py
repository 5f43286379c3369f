"""Compiled inference for one user: fold-in EM, the predictive distribution and the Bayesian criterion.

Every array has an axis of ensemble members m, and rows are padded vectors. A user's state is `counts`,
[m, 0, taste] and [m, 1, style]: the parameters α and α′ of two Dirichlet distributions.
"""

import numpy as np

from models.compute.arrays import Floats, Ints, Mask
from models.compute.jit import kernel, subroutine
from models.compute.lanes import (
    LANES,
    Vector,
    Width,
    add_to,
    fetch,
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
    items: Ints, asked: Mask, priors: Floats, projections: Floats, spreads: Floats, links: Floats
) -> Floats:
    """Shift the priors for the items that the user chose to rate, and keep every count positive."""
    chosen, count = np.empty_like(items), 0
    for n, item in enumerate(items):
        chosen[count], count = item, count + (not asked[n])
    flat = priors.reshape(-1)
    moved = flat.copy()
    add_shift(moved, chosen[:count], projections, spreads, links)
    for cell in range(len(moved)):
        moved[cell] = max(moved[cell], np.float32(LEAST_OF_PRIOR) * flat[cell])
    return moved.reshape(priors.shape)


@kernel
def fold_in_left_out(
    items: Ints,
    bins: Ints,
    classes: Floats,  # [item, m, class]
    tables: tuple[Floats, Floats],  # [m, level, class, taste] and [m, rating, level, style]
    priors: Floats,  # shaped like counts
    steps: int,
    width: Width,
) -> Floats:
    """Fold a user in by EM, and return the counts: the prior plus each rating's responsibilities.

    All ratings are updated at once, so their order is immaterial. A rating's own share is left out of the
    mix that explains it (collapsed variational EM), so that it cannot confirm itself.
    The number of levels is even.
    """
    liking, emission = tables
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
                tastes = taste_sum - load(shares, (n, 0), width) + taste_prior
                styles = style_sum - load(shares, (n, 1), width) + style_prior
                by_taste = by_style = nothing
                for level in range(0, levels, 2):  # the sums of two levels are taken at once
                    a, b = load(liked, (n, level), width), load(emission, (m, bins[n], level), width)
                    c, d = load(liked, (n, level + 1), width), load(emission, (m, bins[n], level + 1), width)
                    sums = totals(tastes * a, styles * b, tastes * c, styles * d)
                    by_taste += a * lane(sums, 1) + c * lane(sums, 3)
                    by_style += b * lane(sums, 0) + d * lane(sums, 2)
                by_taste, by_style = by_taste * tastes, by_style * styles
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
def fold_in(
    items: Ints,
    bins: Ints,
    classes: Floats,
    tables: tuple[Floats, Floats, Floats],  # those two, and between them [m, level, taste, class]
    priors: Floats,
    steps: int,
    width: Width,
) -> Floats:
    """The same by plain EM. All ratings then share one mix, so that each costs only a product of classes."""
    liking, by_taste, emission = tables
    members, values, levels, lanes = emission.shape
    counts, nothing = priors.copy(), zero(classes, width)
    # Equal ratings are put together, so that their sums stay in registers.
    ends, own = np.zeros(values + 2, np.int64), scratch((members, len(items), lanes), np.float32)
    for n, item in enumerate(items):
        ends[bins[n] + 2] += 1
        fetch(classes, item * members * lanes, (item + 1) * members * lanes)
    for rating in range(values):
        ends[rating + 2] += ends[rating + 1]
    for n, item in enumerate(items):
        for m in range(members):
            store(own, (m, ends[bins[n] + 1]), load(classes, (item + len(classes) * (item < 0), m), width))
        ends[bins[n] + 1] += 1
    liked, d_liked = scratch((levels, lanes), np.float32), scratch((levels, lanes), np.float32)
    emitted = np.empty(levels, np.float32)
    for m in range(members):
        for _ in range(steps if len(items) else 0):
            styles, d_tastes, d_styles = load(counts, (m, 1), width), nothing, nothing
            for level in range(levels):
                row = nothing
                for taste in range(LANES * len(width)):
                    row += counts[m, 0, taste] * load(by_taste, (m, level, taste), width)
                store(liked, level, row)
                store(d_liked, level, nothing)
            for rating in range(values):
                weights = d_weights = nothing
                for level in range(levels if ends[rating + 1] > ends[rating] else 0):
                    emitted[level] = total(styles * load(emission, (m, rating, level), width))
                    weights += emitted[level] * load(liked, level, width)
                rest = ends[rating + 1] - (ends[rating + 1] - ends[rating]) % 4
                for n in range(ends[rating], rest, 4):
                    a, b = load(own, (m, n), width), load(own, (m, n + 1), width)
                    c, d = load(own, (m, n + 2), width), load(own, (m, n + 3), width)
                    inverses = np.float32(1) / totals(weights * a, weights * b, weights * c, weights * d)
                    d_weights += a * lane(inverses, 0) + b * lane(inverses, 1)
                    d_weights += c * lane(inverses, 2) + d * lane(inverses, 3)
                for n in range(rest, ends[rating + 1]):
                    mix = load(own, (m, n), width)
                    d_weights += mix * (np.float32(1) / total(weights * mix))
                for level in range(levels if ends[rating + 1] > ends[rating] else 0):
                    add_to(d_liked, level, emitted[level] * d_weights)
                    of_level = total(d_weights * load(liked, level, width))
                    d_styles += of_level * load(emission, (m, rating, level), width)
            for level in range(levels):
                row = nothing
                for item_class in range(liking.shape[2]):
                    row += d_liked[level, item_class] * load(liking, (m, level, item_class), width)
                d_tastes += row
            store(counts, (m, 0), load(priors, (m, 0), width) + load(counts, (m, 0), width) * d_tastes)
            store(counts, (m, 1), load(priors, (m, 1), width) + styles * d_styles)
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
