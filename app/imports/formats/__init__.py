"""Each format of file as rows of text. Here is what all of them give, and the limits that they share."""

import re
import reprlib
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from app.core.errors import BadInput

MAX_UNPACKED_BYTES = 16 * 1024**3
MAX_PACKING_RATIO = 500  # real tables shrink 3 to 30 times
MAX_LINE_LENGTH = 2_000_000
BLOCK_LENGTH = 1_000_000  # under the longest line, so only a block's last line can be too long
MEMORY_MB = 400  # beyond it, DuckDB spills into the scratch folder
MAX_COLUMNS = 1_000
HEAD_ROWS = 300
SCALE_KEY = "foretaste.scale"  # in the metadata of an exported Parquet file

_ALWAYS_UNPACKED_BYTES = 64 * 1024**2
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_HAS_NUL = "it has a NUL character; remove it, or give --encoding, such as utf-16-le"


class BadFile(BadInput):
    code = "invalid_file"

    def __init__(self, detail: str, *flags: str) -> None:
        super().__init__(detail, flags=flags)
        self.headings: list[str] = []  # all columns' labels, where choosing other columns may help

    def advise(self, *advice: str | None) -> None:
        self.detail = " ".join(filter(None, [self.detail, *advice]))
        self.args = (self.detail,)


class NoRows(BadFile):
    """The file is empty, or has only a header."""


class BadRow(BadFile):
    def __init__(self, line: int, reason: str, *flags: str, advice: str = "") -> None:
        super().__init__(f"Line {line}: {reason}. Nothing was stored.{advice}", *flags)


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
    has_types: bool = False
    is_text: bool = False  # then its numbers are as somebody wrote them
    ends_line: bool | None = None  # of delimited text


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


class Lines:
    """Text in blocks of whole lines."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._line = 1
        self._is_at_start = True

    def read(self, length: int) -> str:
        """Read `length` characters and the rest of their last line, or nothing at the end of the file."""
        first_line = self._line
        text = self.read_part(length, MAX_LINE_LENGTH + 2)
        if len(text) > MAX_LINE_LENGTH:
            body = text.rstrip("\r\n")
            start = max(body.rfind("\n"), body.rfind("\r")) + 1
            if len(body) - start > MAX_LINE_LENGTH:
                line = first_line + _line_ends(text[:start])
                raise BadRow(line, f"it is longer than {MAX_LINE_LENGTH:,} characters")
        return text if not text or text[-1] in "\r\n" else text + "\n"

    def read_part(self, length: int, rest_of_line: int = 0) -> str:
        """Read `length` characters, and at most `rest_of_line` more of their last line."""
        advice = f"it is not {self._file.encoding} text; give --encoding, such as cp1252, latin-1 or utf-16"
        try:
            text = self._file.read(length) + self._file.readline(rest_of_line)
        except UnicodeError:
            raise BadFile(f"Cannot read the file: {advice}.", "encoding") from None
        if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
            line = self._line + _line_ends(text[: found.start()])
            raise BadRow(line, _HAS_NUL if found[0] == "\0" else advice, "encoding")
        if self._is_at_start:
            text, self._is_at_start = text.removeprefix("\ufeff"), False
        self._line += _line_ends(text)
        return text


def open_text(path: Path, encoding: str) -> TextIO:
    # Bytes that do not decode pass through, to be reported with their line.
    return path.open(encoding=encoding, errors="surrogateescape", newline="")


def unify_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _line_ends(text: str) -> int:
    return text.count("\n") + ("\r" in text and text.count("\r") - text.count("\r\n"))
