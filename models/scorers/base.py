"""What a scorer is, and the user whom it scores items for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, TypeAlias, TypeVar, cast

import numpy as np

from models.arrays import Arrays, Floats, Ints, Progress
from models.data.catalog import Catalog
from models.data.corpus import Corpus
from models.data.history import History
from models.data.scale import Scale
from models.fitting import Recipe

Features: TypeAlias = Mapping[str, Floats | float]  # by name: a value for each item, or one for all

_NONE = np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class Feature:
    """A named input of the ranker. Training starts from `weight`, and moves it within `bounds`."""

    name: str
    weight: float = 0.0
    bounds: tuple[float, float] = (-3.0, 3.0)
    # Fixed weights for a user without ratings, and for answers to questions. By default, the fitted one.
    for_new_users: float | None = None
    for_answers: float | None = None

    @property
    def is_used(self) -> bool:
        """In recommendations. Other lists name their own features."""
        return self.bounds != (0, 0)


@dataclass(frozen=True)
class TrainingData:
    ratings: Corpus
    chosen: Corpus  # those that show what people pick by themselves; learn who knows what from these
    recipe: Recipe
    most_restarts: int | None

    @property
    def seed(self) -> int:
        return self.recipe[0][0].seed


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """One part of a version. A frozen dataclass of arrays, whose first has a row for each item.

    Only `name`, `features`, `fit` and `score` must be given.
    """

    name: ClassVar[str]
    features: ClassVar[tuple[Feature, ...]]
    effort: ClassVar[float] = 0.0  # its share of training's time, for the progress bar

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self: ...

    @abstractmethod
    def score(self, user: "UserState", items: Ints) -> Features:
        """The features of items that it was trained on. An item's must not depend on the other `items`."""

    def score_new(self, user: "UserState", items: Ints) -> Features:
        """The same for new items, which are rows of `user.catalog`."""
        return {feature.name: 0.0 for feature in self.features}

    def bound(self, user: "UserState", items: Ints) -> Features | None:
        """If `score` is slow: quick upper bounds. It is then asked only for items that can make the page."""
        return None

    def bound_new(self, user: "UserState", items: Ints) -> Features | None:
        """The same for `score_new`."""
        return None

    def propose(self, user: "UserState") -> Ints:
        """Candidates beyond the most rated, for a catalogue that is too large to score whole."""
        return _NONE

    def prepare(self, user: "UserState") -> Any:
        """What its other methods share for one user. They get it from `user.prepared(self)`."""
        return None

    @property
    def item_count(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def to_arrays(self) -> Arrays:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, scale: Scale | None) -> Self:
        return cls(**arrays)


Kind = TypeVar("Kind", bound=Scorer)


class UserState:
    """One user, for one request. Each scorer's work on their history is done once, when first needed."""

    def __init__(
        self, history: History, votes: Floats, scorers: Mapping[str, Scorer], catalog: Catalog
    ) -> None:
        self.history = history
        self.votes = votes  # how far each rating speaks for items like its own; 1 for a like
        self.scorers = scorers
        self.catalog = catalog
        self._prepared: dict[str, Any] = {}

    def scorer(self, kind: type[Kind]) -> Kind:
        return cast(Kind, self.scorers[kind.name])

    def prepared(self, scorer: Scorer) -> Any:
        if scorer.name not in self._prepared:
            self._prepared[scorer.name] = scorer.prepare(self)
        return self._prepared[scorer.name]
