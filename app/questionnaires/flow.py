"""A questionnaire's steps, and what the visitor gave in those that ask for no rating."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Step = Literal["interests", "grid", "rating"]
Screen = dict[str, float]  # its items in their order, with their scores

SCREEN_SIZE = 12
# In place of a score, for an item that the visitor added from a search: a new one, or one passed over before.
_FOUND, _FOUND_AGAIN = -1.0, -2.0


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
    withdrawn: list[str] = field(default_factory=list)  # covers that were hidden while on the pending screen
    unrated: list[str] = field(default_factory=list)  # picks whose rating was undone
    passed: list[Step] = field(default_factory=list)  # closed without being shown
    skipped: list[Step] = field(default_factory=list)  # closed by a skip that answered no screen
    ticks: list[str] = field(default_factory=list)  # covers that were tapped on a screen still unanswered

    @property
    def is_plain(self) -> bool:
        return self.steps == ["rating"] and not (self.interests or self.picks or self.ticks or self.closed)

    @property
    def picks_and_ticks(self) -> dict[str, bool]:
        """A tick counts at once, since the visitor may leave without answering its screen."""
        return self.picks | dict.fromkeys(self.ticks, True)

    @property
    def answer_count(self) -> int:
        """For the onboarding figures, where a screen or a choice of interests is one answer."""
        return len(self.answered) + ("interests" in self.closed and bool(self.interests))

    @property
    def stages(self) -> list[str]:
        """Those that were reached, the pending one last. Each screen is a stage."""
        reached: list[str] = []
        for step in (each for each in self.steps if each not in self.passed):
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
        self.passed = [each for each in self.passed if each != step]
        self.skipped = [each for each in self.skipped if each != step]

    def skip(self, step: Step) -> None:
        if step == "grid" and self.ticks and self.screen:
            self.answer_screen()
        elif step == self.step and step not in self.closed:
            self.skipped.append(step)
        self.close(step)

    def pass_over(self, step: Step) -> None:
        if step == "interests" and step not in self.closed:
            self.passed.append(step)
        self.close(step)

    def tick(self, item: str, is_ticked: bool) -> None:
        """A tick can come late, as from a second tab. With no screen left to answer, it is a pick."""
        if not is_ticked:
            self.ticks = [each for each in self.ticks if each != item]
            if item in self.picks:
                self.picks[item] = False
        elif self.step is None or "grid" in self.closed or "grid" not in self.steps:
            self.picks[item] = True
        elif item not in self.ticks:
            self.ticks.append(item)

    def answer_screen(self) -> None:
        self.add_picks({item: item in self.ticks for item in self.screen})

    def add_picks(self, given: Mapping[str, bool]) -> None:
        """Naming an item of the pending screen answers it. Of its other items, the ticked ones are picked."""
        if not given.keys().isdisjoint(self.screen):
            given, self.ticks = {**given, **{item: True for item in self.ticks if item not in given}}, []
            self.picks |= dict.fromkeys(self.screen, False)
            found = {
                item: _FOUND_AGAIN if item in self.picks else _FOUND
                for item, is_picked in given.items()
                if item not in self.picks or is_picked > self.picks[item]
            }
            self.answered.append(
                self.screen | {item: found[item] for item in found if item not in self.screen}
            )
            self.screen, self.withdrawn = {}, []
        self.picks |= given
        self.unrated = [item for item in self.unrated if item not in given]

    def undo_pick(self, item: str) -> None:
        """Once the last screen has no pick left, it comes back."""
        self.picks.pop(item, None)
        if self.answered and self.picks.keys().isdisjoint(self.answered[-1]):
            self.undo_screens(len(self.answered))

    def undo_screens(self, number: int, *, keep_ticks: bool = False) -> None:
        """Take back this screen and all later ones, and show it again. The first is 1."""
        if undone := self.answered[number - 1 :]:
            picked = [item for item, is_picked in self.picks.items() if is_picked]
            for screen in reversed(undone):
                for item, score in screen.items():
                    if score == _FOUND_AGAIN:
                        self.picks[item] = False
                    else:
                        self.picks.pop(item, None)
            self.screen = {
                item: score for item, score in undone[0].items() if score not in (_FOUND, _FOUND_AGAIN)
            }
            del self.answered[number - 1 :]
            if keep_ticks:
                taken_back = (item for item in picked if not self.picks.get(item))
                self.ticks = list(dict.fromkeys([*taken_back, *self.ticks]))
        self.reopen("grid")
