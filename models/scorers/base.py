"""What a scorer is, and the user whom it scores items for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias, TypeVar, cast

import numpy as np

from models.compute.arrays import Arrays, Floats, Ints, Progress
from models.data.catalog import Catalog
from models.data.corpus import Corpus
from models.data.history import History
from models.data.profile import Profile
from models.data.ratings import Ratings
from models.data.scale import Scale
from models.ratings.fitting import Recipe

Features: TypeAlias = Mapping[str, Floats | float]  # by name: a value for each item, or one for all

_NONE = np.empty(0, dtype=np.int64)
_SAMPLE_USERS, _SAMPLE_RATINGS = 20_000, 3_000_000


@dataclass(frozen=True)
class Feature:
    """A named input of the ranker. Training starts from `weight`, and moves it within `bounds`."""

    name: str
    weight: float = 0.0
    bounds: tuple[float, float] = (-3.0, 3.0)
    # Fixed weights for a user without ratings, and for answers to questions. By default, the fitted one.
    for_new_users: float | None = None
    for_answers: float | None = None
    for_events: float = 0.0  # its weight in the network, if that has too little to learn from

    @property
    def is_fitted(self) -> bool:
        return self.bounds[0] < self.bounds[1]

    @property
    def is_used(self) -> bool:
        """In recommendations. Other lists name their own features."""
        return self.is_fitted or bool(self.weight or self.for_answers or self.for_new_users)


@dataclass(frozen=True)
class TrainingData:
    ratings: Corpus  # without any, the events as likes
    chosen: Corpus  # what people pick by themselves, events included; learn who knows what from these
    recipe: Recipe
    most_restarts: int | None
    onboarded: Sequence[Profile] = ()  # the picks and interests of linked users
    has_events: bool = False

    @cached_property
    def sample(self) -> Ratings:
        """A bounded random sample of the users of `chosen`, in this process."""
        share = min(_SAMPLE_USERS / self.chosen.user_count, _SAMPLE_RATINGS / len(self.chosen))
        return self.chosen.collect(np.random.default_rng(self.seed).random(self.chosen.user_count) < share)

    @property
    def seed(self) -> int:
        return self.recipe[0][0].seed


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """One part of a version. A frozen dataclass of arrays, whose first has a row for each item.

    Only `name`, `features`, `score` and a subclass's `fit` must be given.
    """

    name: ClassVar[str]
    features: ClassVar[tuple[Feature, ...]]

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


@dataclass(frozen=True, eq=False)
class CorpusScorer(Scorer):
    """A scorer that is fitted on who rated or chose what, in no order."""

    effort: ClassVar[float] = 0.0  # its share of training's time, for the progress bar
    in_trials: ClassVar[bool] = True  # false if no fitted weight and no metric depends on it

    @classmethod
    @abstractmethod
    def fit(cls, data: TrainingData, progress: Progress) -> Self: ...


Kind = TypeVar("Kind", bound=Scorer)


class Votes(NamedTuple):
    voters: Ints  # the rated, picked and visited items that speak for or against items like them
    votes: Floats  # 1 for a like, and below 0 for a dislike
    likes: Floats  # for each of the history's ratings, how far it is a like, from 0 to 1


class UserState:
    """One user, for one request. Each scorer's work on their history is done once, when first needed."""

    def __init__(
        self, history: History, votes: Votes, scorers: Mapping[str, Scorer], catalog: Catalog
    ) -> None:
        self.history = history
        self.voters, self.votes, self.likes = votes
        self.scorers = scorers
        self.catalog = catalog
        self._prepared: dict[str, Any] = {}

    def scorer(self, kind: type[Kind]) -> Kind:
        return cast(Kind, self.scorers[kind.name])

    def with_voters(self, voters: Ints, votes: Floats) -> "UserState":
        """The same user with further voters, which come first."""
        if not len(kept := np.flatnonzero(~np.isin(voters, self.voters))):
            return self
        both = np.concatenate([voters[kept], self.voters]), np.concatenate([votes[kept], self.votes])
        user = UserState(self.history, Votes(*both, self.likes), self.scorers, self.catalog)
        user._prepared = dict(self._prepared)  # so far only the rating posterior, which ignores voters
        return user

    def remember(self, scorer: Scorer, prepared: Any) -> None:
        self._prepared[scorer.name] = prepared

    def prepared(self, scorer: Scorer) -> Any:
        if scorer.name not in self._prepared:
            self._prepared[scorer.name] = scorer.prepare(self)
        return self._prepared[scorer.name]
