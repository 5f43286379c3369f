"""Plots of an evaluation's results. Matplotlib is an extra, so it is imported only when needed."""

from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from app.core.errors import BadInput
from app.evaluation.text import interval, with_calibration
from models.evaluation.intervals import Row
from models.evaluation.scoring import BINS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FORMATS = (".png", ".svg", ".pdf")
_TITLES = {"answered": "Answers obtained", "mae": "MAE", "ndcg": "nDCG@10"}
_MOST_BANDS = 5  # more would hide one another
_LEAST_SHARE = 0.001  # of all probabilities; a thinner bin would show only noise


def check_plot(path: Path) -> None:
    """Raise if the plot could not be written, so that this is known before the evaluation runs."""
    if find_spec("matplotlib") is None:
        raise BadInput(
            "--plot needs Matplotlib. In Foretaste's folder, run: pip install -c constraints.txt '.[plot]'"
        )
    if path.suffix.lower() not in _FORMATS:
        raise BadInput(f"The name of the plot must end in one of {', '.join(_FORMATS)}.")
    if not path.parent.is_dir():
        raise BadInput(f"There is no folder {path.parent} for the plot.")


def plot(rows: Sequence[Row], path: Path) -> None:
    """Plot a curve for each model. With strategies, plot a panel per model and a curve per strategy."""
    from matplotlib.figure import Figure

    series, along = ("strategy", "questions") if "strategy" in rows[0] else ("model", "given")
    names = list(dict.fromkeys(row[series] for row in rows))
    panels: defaultdict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: int(row[along] or 0)):
        for metric in _TITLES:
            if metric in row:
                panels[f"{row['model']}: " if series == "strategy" else "", metric].append(row)
    calibrated = with_calibration(rows)
    counts = sorted({int(row["given"] or 0) for row in calibrated})
    columns = min(len(panels) + len(counts), 3)
    lines = -(-(len(panels) + len(counts)) // columns)
    figure = Figure(figsize=(3.3 * columns + 2, 3.6 * lines), layout="constrained")
    legend = {}
    for place, ((prefix, metric), shown) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(lines, columns, place)
        axes.set(title=prefix + _TITLES[metric], xlabel=along)
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.grid(alpha=0.3)
        for number, name in enumerate(names):
            if not (points := [row for row in shown if row[series] == name and row[metric] is not None]):
                continue
            x, y = np.array([(row[along], row[metric]) for row in points], dtype=np.float64).T
            colour, style = _line_style(number)
            [legend[str(name)]] = axes.plot(x, y, style, color=colour, markersize=3)
            if len(names) <= _MOST_BANDS:
                low, high = np.array([interval(row, metric) or (np.nan, np.nan) for row in points]).T
                axes.fill_between(x, low, high, color=colour, alpha=0.08, linewidth=0)
    for place, count in enumerate(counts, len(panels) + 1):
        axes = figure.add_subplot(lines, columns, place)
        axes.set(title=f"Reliability, given {count}", xlabel="predicted probability", ylabel="came true")
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.grid(alpha=0.3)
        for row in calibrated:
            if row["given"] == count:
                _reliability(axes, row, names.index(row["model"]))
    figure.legend(list(legend.values()), list(legend), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=100)


def _reliability(axes: "Axes", row: Row, number: int) -> None:
    filled = [n for n in range(BINS) if float(row[f"bin_{n}_share"] or 0) >= _LEAST_SHARE]
    x, y = np.array([(row[f"bin_{n}_predicted"], row[f"bin_{n}_observed"]) for n in filled], np.float64).T
    colour, style = _line_style(number)
    axes.plot(x, y, style, color=colour, markersize=3)


def _line_style(number: int) -> tuple[str, str]:
    return f"C{number % 10}", "o-" if number < 10 else "s--"
