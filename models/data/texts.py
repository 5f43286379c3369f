"""What the catalogue says about an item."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from models.compute.arrays import Floats


class ItemText(NamedTuple):
    title: str = ""
    labels: tuple[str, ...] = ()  # the subtitle and short text attributes, such as an author or a brand
    categories: tuple[str, ...] = ()
    description: str = ""

    @property
    def kinds(self) -> tuple[str, ...]:
        return self.labels + self.categories

    def as_prose(self) -> str:
        parts = self.title, ", ".join(self.labels), ", ".join(self.categories), self.description
        return ". ".join(filter(None, parts))


class Texts(NamedTuple):
    """The texts of the items that have any, and their sentence embeddings."""

    by_item: Mapping[str, ItemText] = {}
    sentences: Mapping[str, Floats] = {}
    sentence_model: str = ""


# Gives the texts of at most so many of these items, preferring the first.
TextSource: TypeAlias = Callable[[Sequence[str], int], Texts]


def texts_from(by_item: Mapping[str, ItemText]) -> TextSource:
    def first(ids: Sequence[str], most: int) -> Texts:
        return Texts({item: by_item[item] for item in [each for each in ids if each in by_item][:most]})

    return first


NO_TEXTS = texts_from({})
