"""The lists that a version gives, by item id."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from models.compute.arrays import Mask

Why: TypeAlias = Literal[
    "similar",
    "next_in_series",
    "due_again",
    "bought_before",
    "seen_before",
    "interest",
    "complement",
    "alternative",
    "new",
    "popular",
    "trending",
    "pinned",
    "exact_match",
    "match",
    "partial_match",
]


@dataclass
class Ranking:
    items: list[str]
    scores: list[float]
    why: Sequence[Why] = ()  # empty for questions


@dataclass(kw_only=True)
class Recommendations(Ranking):
    ratings: Sequence[float | None]
    because: list[list[str]]
    interests: list[list[str]]  # of each item's categories, those that the user named or surely loves
    is_personal: bool  # whether the user liked anything that the version could go by


@dataclass(kw_only=True)
class Found(Ranking):
    rows: Mask  # all that the list holds, on any page


@dataclass(kw_only=True)
class BoughtAgain(Ranking):
    counts: list[int]
    last_times: list[int]
    due_times: list[int | None]
