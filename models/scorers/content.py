"""Placing new items by their texts, and how much of a user's attention each is then expected to get."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from models.compute.arrays import Arrays, Floats, Ints, find_sorted, prefixed, under
from models.content.index import TextIndex
from models.data.news import Placed
from models.data.scale import Scale
from models.data.texts import ItemText
from models.data.vocabulary import Vocabulary
from models.scorers.base import Feature, Features, Scorer, UserState
from models.scorers.embedding import EmbeddingScorer
from models.scorers.events.embedding import EventEmbeddingScorer
from models.scorers.neighbours import NeighbourScorer

# The inputs of a new item's log share, and their weights where too little can be held out to learn them.
INPUTS = {
    "one": 0.0,
    "popularity": 1.0,
    "confidence": 0.0,
    "cosine": 1.5,
    "cosine_squared": 0.0,
    "sure_cosine": 0.0,
    "long_cosine": 0.0,
    "neighbours": 0.5,
    "own": 0.5,
    "length": 0.0,
    "terms": 0.5,
    "sentences": 0.0,
    "long_neighbours": 0.0,
    "long_own": 0.0,
    "long_terms": 0.0,
    "long_sentences": 0.0,
}
_POWER = 2
_PSEUDO_WEIGHT, _SURE = 0.1, 0.5


@dataclass(frozen=True, eq=False)
class ContentScorer(Scorer):
    """`text` is an item's mean similarity in text to the user's voters. It is for similar items."""

    name = "content"
    features = (Feature("text", 0.0, (0.0, 0.0)),)

    people: Floats  # of each item
    index: TextIndex
    sentence_model: str
    input_weights: Floats  # [without or with sentences, one of INPUTS]
    rating_trust: Floats  # the same two: how far a new item is rated as its neighbours are

    def place(
        self,
        scorers: Mapping[str, Scorer],
        rows: Ints,
        texts: Sequence[ItemText],
        sentences: Floats | None = None,
    ) -> Placed:
        """Items that share nothing with any anchor are left out."""
        _, themselves = find_sorted(rows, self.index.anchors)
        return self.among(scorers, rows, self.index.vectors_of(texts), sentences, themselves)

    def among(
        self,
        scorers: Mapping[str, Scorer],
        rows: Ints,
        terms: "sparse.csr_array[Any]",
        sentences: Floats | None,
        left_out: Ints | None = None,
    ) -> Placed:
        """`left_out` are positions among the anchors."""
        places, similarities = self.index.nearest(terms, sentences, left_out)
        kept = similarities.max(axis=1) > 1e-3
        items, similarities = self.index.anchors[places[kept]], similarities[kept]
        weights = similarities**_POWER * (self.people[items] / (self.people[items] + 2)) + 1e-20
        totals = weights.sum(axis=1, keepdims=True)
        parts = (weights / totals).ravel().astype(np.float32), items.ravel()
        near = sparse.csr_array(
            (*parts, np.arange(len(items) + 1) * items.shape[1]), shape=(len(items), self.item_count)
        )
        near.data[similarities.ravel() <= 0] = 0
        near.eliminate_zeros()
        vectors, size = near @ embeddings_of(scorers), self.index.sentences.shape[1]
        return Placed(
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

    def log_shares(
        self, scorers: Mapping[str, Scorer], placed: Placed, voters: Ints, votes: Floats
    ) -> Floats:
        """The log of the share of this user's next items that each placed item is expected to be."""
        inputs = self.inputs(scorers, placed, voters, votes)
        logs: Floats = np.where(
            placed.by_sentences, self.input_weights[1] @ inputs, self.input_weights[0] @ inputs
        )
        # Held-out items seldom match so weakly, as by a word's ending, so the weights are no guide there.
        logs += 3 * np.log(np.minimum(placed.confidence / _SURE, 1))
        return logs

    def inputs(self, scorers: Mapping[str, Scorer], placed: Placed, voters: Ints, votes: Floats) -> Floats:
        """[one of INPUTS, placed item]"""
        own = votes @ embeddings_of(scorers)[voters]
        cosine = placed.vectors @ (own / (np.linalg.norm(own) + 1e-9))
        table = scorers[NeighbourScorer.name]
        assert isinstance(table, NeighbourScorer)
        near, voted = table.table.scores(voters, votes), np.zeros(self.item_count, np.float32)
        voted[voters] = votes
        near[voters] = 0.7 * votes
        length = np.log1p(np.count_nonzero(votes > 0))
        found = np.empty((len(INPUTS), len(cosine)), np.float32)
        found[0], found[1], found[2] = 1, placed.log_shares, placed.confidence
        found[3:7] = cosine, cosine * np.abs(cosine), cosine * placed.confidence, cosine * length / 3
        found[7] = np.log1p(20 * np.maximum(placed.near @ near, 0))
        found[8] = np.log1p(200 / (np.abs(votes).sum() + 3) * np.maximum(placed.near @ voted, 0))
        found[9] = length / 3
        terms, sentences = self.index.mean_of(voters, votes)
        found[10] = np.log1p(200 * np.maximum(placed.terms @ terms, 0))
        found[11] = 3 * (placed.sentences @ sentences)
        found[12:] = found[[7, 8, 10, 11]] * found[9]
        return found

    def prepare(self, user: UserState) -> Floats:
        found, terms = np.zeros(self.item_count, np.float32), self.index.mean_of(user.voters, user.votes)[0]
        used = np.flatnonzero(terms)
        found[self.index.anchors] = terms[used] @ self.index.inverted[used]
        return found

    def score(self, user: UserState, items: Ints) -> Features:
        return {"text": user.prepared(self)[items]}

    @cached_property
    def _log_shares(self) -> Floats:
        logs: Floats = np.log((self.people + 0.5) / (self.people.sum() + 1))
        return logs

    def to_arrays(self) -> Arrays:
        index = {field.name: getattr(self.index, field.name) for field in fields(TextIndex)}
        index |= {name: index[name].astype(np.float16) for name in ("values", "sentences")}
        own = {name: getattr(self, name) for name in ("people", "input_weights", "rating_trust")}
        return own | prefixed("index/", index) | {"model": Vocabulary([self.sentence_model]).to_array()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        (model,) = Vocabulary.from_array(arrays["model"]).ids
        index = TextIndex(**under("index/", arrays))
        return cls(arrays["people"], index, model, arrays["input_weights"], arrays["rating_trust"])


def embeddings_of(scorers: Mapping[str, Scorer]) -> Floats:
    """The items' embeddings: those from events if the version has them, since they are richer."""
    scorer = scorers.get(EventEmbeddingScorer.name) or scorers[EmbeddingScorer.name]
    assert isinstance(scorer, EventEmbeddingScorer | EmbeddingScorer)
    return scorer.vectors
