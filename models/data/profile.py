"""A user's ratings, answers and events, by item id."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from models.data.events import Event


@dataclass(frozen=True)
class Profile:
    """Ratings that the user volunteered, and replies to questions, where None is "don't know it"."""

    ratings: Mapping[str, float] = field(default_factory=dict)
    answers: Mapping[str, float | None] = field(default_factory=dict)
    times: Mapping[str, int] = field(default_factory=dict)  # microseconds since 1970, where they are known
    picks: Mapping[str, bool] = field(default_factory=dict)  # the covers shown, and whether each was tapped
    interests: Sequence[str] = ()  # categories that the user says they like
    events: Sequence[Event] = ()  # those that show interest, oldest first
    disliked: Collection[str] = ()  # items whose newest event says so
    excluded: Collection[str] = ()  # items that an event keeps out of lists

    @property
    def rated(self) -> dict[str, float]:
        """All ratings. An answer replaces a volunteered rating, but "don't know" removes nothing."""
        return {**self.ratings, **{item: value for item, value in self.answers.items() if value is not None}}

    @property
    def picked(self) -> list[str]:
        """The covers that were tapped."""
        return [item for item, is_picked in self.picks.items() if is_picked]

    @property
    def seen(self) -> set[str]:
        """The items that must not be asked about again."""
        return {*self.ratings, *self.answers}

    @property
    def shown(self) -> set[str]:
        """The items that must not be in a grid again."""
        return {
            *self.ratings,
            *self.answers,
            *self.picks,
            *self.disliked,
            *(each.item for each in self.events),
        }

    @property
    def known(self) -> set[str]:
        """The items that lists leave out."""
        return {*self.rated, *self.excluded, *self.disliked, *self.picked}

    def met(self, least_liked: float) -> list[str]:
        """The items that were visited, newest first, or else liked or picked."""
        liked = (item for item, rating in self.rated.items() if rating >= least_liked)
        return list(dict.fromkeys([*(each.item for each in reversed(self.events)), *liked, *self.picked]))

    def without_regrets(self, most_disliked: float) -> "Profile":
        """Without the events on items that were rated so low, such as a purchase that disappointed."""
        rated = self.rated
        kept = [each for each in self.events if rated.get(each.item, math.inf) > most_disliked]
        return replace(self, events=kept)
