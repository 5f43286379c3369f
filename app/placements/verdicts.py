"""Saying in plain words how a variant compares with the first."""

from app.placements.report_schemas import Outcome, Verdict
from models.evaluation.experiments import Arm, difference


def verdict(names: tuple[str, str], arms: tuple[Arm, Arm], goal: str, rivals: int, reach: float) -> Verdict:
    """The first of each pair is the control. `reach` is the two variants' share of all users."""
    control, other = (f"“{name}”" for name in names)
    if not (arms[0].users and arms[1].users):
        detail = f"It is too early to compare {other} with {control}: both need users."
        return Verdict(outcome="too_early", detail=detail, difference=None, interval=None, more_users=None)
    found, more = difference(*arms, comparisons=rivals), None
    shares = [f"{100 * arm.converted / arm.users:.3g}%" for arm in arms]
    figures = (
        f"{shares[1]} of its users had a “{goal}”, against {shares[0]}. "
        f"The difference very likely lies between {100 * found.low:+.3g} and {100 * found.high:+.3g} points."
    )
    outcome: Outcome = "better" if found.low > 0 else "worse" if found.high < 0 else "too_early"
    if outcome != "too_early":
        detail = f"{other} is {outcome} than {control}: {figures}"
    else:
        detail = f"It is too early to tell {other} from {control}: {figures} "
        if not arms[0].converted + arms[1].converted:
            detail += "No such event has named one of these lists yet."
        elif found.more_users is None:
            detail += "Any difference is small."
        else:
            more = int(float(f"{found.more_users / reach:.2g}"))
            if found.sought > abs(found.estimate):
                detail += (
                    f"About {more:,} more users would show a difference of {100 * found.sought:.2g} points."
                )
            else:
                detail += f"If the figures hold, about {more:,} more users are needed."
    return Verdict(
        outcome=outcome,
        detail=detail,
        difference=found.estimate,
        interval=[found.low, found.high],
        more_users=more,
    )
