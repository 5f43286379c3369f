"""A reduced-rank ridge regression of what people like on their traits, chosen by cross-validation.

A person's response is each item's share of their likes, less its usual share. Each trait is first tried
alone, which chooses its ridge. Those that help on held-out people, beyond chance, are then fitted together.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from scipy import linalg, sparse

from models.compute.arrays import NO_ROWS, Floats, Ints
from models.data.dataset import Dataset
from models.data.profile import Traits
from models.scorers.traits.terms import LEAST_PEOPLE, Terms, folded, terms_for

_FOLDS = 10
_MOST_TRAITS, _MOST_TERMS, _MOST_ITEMS, _MOST_RANK = 50, 400, 5_000, 32
_RIDGES = 3.0 ** np.arange(1, 9)  # in people
_FACTORS = (0.5, 1.0, 2.0, 4.0)  # on the ridges, once the traits are fitted together
_LEAST_GAIN, _SHUFFLES, _DEVIATIONS = 0.001, 30, 4.0
_LEAST_LIKES = 3  # of an item, so that no single person shows through
_FEW_LIKES = 200  # up to about so many, a person counts by their likes, as they do in popularity
_PSEUDO_LIKES = 2


class Finding(TypedDict):
    name: str
    people: int  # of those whom training read, how many have it
    learnable: bool  # whether enough of them share a value
    helped: bool
    gain: float  # the squared error that it alone removes on held-out people, where popularity's is 1


class Regression(NamedTuple):
    """An item's share is its usual one times 1 + (the person's terms · `term_factors`) · `item_factors`."""

    findings: list[Finding]
    terms: Sequence[Terms] = ()
    term_factors: Floats = np.zeros((0, 0))
    items: Ints = NO_ROWS
    item_factors: Floats = np.zeros((0, 0))


class _Responses(NamedTuple):
    shares: "sparse.csr_array[Any]"  # [person, item]
    weights: Floats
    usual: Floats


class _Choice(NamedTuple):
    gain: float
    ridges: Floats  # [term]
    rank: int


def regress(data: Dataset) -> Regression:
    keys, likes = data.likes_of(np.array(sorted(data.traits)))
    people, given = [folded(data.traits[key]) for key in keys.tolist()], defaultdict[str, list[object]](list)
    for name, value in (each for own in people for each in own.items()):
        given[name].append(value)
    names = sorted(given, key=lambda name: (-len(given[name]), name))[:_MOST_TRAITS]
    findings = {
        name: Finding(name=name, people=len(given[name]), learnable=False, helped=False, gain=0.0)
        for name in names
        if len(given[name]) >= LEAST_PEOPLE  # even a name may be one person's
    }
    counts = np.bincount(likes.indices, minlength=likes.shape[1])
    items = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts >= _LEAST_LIKES), _MOST_ITEMS)]
    if not (findings and len(items)):
        return Regression([*findings.values()])
    responses, helpful = _responses(likes, items), list[tuple[_Choice, Terms]]()
    for terms in (own for name in findings for own in terms_for(name, given[name])):
        findings[terms.trait]["learnable"], sums = True, _Sums([terms], people, responses)
        choice = sums.choose(_RIDGES[:, None] * np.ones(len(terms)))
        if choice.gain > _LEAST_GAIN and sums.is_beyond_chance(choice.ridges):
            helpful.append((choice, terms))
    helpful.sort(key=lambda own: -own[0].gain)
    while sum(len(terms) for _, terms in helpful) > _MOST_TERMS:
        helpful.pop()
    for choice, terms in reversed(helpful):
        findings[terms.trait] |= {"helped": True, "gain": round(choice.gain, 5)}
    in_order = sorted(findings.values(), key=lambda own: -own["gain"])
    if not helpful:
        return Regression(in_order)
    sums = _Sums(kept := [terms for _, terms in helpful], people, responses)
    together = sums.choose(np.outer(_FACTORS, np.concatenate([choice.ridges for choice, _ in helpful])))
    term_factors, item_factors = sums.factors(together)
    least = _PSEUDO_LIKES / max(likes.nnz, 1)
    return Regression(in_order, kept, term_factors, items, item_factors / (responses.usual + least)[:, None])


def _responses(likes: "sparse.csr_array[Any]", items: Ints) -> _Responses:
    sizes = np.diff(likes.indptr)
    shares, weights = sparse.csr_array(likes[:, items] / sizes[:, None]), sizes / (sizes + _FEW_LIKES)
    weights = weights / weights.mean()
    return _Responses(shares, weights, weights @ shares / len(weights))


class _Sums:
    """All that a fit needs, for each fold of people. So no choice goes through the people again."""

    def __init__(self, terms: Sequence[Terms], people: Sequence[Traits], responses: _Responses) -> None:
        shares, weights, usual = responses
        parts = [each.matrix(people) for each in terms]
        # Each trait is centred among those who have it, so that a missing one says nothing.
        totals = (weights @ each for each in parts)
        self._centring = linalg.block_diag(*(np.eye(len(own)) - own / own.sum() for own in totals))
        inputs, grams, products = sparse.hstack(parts, "csr"), [], []
        self._inputs, self._responses = inputs, responses
        for fold in range(_FOLDS):
            own = slice(fold, None, _FOLDS)
            gram, product = self._sums_of(inputs[own], _Responses(shares[own], weights[own], usual))
            grams.append(gram)
            products.append(product.astype(np.float32))
        self._gram: Floats = np.sum(grams, axis=0)
        self._product: Floats = np.sum(products, axis=0, dtype=np.float64)
        rests = (self._product - own for own in products)
        self._folds = [
            (gram, rest @ rest.T, rest @ own.T)
            for gram, own, rest in zip(grams, products, rests, strict=True)
        ]
        self._unit = float(usual @ usual) * len(weights)

    def choose(self, candidates: Floats) -> _Choice:
        """The ridges and the rank that remove the most error on held-out people."""
        choices = []
        for ridges in candidates:
            gains = np.array([self._gains(ridges, *each) for each in self._folds]) / self._unit
            rank = int(gains.sum(axis=0).argmax())
            choices.append(_Choice(float(gains[:, rank].sum()), ridges, rank + 1))
        return max(choices, key=lambda own: own.gain)

    def is_beyond_chance(self, ridges: Floats) -> bool:
        """A permutation test. The folds share most of their people, so their spread would be too small."""
        count, random = len(self._responses.weights), np.random.default_rng(0)

        def explained(inputs: "sparse.csr_array[Any]") -> float:
            gram, product = self._sums_of(inputs, self._responses)
            return float(np.trace(np.linalg.solve(gram + np.diag(ridges), product @ product.T)))

        # Logs, since the sums of squares are skewed.
        chance = np.log([explained(self._inputs[random.permutation(count)]) for _ in range(_SHUFFLES)])
        return bool(np.log(explained(self._inputs)) > chance.mean() + _DEVIATIONS * chance.std(ddof=1))

    def factors(self, choice: _Choice) -> tuple[Floats, Floats]:
        """Of the terms, and of the items."""
        axes = _axes(self._product @ self._product.T, self._gram, choice.ridges)[1][:, : choice.rank]
        return self._centring @ axes, self._product.T @ axes

    def _sums_of(self, inputs: "sparse.csr_array[Any]", responses: _Responses) -> tuple[Floats, Floats]:
        """Over these people: [term, term], and [term, item]."""
        (shares, weights, usual), centring = responses, self._centring
        weighted = sparse.csr_array(inputs * weights[:, None]).T
        beyond_usual = (weighted @ shares).toarray() - np.outer(weighted.sum(axis=1), usual)
        return centring.T @ (weighted @ inputs).toarray() @ centring, centring.T @ beyond_usual

    def _gains(self, ridges: Floats, gram: Floats, square: Floats, cross: Floats) -> Floats:
        """On one fold, for each rank."""
        sizes, axes = _axes(square, self._gram - gram, ridges)
        found: Floats = (axes * (2 * cross @ axes - sizes * (gram @ axes))).sum(axis=0).cumsum()
        return found


def _axes(square: Floats, gram: Floats, ridges: Floats) -> tuple[Floats, Floats]:
    """The combinations of terms that explain most, the best first, after how much each does."""
    sizes, axes = linalg.eigh(square, gram + np.diag(ridges))
    return sizes[::-1][:_MOST_RANK], axes[:, ::-1][:, :_MOST_RANK]
