"""Reading the file of `--users`: an id on each line, or CSV with a column of users."""

import csv
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

from app.core.errors import BadInput
from app.core.values import id_problem
from app.imports.formats.delimited import unescape_formulas
from app.imports.kinds import EVENTS

_SEPARATORS = ",;\t"


def read_users(path: Path) -> list[str]:
    """The distinct ids, in the file's order."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            users = list(dict.fromkeys(_ids(file)))
    except OSError as error:
        raise BadInput(f"--users: cannot read {path}: {error.strerror}.") from None
    except (UnicodeError, csv.Error):
        raise BadInput(f"--users: {path} is not UTF-8 text with an id on each line, or CSV.") from None
    if not users:
        raise BadInput(f"--users: {path} names no user.")
    return users


def _ids(file: TextIO) -> Iterator[str]:
    first = file.readline()
    separator = max(_SEPARATORS, key=first.count)
    rows = csv.reader(chain([first], file), delimiter=separator, skipinitialspace=True, strict=True)
    head = next(rows, [])
    meanings = enumerate(map(EVENTS.meaning, head))
    named = sorted((meaning[1], index) for index, meaning in meanings if meaning and meaning[0] == "user")
    column, width = (named[0][1], len(head)) if named else (0, 1)
    for row in rows if named else chain([head], rows):
        if not any(map(str.strip, row)):
            continue
        if len(row) < column + 1 or any(row[width:]):
            raise BadInput(
                f"--users, line {rows.line_num}: write one id on each line, in quotes if it has a comma, "
                "or give every row the columns of a header that has `user`."
            )
        user = unescape_formulas(row[column].rstrip(" "))
        if problem := id_problem(user):
            raise BadInput(f"--users, line {rows.line_num}: {problem}.")
        yield user
