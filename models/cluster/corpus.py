"""Ratings partitioned over a cluster by ranges of users. This process holds only their counts."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.cluster.shards import Cluster, ClusterShards
from models.data.categories import Categories
from models.data.ratings import Ratings, RatingsBuilder
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

Loader = Callable[[], RatingsBuilder]
Describe = Callable[[Vocabulary], tuple[Scale, Mapping[str, Collection[str]]]]


class ClusterCorpus:
    def __init__(
        self, pieces: ClusterShards[Ratings], vocabulary: Vocabulary, scale: Scale, categories: Categories
    ) -> None:
        self._pieces, self.vocabulary, self.scale, self.categories = pieces, vocabulary, scale, categories
        per_user, self.per_item, self.per_bin, self.asked_per_item = pieces.total(_counts)
        self.per_user: Ints = np.concatenate(per_user)
        self.user_count, self.item_count = len(self.per_user), len(vocabulary)
        self.process_count = len(pieces.held)

    @classmethod
    def load(cls, cluster: Cluster, loaders: Sequence[Loader], describe: Describe) -> Self:
        """Load on the workers.

        Each loader reads the next range of users; `describe` gives scale and categories.
        """
        builders = cluster.load([partial(_load, rank, loader) for rank, loader in enumerate(loaders)])
        item_ids, user_counts = builders.total(_contents)
        vocabulary = Vocabulary(set(item_ids))
        scale, listed = describe(vocabulary)
        pieces = builders.map(_build, scale, vocabulary, user_counts)
        return cls(pieces, vocabulary, scale, Categories.of(vocabulary, listed))

    def __len__(self) -> int:
        return int(self.per_bin.sum())

    @cached_property
    def likes_per_item(self) -> Floats:
        return self._pieces.total(_likes)

    def shards(self, least_ratings: int | None = None) -> ClusterShards[Ratings]:
        return self._pieces.split(Ratings.shards, least_ratings)

    def of_users(self, chosen: Mask) -> "ClusterCorpus":
        return ClusterCorpus(
            self._pieces.map(_of_users, chosen), self.vocabulary, self.scale, self.categories
        )

    def thinned(self, shares: Floats) -> "ClusterCorpus":
        pieces = self._pieces.map(Ratings.thinned, shares)
        return ClusterCorpus(pieces, self.vocabulary, self.scale, self.categories)

    def collect(self, chosen: Mask) -> Ratings:
        columns: tuple[list[Any], ...] = self._pieces.total(_columns, chosen)
        items, values, bins, asked = (np.concatenate(column) for column in columns)
        starts = np.concatenate([[0], self.per_user[chosen].cumsum()])
        return Ratings(starts, items, values, bins, self.vocabulary, self.scale, self.categories, asked=asked)


def _load(rank: int, loader: Loader) -> tuple[int, RatingsBuilder]:
    return rank, loader()


def _contents(loaded: tuple[int, RatingsBuilder]) -> tuple[list[str], list[int]]:
    return list(loaded[1].item_ids), [loaded[1].user_count]


def _build(
    loaded: tuple[int, RatingsBuilder], scale: Scale, vocabulary: Vocabulary, user_counts: list[int]
) -> Ratings:
    rank, builder = loaded
    return replace(builder.build(scale, vocabulary), first_user=sum(user_counts[:rank]))


def _counts(piece: Ratings) -> tuple[list[Ints], Ints, Ints, Ints]:
    return [piece.per_user], piece.per_item, piece.per_bin, piece.asked_per_item


def _likes(piece: Ratings) -> Floats:
    return piece.likes_per_item


def _of_users(piece: Ratings, chosen: Mask) -> Ratings:
    first = piece.first_user
    own = piece.of_users(chosen[first : first + piece.user_count])
    return replace(own, first_user=int(chosen[:first].sum()))


def _columns(piece: Ratings, chosen: Mask) -> tuple[list[Ints], list[Floats], list[Ints], list[Mask]]:
    own = _of_users(piece, chosen)
    asked = np.zeros(len(own), dtype=np.bool_) if own.asked is None else own.asked
    return [own.items], [own.values], [own.bins], [asked]
