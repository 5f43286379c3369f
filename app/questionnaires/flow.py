"""A questionnaire's steps, and what the visitor gave in those that ask for no rating."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Step = Literal["interests", "grid", "rating"]
Screen = dict[str, float]  # its items in their order, with their scores

SCREEN_SIZE = 12
_FOUND = -1.0  # in place of a score, for an item that the visitor added from a search


@dataclass
class Flow:
    """It is stored as JSON, so its fields' names must stay."""

    steps: list[Step] = field(default_factory=lambda: ["rating"])
    max_screens: int = 3
    step: Step | None = "rating"  # the pending one
    closed: list[Step] = field(default_factory=list)  # answered or skipped
    interests: list[str] = field(default_factory=list)
    picks: dict[str, bool] = field(default_factory=dict)  # oldest first
    screen: Screen = field(default_factory=dict)  # the pending one
    answered: list[Screen] = field(default_factory=list)  # each with the items that came with it

    @property
    def is_plain(self) -> bool:
        return self.steps == ["rating"] and not (self.interests or self.picks or self.closed)

    @property
    def answer_count(self) -> int:
        """For the onboarding figures, where a screen or a choice of interests is one answer."""
        return len(self.answered) + ("interests" in self.closed and bool(self.interests))

    @property
    def stages(self) -> list[str]:
        """Those that were reached, the pending one last. Each screen is a stage."""
        reached: list[str] = []
        for step in self.steps:
            screens = len(self.answered) + (self.step == "grid")
            reached += [f"grid {n + 1}" for n in range(screens)] if step == "grid" else [step]
            if step == self.step:
                break
        return reached

    def close(self, step: Step) -> None:
        if step not in self.closed:
            self.closed.append(step)

    def reopen(self, step: Step) -> None:
        self.closed = [each for each in self.closed if each != step]

    def add_picks(self, given: Mapping[str, bool]) -> None:
        """Naming an item of the pending screen answers it. Its other items count as not picked."""
        if not given.keys().isdisjoint(self.screen):
            self.picks |= dict.fromkeys(self.screen, False)
            self.answered.append(self.screen | {item: _FOUND for item in given if item not in self.picks})
            self.screen = {}
        self.picks |= given

    def undo_pick(self, item: str) -> None:
        """Once the last screen has no pick left, it comes back."""
        self.picks.pop(item, None)
        if self.answered and self.picks.keys().isdisjoint(self.answered[-1]):
            self.undo_screens(len(self.answered))

    def undo_screens(self, number: int) -> None:
        """Take back this screen and all later ones, and show it again. The first is 1."""
        if undone := self.answered[number - 1 :]:
            self.picks = {
                item: each for item, each in self.picks.items() if not any(item in own for own in undone)
            }
            self.screen = {item: score for item, score in undone[0].items() if score != _FOUND}
            del self.answered[number - 1 :]
        self.reopen("grid")
