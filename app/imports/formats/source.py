"""What every format gives, and the limits that all share."""

import reprlib
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.core.errors import BadInput

MAX_UNPACKED_BYTES = 16 * 1024**3
MAX_PACKING_RATIO = 500  # real tables shrink 3 to 30 times
MAX_LINE_LENGTH = 2_000_000
MEMORY_MB = 400  # beyond it, DuckDB spills into the scratch folder
MAX_COLUMNS = 1_000
HEAD_ROWS = 300
SCALE_KEY = "foretaste.scale"  # in the metadata of an exported Parquet file

_ALWAYS_UNPACKED_BYTES = 64 * 1024**2


class BadFile(BadInput):
    code = "invalid_file"

    def __init__(self, detail: str, *, flags: Sequence[str] = (), headings: Sequence[str] = ()) -> None:
        """`headings` are the labels of all columns, given only where choosing other columns may help."""
        super().__init__(detail, flags=flags)
        self.headings = list(headings)

    def advise(self, advice: str | None) -> None:
        if advice:
            self.detail = f"{self.detail} {advice}"
            self.args = (self.detail,)


class BadRow(BadFile):
    def __init__(
        self,
        line: int,
        reason: str,
        advice: str = "",
        *,
        flags: Sequence[str] = (),
        headings: Sequence[str] = (),
    ) -> None:
        super().__init__(
            f"Line {line}: {reason}. Nothing was stored.{advice}", flags=flags, headings=headings
        )


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Selection:
    first_line: int
    width: int
    columns: dict[str, int]  # a field, and its column counted from 0
    keeps_empty_text: bool  # whether "" differs from an empty cell, as it does in an export
    as_json: Container[str] = ()  # fields that keep their type, where the format has types


@dataclass(frozen=True)
class Source:
    """`load` makes the table `cells`: `line`, and each selected field as text, NULL where it is empty.

    Rows that cannot be split into cells go to the table `rejects(line, reason, text)` instead.
    It gives the number of rows in the file, leaving out empty ones. DuckDB's scan has no part in that count.
    """

    format: str
    head: list[Row]  # the first rows that are not empty
    load: Callable[[Selection], int]
    names: list[str] | None = None  # where the format itself names the columns
    assumptions: list[str] = field(default_factory=list)  # `load` may add to them
    scale: str | None = None  # where the file itself states one
    flags: Sequence[str] = ()  # the options that the assumptions advise
    has_types: bool = False


def listed(names: list[str]) -> str:
    return ", ".join(map(reprlib.repr, names[:30])) + (" and more" if len(names) > 30 else "")


def check_unpacked_size(unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise BadFile(f"The file holds more than {MAX_UNPACKED_BYTES // 1024**3} GB. Import it in parts.")
    if unpacked > max(_ALWAYS_UNPACKED_BYTES, packed * MAX_PACKING_RATIO):
        raise BadFile(f"The file unpacks to more than {MAX_PACKING_RATIO} times its size, as no table does.")


def check_width(cells: Sequence[object]) -> None:
    if len(cells) > MAX_COLUMNS:
        raise BadFile(
            f"The file has more than {MAX_COLUMNS:,} columns. If it is a matrix of users and items, "
            "reshape it to one rating a row."
        )
