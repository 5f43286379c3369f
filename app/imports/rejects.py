"""Bad rows: marking them, stopping at the first, or writing them out."""

import csv
from collections.abc import Sequence
from pathlib import Path

from app.imports.formats.formulas import escape_formulas
from app.imports.formats.source import BadRow
from app.imports.reading import TextTable
from app.imports.summary import Reject

GOOD_CELLS = "cells ANTI JOIN rejects USING (line)"

_SHOWN = 5


def reject(table: TextTable, field: str, condition: str, reason: str, flags: Sequence[str] = ()) -> None:
    """Move the rows of `parsed` that meet the condition to `rejects`."""
    (first,) = table.one(f"SELECT min(position) FROM parsed WHERE {condition}")
    if first is None:
        return
    table.reject_flags[first] = flags
    text = f"""coalesce("{field}", '')"""
    shown = f"left({text}, 40) || if(length({text}) > 40, '...', '')"
    table.scratch.execute(
        f"INSERT INTO rejects SELECT line, format('the {field} ''{{}}'' {{}}', {shown}, ?::VARCHAR), NULL "
        f"FROM cells WHERE line IN (SELECT position FROM parsed WHERE {condition})",
        [reason],
    )
    table.scratch.execute(f"DELETE FROM parsed WHERE {condition}")


def settle_rejects(table: TextTable, good_rows: int) -> tuple[int, list[Reject]]:
    """Return the number of bad rows and the first few. Raise the first unless bad rows may be skipped."""
    (count,) = table.one("SELECT count(*) FROM rejects")
    rows = table.scratch.execute(f"SELECT line, reason FROM rejects ORDER BY line LIMIT {_SHOWN}").fetchall()
    if not count:
        return 0, []
    line, reason = rows[0]
    flags = table.reject_flags.get(line, ())
    if not good_rows:
        advice = "" if flags else " No row is good, so check --columns and --separator."
        raise BadRow(
            line, reason, advice, flags=flags or ["columns", "separator"], headings=table.layout.headings
        )
    if not table.options.skip_bad_rows:
        bad = "this row" if count == 1 else f"all {count:,} bad rows"
        raise BadRow(line, reason, f" --skip-bad-rows leaves out {bad}.", flags=[*flags, "skip_bad_rows"])
    return count, [Reject(line=line, reason=reason) for line, reason in rows]


def write_rejects(table: TextTable, path: Path) -> None:
    """Write the bad rows as CSV with their readable fields, so that the corrected file can be imported."""
    fields = list(table.layout.columns)
    further = [f"{key} ->> '$'" if table.has_types else key for key in table.layout.attributes]
    cells = ", ".join([*(f'cells."{field}"' for field in fields), *further])
    query = f"SELECT line, reason, {cells}, text FROM rejects LEFT JOIN cells USING (line) ORDER BY line"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(["line", "reason", *fields, *table.layout.attributes.values(), "unsplit_row"])
        for rows in table.batches(query, 2_000):
            writer.writerows(
                [line, *(text and escape_formulas(text) for text in texts)] for line, *texts in rows
            )
