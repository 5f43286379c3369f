"""Placing new items by their texts, and how much of a user's attention each is then expected to get."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Floats, Ints, Mask, Progress, between, find_sorted, round_to_float16
from models.compute.poisson import fit_poisson
from models.compute.top import best_eligible, leading
from models.data.biases import DAMPING
from models.data.catalog import Catalog, NewItems
from models.data.dataset import Dataset
from models.data.query import Query
from models.data.texts import ItemText, Texts
from models.scorers.base import SHORTLIST, Feature, Scorer, Shares
from models.scorers.content.index import TextIndex
from models.scorers.content.training import held_out_examples, rating_trust
from models.scorers.embedding import Embeddings
from models.scorers.neighbours.pairs import Neighbours
from models.scorers.neighbours.scorer import neighbours_of

# The weights of `inputs`, where too little can be held out to learn them.
_FIXED = np.array([0, 1, 0, 1.5, 0, 0, 0, 0.5, 0.5, 0, 0.5, 0, 0, 0, 0, 0])
MOST_ANCHORS = 100_000
_HELD_OUT, _MOST_HELD_OUT = 0.15, 1_000
_USUAL_TRUST = 0.5
_OF_NEIGHBOURS, _OF_TEXT, _OF_NEW_TEXT = 4.0, 1.5, 4.0  # in lists of similar items
# People have had their chance at a trained item, whereas all of a new one's audience is still to come.
_NOVELTY = 3.0
_NEW_ITEMS_SHARE = 0.15  # at most, of them all together: many items without an event are a back catalogue
_LARGEST_SHARE = 0.3
_POWER, _AS_COMPLEMENT = 2, 0.3
_PSEUDO_WEIGHT, _SURE = 0.1, 0.5


@dataclass(frozen=True, eq=False)
class ContentScorer(Scorer):
    """`text` is an item's mean similarity in text to the history's. It is for similar items."""

    name = "content"
    provides = (Feature("text", is_fixed=True, for_carts=_OF_TEXT),)
    turns = 3

    people: Ints  # of each item
    embeddings: Floats
    neighbours: Neighbours
    index: TextIndex
    sentence_model: str
    input_weights: Floats  # [without or with sentences, input]
    rating_trust: Floats  # the same two: how far a new item is rated as its neighbours are

    @classmethod
    def fit(cls, data: Dataset, progress: Progress) -> Self | None:
        """Some trained items are held out, and placed as if they were new."""
        if (found := data.shared(indexed)) is None:
            return None
        index, random = found.index, np.random.default_rng(data.seed)
        count = len(index.anchors)
        held = random.permutation(count)[: min(round(_HELD_OUT * count), _MOST_HELD_OUT)]
        for kind in range(1 + bool(found.sentence_model)) if len(held) else ():
            sentences = index.sentences[held] if kind else None
            new_items = found.among(index.anchors[held], index.matrix[held], sentences, held)
            if examples := held_out_examples(
                data.sample, new_items.rows, partial(found.inputs, new_items), _FIXED, random
            ):
                found.input_weights[kind] = fit_poisson(examples[0], examples[1], examples[2], _FIXED)
            if data.ratings is not None:
                found.rating_trust[kind] = rating_trust(new_items, data.ratings, _USUAL_TRUST)
        return cls(*(getattr(found, each.name) for each in fields(cls)))

    def place(self, rows: Ints, texts: Sequence[ItemText], sentences: Floats | None = None) -> NewItems:
        """Finds new items' nearest trained ones. Items that share nothing with any anchor are left out."""
        _, themselves = find_sorted(rows, self.index.anchors)
        return self.among(rows, self.index.vectors_of(texts), sentences, themselves)

    def among(self, rows: Ints, terms: Any, sentences: Floats | None, left_out: Ints) -> NewItems:
        """Like `place`, from vectors. `left_out` are positions of anchors that may not be neighbours."""
        places, similarities = self.index.nearest(terms, sentences, left_out)
        kept = similarities.max(axis=1) > 1e-3
        items, similarities = self.index.anchors[places[kept]], similarities[kept]
        weights = similarities**_POWER * (self.people[items] / (self.people[items] + 2)) + 1e-20
        totals = weights.sum(axis=1, keepdims=True)
        parts = (weights / totals).ravel().astype(np.float32), items.ravel()
        near = sparse.csr_array(
            (*parts, items.shape[1] * np.arange(len(items) + 1)), (len(items), len(self.people))
        )
        near.data[similarities.ravel() <= 0] = 0
        near.eliminate_zeros()
        vectors, size = near @ self.embeddings, self.index.sentences.shape[1]
        return NewItems(
            rows[kept],
            near,
            (totals / (totals + _PSEUDO_WEIGHT)).ravel(),
            vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9),
            near @ self._log_shares,
            terms[np.flatnonzero(kept)],
            np.zeros((len(items), size), np.float32)
            if sentences is None
            else sentences[kept].astype(np.float32),
            np.full(len(items), sentences is not None),
        )

    def shares(self, query: Query) -> Shares | None:
        if (new_items := query.catalog.live.new_items) is None:
            return None
        if query.relation == "complements":  # they go with a cart as their nearest do, and not by their texts
            return Shares(new_items.rows, _AS_COMPLEMENT * new_items.confidence)
        if query.is_cart:
            return self._like_cart(query, new_items)
        own, ratings, mass = query.summary, query.catalog.live.ratings, np.exp(new_items.log_shares).sum()
        if query.text is not None:  # a search needs only its matches, and of many only the likeliest
            if not len(found := np.flatnonzero(query.matched[new_items.rows])):
                return None
            new_items = new_items.part(found[leading(new_items.log_shares[found], SHORTLIST)])
        inputs = self.inputs(new_items, own.items[own.weights != 0], own.weights[own.weights != 0])
        logs = np.where(
            new_items.by_sentences, self.input_weights[1] @ inputs, self.input_weights[0] @ inputs
        )
        # Held-out items seldom match so weakly, as by a word's ending, so the weights are no guide there.
        logs += 3 * np.log(np.minimum(new_items.confidence / _SURE, 1))
        logs += math.log(min(_NOVELTY, _NEW_ITEMS_SHARE / mass))
        rated, places = find_sorted(new_items.rows, ratings.rows)
        logs[rated] -= np.log1p((ratings.counts - ratings.likes)[places] / DAMPING)
        return Shares(new_items.rows, np.exp(np.minimum(logs, math.log(_LARGEST_SHARE))))

    def inputs(self, new_items: NewItems, items: Ints, weights: Floats) -> Floats:
        """[input, placed item]: those of its log share, for a history of these items and weights."""
        own = weights @ self.embeddings[items]
        cosine = new_items.vectors @ (own / (np.linalg.norm(own) + 1e-9))
        near, chosen = self.neighbours.scores(items, weights), np.zeros(self.item_count, np.float32)
        chosen[items] = weights
        near[items] = 0.7 * weights
        length = np.log1p(np.count_nonzero(weights > 0))
        found = np.empty((len(_FIXED), len(cosine)), np.float32)
        found[0], found[1], found[2] = 1, new_items.log_shares, new_items.confidence
        found[3:7] = cosine, cosine * np.abs(cosine), cosine * new_items.confidence, cosine * length / 3
        found[7] = np.log1p(20 * np.maximum(new_items.near @ near, 0))
        found[8] = np.log1p(200 / (np.abs(weights).sum() + 3) * np.maximum(new_items.near @ chosen, 0))
        found[9] = length / 3
        terms, sentences = self.index.mean_of(items, weights)
        found[10] = np.log1p(200 * np.maximum(new_items.terms @ terms, 0))
        found[11] = 3 * (new_items.sentences @ sentences)
        found[12:] = found[[7, 8, 10, 11]] * found[9]
        return found

    def features(self, query: Query, items: Ints) -> list[Floats]:
        return [query.for_each(items, lambda each, own: each.shared(self._similarities)[own])]

    def propose(self, query: Query, eligible: Mask) -> Ints:
        found = [each.shared(self._similarities) for each in query]
        return np.array(
            [best_eligible(np.flatnonzero(own), own[own != 0], eligible, SHORTLIST) for own in found]
        )

    def likeness(self, catalog: Catalog, rows: Ints) -> tuple[Ints, Floats]:
        own, anchors = find_sorted(rows, self.index.anchors)
        terms, new_items = self.index.matrix[anchors], catalog.live.new_items
        new, places = catalog.live.find_new_items(rows)
        if new_items is not None and (is_new := rows[new] >= self.item_count).any():
            own = np.append(own, new[is_new])
            terms = sparse.vstack([terms, new_items.terms[places[is_new]]], "csr")
        return own, between((terms @ terms.T).toarray(), 0.25, 0.6)

    def _similarities(self, query: Query) -> Floats:
        """A cart's new item has no neighbours. So its text counts more, and its nearest lend theirs."""
        found, terms = np.zeros(self.item_count, np.float32), query.shared(self._terms)
        used = np.flatnonzero(terms)
        found[self.index.anchors] = terms[used] @ self.index.inverted[used]
        if not len(query.summary.items) and (near := query.catalog.live.nearest(query.positives)):
            items, weights = map(np.array, zip(*near, strict=True))
            found = _OF_NEW_TEXT * found + self.neighbours.scores(items, weights)
            found[items] += 1
        return found

    def _terms(self, query: Query) -> Floats:
        """The mean of the history's texts, those of new items too."""
        own, new_items = query.summary, query.catalog.live.new_items
        terms = self.index.mean_of(own.items, own.weights)[0]
        if new_items is not None and len(new := query.positives[query.positives >= self.item_count]):
            terms *= 1 - len(new) / len(query.positives)
            terms += new_items.terms[query.catalog.live.find_new_items(new)[1]].sum(axis=0) / len(
                query.positives
            )
        return terms

    def _like_cart(self, query: Query, new_items: NewItems) -> Shares:
        """A new item is as similar as the trained items that it lies among, plus its text's likeness."""
        near = self.neighbours.scores(query.summary.items, query.summary.weights)
        near[query.summary.items] = 1
        trained = _OF_NEIGHBOURS * near + _OF_TEXT * query.shared(self._similarities)
        found = new_items.confidence**0.5 * (new_items.near @ trained)
        found += (_OF_NEIGHBOURS + _OF_TEXT) * (new_items.terms @ query.shared(self._terms))
        return Shares(new_items.rows[found > 0], np.exp(found[found > 0]))

    @cached_property
    def _log_shares(self) -> Floats:
        logs: Floats = np.log((self.people + 0.5) / (self.people.sum() + 1))
        return logs


def indexed(data: Dataset) -> ContentScorer | None:
    """The scorer with the usual weights. None without texts, and for a trial, which has no new items."""
    ids = () if data.is_trial else data.items.at(np.argsort(-data.people, kind="stable"))
    texts = data.described.texts(ids, MOST_ANCHORS) if ids else Texts()
    if not len(anchors := np.sort(data.items.positions(texts.by_item))):
        return None
    ids, size = data.items.at(anchors), len(next(iter(texts.sentences.values()), ()))
    embeddings = Embeddings.of(data)
    sentences = round_to_float16(np.array([texts.sentences.get(item, np.zeros(size)) for item in ids]))
    index = TextIndex.of(
        anchors, [texts.by_item[each] for each in ids], sentences, embeddings.directions(anchors)
    )
    weights, trust = np.array([_FIXED] * 2, np.float32), np.full(2, _USUAL_TRUST)
    tables = data.people, embeddings.vectors, data.shared(neighbours_of), index
    return ContentScorer(*tables, texts.sentence_model if size else "", weights, trust)
