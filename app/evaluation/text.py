"""An evaluation's results as plain text: the figures, their paired differences, and calibration."""

from collections.abc import Iterator, Sequence

from app.evaluation.layout import aligned
from models.evaluation.intervals import Row
from models.evaluation.scoring import ERRORS, LEVELS

_COUNTS = ("users", "cases", "skipped")
_TIMES = ("fit_seconds", "predict_seconds")
_COMPARED = ("answered", "mae", "rmse", "ndcg", "pair_accuracy", "hit_rate", "mrr", "kinds")


def describe(rows: Sequence[Row], metrics: Sequence[str]) -> Iterator[str]:
    series = "strategy" if "strategy" in rows[0] else "model"
    order = ("model", "questions", "strategy") if series == "strategy" else ("given", "model")
    keys, counts, times = ([name for name in names if name in rows[0]] for names in (order, _COUNTS, _TIMES))
    yield "Figures, ± half the width of their 95% intervals:"
    yield from aligned(
        [*keys, *counts, *metrics, *times],
        [
            [str(row[key]) for key in (*keys, *counts)]
            + [_figure(row, metric) for metric in metrics]
            + [f"{row[name]:.2f}" for name in times]
            for row in rows
        ],
    )
    others = [row for row in rows if row[series] != row["versus"] and row.get("questions") != 0]
    if others:
        compared = [metric for metric in metrics if metric in _COMPARED]
        yield ""
        yield "Differences on the same users, with paired 95% intervals (* leaves out 0):"
        yield from aligned(
            [*keys, "versus", *compared],
            [
                [str(row[key]) for key in (*keys, "versus")]
                + [_difference(row, metric) for metric in compared]
                for row in others
            ],
        )
    if calibrated := with_calibration(rows):
        yield ""
        yield "Calibration errors, and the ratings inside central intervals (what the model expected):"
        yield from aligned(
            [*keys, *ERRORS, *(f"{level}% interval" for level in LEVELS)],
            [
                [str(row[key]) for key in keys]
                + [f"{row[name]:.3f}" for name in ERRORS]
                + [f"{row[f'interval_{n}_coverage']:.1%} ({row[f'interval_{n}_mass']:.1%})" for n in LEVELS]
                for row in calibrated
            ],
        )


def verdicts(rows: Sequence[Row]) -> Iterator[str]:
    """Say for each model which flow of an interview gave the best lists, and whether that is clear."""
    last = [row for row in rows if row["questions"] == rows[-1]["questions"] and row["ndcg"] is not None]
    for model in dict.fromkeys(row["model"] for row in last):
        flows = [row for row in last if row["model"] == model]
        first, leader = flows[0], max(flows, key=lambda row: float(row["ndcg"] or 0))
        verdict = f"Verdict for {model}: {_flow(leader)} gave the best lists (nDCG {leader['ndcg']:.3f})"
        if leader is not first:
            bounds = interval(leader, "ndcg_diff")
            how = "clearly better than" if bounds and bounds[0] > 0 else "but not clearly better than"
            verdict += f", {how} {_flow(first)} ({first['ndcg']:.3f})"
        yield ""
        yield f"{verdict}."


def _flow(row: Row) -> str:
    strategy = str(row["strategy"])
    if strategy.startswith("grid-"):
        return f"{strategy.removeprefix('grid-')} screen{'s' * (strategy != 'grid-1')} of covers"
    return f"{row['questions']} `{strategy}` question{'s' * (row['questions'] != 1)}"


def with_calibration(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.get("ece") is not None]


def interval(row: Row, metric: str) -> tuple[float, float] | None:
    low, high = row[f"{metric}_low"], row[f"{metric}_high"]
    return None if low is None or high is None else (float(low), float(high))


def _figure(row: Row, metric: str) -> str:
    if row[metric] is None:
        return "-"
    ends = interval(row, metric)
    return f"{row[metric]:.3f}" + (f" ±{(ends[1] - ends[0]) / 2:.3f}" if ends else "")


def _difference(row: Row, metric: str) -> str:
    name = f"{metric}_diff"
    if row[name] is None:
        return "-"
    if (ends := interval(row, name)) is None:
        return f"{row[name]:+.3f}"
    low, high = ends
    return f"{row[name]:+.3f} [{low:+.3f}, {high:+.3f}]{'' if low <= 0 <= high else '*'}"
