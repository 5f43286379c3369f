"""A user's ratings and answers, by item id."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Profile:
    """Ratings that the user volunteered, and replies to questions, where None is "don't know it"."""

    ratings: Mapping[str, float] = field(default_factory=dict)
    answers: Mapping[str, float | None] = field(default_factory=dict)
    times: Mapping[str, int] = field(default_factory=dict)  # microseconds since 1970, where they are known

    @property
    def rated(self) -> dict[str, float]:
        """All ratings. An answer replaces a volunteered rating, but "don't know" removes nothing."""
        return {**self.ratings, **{item: value for item, value in self.answers.items() if value is not None}}

    @property
    def seen(self) -> set[str]:
        """The items that must not be asked about again."""
        return {*self.ratings, *self.answers}
