"""What the catalogue says about an item."""

from typing import NamedTuple


class ItemText(NamedTuple):
    title: str = ""
    labels: tuple[str, ...] = ()  # the subtitle and short text attributes, such as an author or a brand
    categories: tuple[str, ...] = ()
    description: str = ""

    def as_prose(self) -> str:
        parts = self.title, ", ".join(self.labels), ", ".join(self.categories), self.description
        return ". ".join(filter(None, parts))
