"""Saying in plain words how a variant compares with the first, and how that is judged."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from app.events.tables import CLICK
from app.placements.outcomes.counting import EARLIER_DAYS
from app.placements.report_schemas import Outcome, Verdict
from app.placements.wording import amount, between, counted, roughly
from models.evaluation.experiments import Difference, Moments, difference


class Side(NamedTuple):
    name: str
    share: float
    is_holdout: bool
    judged: Moments
    uncapped: Moments

    @property
    def quoted(self) -> str:
        return f"“{self.name}”"


@dataclass(frozen=True)
class Judge:
    """What the verdicts of one report share."""

    goal: str
    follow_up_days: int | None  # None where only what came through the list is judged
    is_share: bool
    currency: str | None
    has_ended: bool
    rivals: int  # how many are compared with the first
    waiting: int = 0
    cap: float | None = None
    capped_users: int = 0
    has_earlier: bool = False  # whether anyone had spent anything before
    first_split: datetime | None = None  # when the same groups were first compared, if that was earlier
    has_returns: bool = False  # whether returns come off the goal

    def verdict(self, control: Side, other: Side) -> Verdict:
        if obstacle := self._obstacle(control, other):
            return Verdict(
                outcome="too_early", detail=obstacle, difference=None, interval=None, more_users=None
            )
        found, more = difference(control.judged, other.judged, self.rivals, is_share=self.is_share), None
        outcome: Outcome = "better" if found.low > 0 else "worse" if found.high < 0 else "too_early"
        figures = f"{self._means(other, control)} The difference very likely lies {self._range(found)}."
        if outcome == "too_early":
            opening = "The comparison ended too early" if self.has_ended else "It is too early"
            more, outlook = self._outlook(found, control, other)
            sentences = [f"{opening} to tell {other.quoted} from {control.quoted}: {figures}", outlook]
        elif control.is_holdout != other.is_holdout:
            sentences = self._against_holdout(found, control, other)
        else:
            sentences = [f"{other.quoted} is {outcome} than {control.quoted}: {figures}"]
        if self.cap is not None:
            sentences.append(f"One visitor counts for {self._cap} at most.")
            own, others = other.uncapped.mean(), control.uncapped.mean()
            if outcome != "too_early" and (own - others) * found.estimate < 0:
                sentences.append(
                    f"With no cap, a few large customers reverse the order: {amount(own, self.currency)} for "
                    f"each visitor in {other.quoted}, against {amount(others, self.currency)}."
                )
        if self.follow_up_days == 0:
            sentences.append("With no follow-up, the interval is approximate.")
        if self.follow_up_days is None and self.goal != CLICK:
            sentences.append(
                "This counts only what came through the lists, so it does not show their effect."
            )
        return Verdict(
            outcome=outcome,
            detail=" ".join(filter(None, sentences)),
            difference=found.estimate,
            interval=[found.low, found.high],
            more_users=more,
        )

    def method(self) -> str:
        goal = f"“{self.goal}”"
        if self.goal == CLICK:
            return (
                "The goal “click” is judged by the share of visitors who clicked one of the lists. "
                "That shows which list draws more clicks, and not which sells more."
            )
        if self.follow_up_days is None:
            return (
                "This comparison began before outcomes were kept. It is judged by the share of visitors "
                f"with a {goal} that came through a list, which is attribution and not effect."
            )
        what = f"share of visitors with a {goal}" if self.is_share else f"value of {goal} for each visitor"
        period = f"in the {counted(self.follow_up_days, 'day')} after" if self.follow_up_days else "since"
        before = f" {self.first_split:%Y-%m-%d}, when these variants first ran" if self.first_split else ""
        sentences = [
            f"The verdict compares the {what} {period} their first list, through a list or not.",
            "Returns are taken off purchases."
            if self.has_returns
            else f"No return is taken off, since {goal} is not a type of purchase.",
            "Visitors have had unequal times, so its interval is approximate." * (not self.follow_up_days),
            f"It is adjusted for what each had spent in the {EARLIER_DAYS} days before{before}."
            * self.has_earlier,
        ]
        if self.cap is not None:
            sentences.append(
                f"It counts a visitor for {self._cap} at most, a cap that is set from all variants together "
                f"and applies to {counted(self.capped_users, 'visitor')}. The totals have no cap."
            )
        return " ".join(filter(None, sentences))

    @property
    def _cap(self) -> str:
        return amount(cap := self.cap or 0, self.currency, 0 if cap >= 1 else None)

    def _obstacle(self, control: Side, other: Side) -> str | None:
        pair = f"{other.quoted} with {control.quoted}"
        if self.goal == CLICK and (control.is_holdout or other.is_holdout):
            return f"Clicks cannot compare {pair}, since a holdout has no list to click."
        if not (control.judged.users and other.judged.users):
            if self.has_ended:
                return f"The comparison ended too early to compare {pair}: both need visitors to judge."
            if self.waiting:
                days, users = counted(self.follow_up_days or 0, "day"), counted(self.waiting, "visitor")
                return f"It is too early to compare {pair}: the follow-up of {days} is not over for {users}."
            return f"It is too early to compare {pair}: both need visitors."
        if not (self.is_share or control.judged.yy or other.judged.yy):
            return (
                f"It is too early to compare {pair}: no “{self.goal}” of their judged visitors has a value."
            )
        return None

    def _against_holdout(self, found: Difference, control: Side, other: Side) -> list[str]:
        shown, held = (other, control) if control.is_holdout else (control, other)
        has_gained = (found.low > 0) == control.is_holdout
        low, high = sorted(map(abs, (found.low, found.high)))
        if self.is_share:
            effect = (
                f"{'raised' if has_gained else 'lowered'} the share of visitors with a “{self.goal}” by "
                f"{between(100 * low, 100 * high, None)} points"
            )
        else:
            effect = (
                f"{'added' if has_gained else 'lost'} {between(low, high, self.currency)} for each visitor"
            )
        means = f"{self._means(shown, held)[:-1]} in the holdout."
        if self.rivals > 1:
            return [f"The recommendations of {shown.quoted} {effect}: {means}"]
        return [f"Recommendations {effect}.", f"In {shown.quoted}, {means}"]

    def _means(self, one: Side, other: Side) -> str:
        own, others = one.judged.mean(), other.judged.mean()
        if self.is_share:
            return f"{100 * own:.3g}% of its visitors had a “{self.goal}”, against {100 * others:.3g}%."
        return (
            f"“{self.goal}” came to {amount(own, self.currency)} for each visitor, "
            f"against {amount(others, self.currency)}."
        )

    def _range(self, found: Difference) -> str:
        if self.is_share:
            return f"between {100 * found.low:+.3g} and {100 * found.high:+.3g} points"
        return between(found.low, found.high, self.currency)

    def _outlook(self, found: Difference, control: Side, other: Side) -> tuple[int | None, str]:
        """How many more users the placement needs, and a sentence on it."""
        if not (control.judged.yy or other.judged.yy):
            is_attributed = self.follow_up_days is None
            return None, "No such event has named one of these lists yet." if is_attributed else ""
        if found.more_users is None:
            return None, "Any difference is small." * (found.high - found.estimate <= found.sought)
        if self.has_ended:
            return None, ""
        if (more := roughly(found.more_users / (control.share + other.share) - self.waiting)) <= 0:
            return 0, "The visitors who are still waiting may be enough."
        if found.sought <= abs(found.estimate):
            return more, f"If the figures hold, about {more:,} more visitors are needed."
        size = f"{100 * found.sought:.2g} points" if self.is_share else amount(found.sought, self.currency)
        return more, f"About {more:,} more visitors would show a difference of {size}."
