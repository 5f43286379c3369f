"""What training asks of the ratings, so that it is the same code in one process and on a cluster."""

from typing import Protocol

import numpy as np

from models.arrays import Floats, Ints, Mask
from models.compute.shards import Shards
from models.data.categories import Categories
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary

_LEAST_RATINGS, _RATINGS_PER_ITEM = 100_000, 32
_ASKED_PER_ITEM = 10  # enough to place an item that nobody has volunteered a rating of
_ENOUGH_VOLUNTEERED = 5_000


class Corpus(Protocol):
    """`Ratings` is one. Only counts are at hand; the ratings themselves are reached through shards."""

    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def categories(self) -> Categories: ...

    @property
    def user_count(self) -> int: ...

    @property
    def item_count(self) -> int: ...

    @property
    def per_user(self) -> Ints: ...

    @property
    def per_item(self) -> Ints: ...

    @property
    def likes_per_item(self) -> Floats: ...

    @property
    def asked_per_item(self) -> Ints: ...

    @property
    def per_bin(self) -> Ints: ...

    def __len__(self) -> int: ...

    @property
    def process_count(self) -> int: ...

    def shards(self, least_ratings: int | None = None) -> Shards[Ratings]:
        """Runs of users. Without a size, one for each process."""

    def of_users(self, chosen: Mask) -> "Corpus":
        """Some users, left where they are."""

    def thinned(self, shares: Floats) -> "Corpus":
        """The volunteered ratings, and each item's share of its asked ones."""

    def collect(self, chosen: Mask) -> Ratings:
        """A few users, brought into this process."""


def chosen_ratings(corpus: Corpus) -> Corpus:
    """The ratings that show what people pick by themselves, for all that is learned from who rated what.

    Asking about an item must not make it popular, or it would be asked about ever more. So few of its
    answers count, unless there is little else to go on.
    """
    asked = corpus.asked_per_item
    if not asked.any():
        return corpus
    least = 1 - (len(corpus) - asked.sum()) / _ENOUGH_VOLUNTEERED
    return corpus.thinned(np.maximum(_ASKED_PER_ITEM / np.maximum(asked, 1), least))


def shards_for_item_sums(corpus: Corpus, least_ratings: int = _LEAST_RATINGS) -> Shards[Ratings]:
    """Each shard hands back a row for every item, which pays only if it has many ratings for each."""
    return corpus.shards(max(least_ratings, _RATINGS_PER_ITEM * corpus.item_count))
