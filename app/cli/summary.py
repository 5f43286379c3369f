"""An import's summary as lines for the terminal."""

from collections.abc import Iterator
from pathlib import Path

from app.evaluation.layout import aligned
from app.imports.summary import Bar, ScaleSummary, Summary
from app.placements.wording import counted
from models.data.scale import Scale

_CELL_WIDTH = 32
_BAR_WIDTH = 40


def summary_lines(summary: Summary, rejects: Path | None) -> Iterator[str]:
    yield f"Read {summary.name} as {summary.format}."
    yield ""
    fields = list(summary.columns)
    origins = [f"({column})" for column in summary.columns.values()]
    yield from _table([fields, origins, *([row[field] for field in fields] for row in summary.sample)])
    yield ""
    if summary.attributes:
        yield "Traits:" if summary.kind == "users" else "Attributes:"
        yield from _table([[each.name, each.type, each.example] for each in summary.attributes])
        yield ""
    if summary.ignored_columns:
        yield f"Ignored columns: {', '.join(summary.ignored_columns)}"
        if summary.kind == "items" and (summary.recipe or not summary.attributes):
            yield "To filter by them, keep them with --attributes all, or name some: --attributes A,B."
    if summary.scale:
        yield _scale(summary.scale)
        yield from _histogram(summary.histogram)
        yield ""
    if summary.types:
        yield f"Types: {', '.join(f'{each.type} ({each.count:,})' for each in summary.types)}"
    for assumption in summary.assumptions:
        yield f"Note: {assumption}"
    for each in summary.left_out:
        yield f"Left out {each.reason}: {each.count:,}."
    if summary.in_catalog is not None and (events := sum(each.count for each in summary.types)):
        yield f"Events whose item is in the catalogue: {summary.in_catalog:,} of {events:,}."
    if summary.visible is not None and summary.visible < summary.items:
        yield f"Items that visitors may be shown: {summary.visible:,}. The others are hidden or deleted."
    if summary.hidden or summary.shown_again:
        yield f"Hidden, as the file lacks them: {summary.hidden:,}. Shown again: {summary.shown_again:,}."
    if summary.held_back:
        yield f"{summary.held_back} To go on, give --force."
    if summary.skipped:
        yield f"Bad rows skipped: {summary.skipped:,}{f', written to {rejects}' if rejects else ''}."
        yield from (f"  Line {reject.line}: {reject.reason}" for reject in summary.rejects)
    if summary.kind == "events" and summary.counts.added and not summary.dry_run:
        yield f"This is import {summary.number}; `foretaste undo {summary.number}` takes it back."
    yield _counts(summary)
    if summary.dry_run:
        yield "This was a dry run, so nothing was stored."


def _table(rows: list[list[str]]) -> Iterator[str]:
    rows = [
        [text if len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 3]}..." for text in row]
        for row in rows
    ]
    return (f"  {line}".rstrip() for line in aligned(rows[0], rows[1:]))


def _scale(scale: ScaleSummary) -> str:
    steps = "a slider" if scale.step is None else f"in steps of {scale.step:g}"
    origin = " Inferred from the file; --scale changes it." if scale.inferred else ""
    return (
        f"Scale: {Scale(scale.min, scale.max, scale.step)} ({scale.min:g} to {scale.max:g}, {steps}).{origin}"
    )


def _histogram(bars: list[Bar]) -> Iterator[str]:
    labels = [f"{bar.low:g}" if bar.low == bar.high else f"{bar.low:.4g} to {bar.high:.4g}" for bar in bars]
    most = max(bar.count for bar in bars)
    for label, bar in zip(labels, bars, strict=True):
        count = f"{bar.count:,}".rjust(len(f"{most:,}"))
        marks = "#" * round(_BAR_WIDTH * bar.count / most)
        yield f"  {label.rjust(max(map(len, labels)))}  {count}  {marks}".rstrip()


def _counts(summary: Summary) -> str:
    counts = summary.counts
    what = counted(summary.items, "item")
    if summary.kind == "users":
        what = counted(summary.users or 0, "user") + f" in {summary.rows:,} rows" * (
            summary.rows != summary.users
        )
    elif summary.users is not None:
        rows = counted(summary.rows, summary.kind.removesuffix("s"))
        what = f"{rows} of {what} by {counted(summary.users, 'user')}"
    elif summary.rows > summary.items:
        what += f" in {summary.rows:,} rows"
    if summary.kind == "events":  # none is ever updated, and only an erased user's are stale
        stale = f", {counts.stale:,} stale" if counts.stale else ""
        return f"{what}: {counts.added:,} added, {counts.unchanged:,} unchanged{stale}."
    deleted = f"{counts.deleted:,} deleted, " if counts.deleted else ""
    gone = min(summary.deleted_earlier, counts.stale)
    left_out = f"{gone:,} left out as deleted earlier, " if gone else ""
    return (
        f"{what}: {counts.added:,} added, {counts.updated:,} updated, "
        f"{counts.unchanged:,} unchanged, {deleted}{left_out}{counts.stale - gone:,} stale."
    )
