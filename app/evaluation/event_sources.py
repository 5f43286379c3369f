"""A file's events as columns, without a database."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.core.values import now
from app.evaluation.sources import Note, open_table
from app.imports.kinds import EVENTS
from app.imports.kinds.events import check_events
from app.imports.options import ImportOptions

_CODES = """
    CREATE TABLE {0}_codes AS
    SELECT {0}, (row_number() OVER (ORDER BY {0}) - 1)::INTEGER AS code FROM (SELECT DISTINCT {0} FROM parsed)
"""
_COLUMNS = """
    SELECT user_id_codes.code AS users, item_id_codes.code AS items, type_codes.code AS types,
        coalesce(time, $now) AS times, coalesce(value, 'NaN'::DOUBLE) AS "values",
        if(order_id IS NULL, 0, hash(order_id) >> 1 | 1)::BIGINT AS orders
    FROM parsed JOIN user_id_codes USING (user_id) JOIN item_id_codes USING (item_id)
        JOIN type_codes USING (type)
    ORDER BY position
"""


@dataclass(frozen=True, eq=False)
class FileEvents:
    """One entry for each event, in the file's order."""

    users: NDArray[np.int32]  # numbered from 0, in the order of their ids
    items: NDArray[np.int32]  # indexes into `item_ids`
    types: NDArray[np.int32]  # indexes into `type_names`
    times: NDArray[np.int64]  # microseconds since 1970
    values: NDArray[np.float64]  # NaN where there is none
    orders: NDArray[np.int64]  # a number for each, and 0 for none
    item_ids: list[str]  # sorted
    type_names: list[str]  # sorted


def read_event_file(path: Path, options: ImportOptions, note: Note) -> FileEvents:
    """Read the events that an import would store. Rows with no time all get the present."""
    with open_table(path, EVENTS, options, note) as table:
        rows, _ = check_events(table)
        if rows.skipped:
            note(f"{path}: Bad rows skipped: {rows.skipped:,}.")
        for each in rows.left_out:
            note(f"{path}: Left out {each.reason}: {each.count:,}.")
        for column in ("user_id", "item_id", "type"):
            table.scratch.execute(_CODES.format(column))
        found = table.scratch.execute(_COLUMNS, {"now": now()}).fetchnumpy()
        items = table.scratch.execute("SELECT item_id FROM item_id_codes ORDER BY code").fetchall()
        return FileEvents(
            **{name: np.asarray(column) for name, column in found.items()},
            item_ids=[item for (item,) in items],
            type_names=sorted(each.type for each in rows.types),
        )
