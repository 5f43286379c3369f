"""How often simulated experiments are judged rightly, and how many users a lift in revenue needs.

.venv/bin/python -m benchmarks.verdicts [--runs 1000]

Each runs for 28 days and is looked at daily. `tests/models/evaluation/shoppers.py` describes the shop.
"""

import argparse

import numpy as np

from models.evaluation.experiments import Moments, users_needed
from tests.models.evaluation import shoppers as shop

_LIFT = 0.05
_WAYS = (("value", True), ("value", False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=1_000, help="fewer are made of the largest")
    runs, random = parser.parse_args().runs, np.random.default_rng(2027)
    print(
        "| Visitors | Control | Planted | Runs | Right at every look: `rate` | `value` |\n" + "|---" * 6 + "|"
    )
    for count, share, lift, by in (
        *((count, share, 0, "orders") for count in (2_000, 50_000) for share in (0.5, 0.1)),
        (50_000, 0.1, 0.2, "orders"),
        (50_000, 0.5, 0.2, "baskets"),
        (500_000, 0.5, _LIFT, "orders"),
        (500_000, 0.5, 0.2, "orders"),
    ):
        truth = shop.true_differences(lift, by, share) if lift else (0, 0)
        own = runs if count < 500_000 else runs // 5
        right = np.mean(
            [_covers(shop.shoppers(random, count, share, lift, by), truth) for _ in range(own)], axis=0
        )
        planted = f"{lift:+.0%} in {by}" if lift else "Nothing"
        print(
            f"| {count:,} | {share:.0%} | {planted} | {own:,} | {right[0]:.1%} | {right[1]:.1%} |", flush=True
        )

    print(
        "\n| Control | CUPED | The form's estimate | Found with so many | 80% found by |\n" + "|---" * 5 + "|"
    )
    _, y, x = shop.judged_on(shop.shoppers(random, 200_000), shop.FOLLOW_UP + shop.DAYS)
    [usual] = shop.capped([shop.group_of(y, x)], "value")
    for share in (0.5, 0.1):
        for way, sums in zip(_WAYS, (usual, Moments(*usual[:3])), strict=True):
            needed = users_needed(sums, [share, 1 - share], _LIFT, is_share=False) or 0
            found = np.array([_found_at(random, needed, share, way) for _ in range(runs // 10)])
            enough = np.quantile(found, 0.8, method="higher")
            figures = f"{needed:,} | {np.mean(found <= needed):.0%} | {enough:,.0f}"
            print(f"| {share:.0%} | {'With' if way[1] else 'Without'} | {figures} |", flush=True)


def _covers(people: shop.Shoppers, truth: tuple[float, float]) -> np.ndarray:
    found = [
        [each.low <= own <= each.high for each, own in zip(look, truth, strict=True)]
        for look in shop.looks(people)
    ]
    return np.all(found, axis=0)


def _found_at(random: np.random.Generator, needed: int, share: float, way: tuple[str, bool]) -> float:
    """How many judged users the first verdict took, in a run that is a third longer than the estimate."""
    people = shop.shoppers(random, needed * 4 // 3, share, _LIFT)
    for day, (found,) in enumerate(shop.looks(people, [way]), shop.FOLLOW_UP):
        if found.low > 0:
            return len(shop.judged_on(people, day)[0])
    return np.inf


if __name__ == "__main__":
    main()
