"""Finding where a file's table begins, and whether its first row is a header."""

import re
import reprlib
from collections.abc import Callable
from itertools import pairwise

from app.imports.formats import BadFile, NoRows, Row, check_width
from app.imports.guessing import CLOCK
from app.imports.kinds import RATINGS, Kind
from app.imports.options import ImportOptions
from app.imports.values import is_number

_MOST_TITLE_ROWS = 30
_COMMENT = re.compile(r"%%|[%#*]+( |$)")


def width_of(rows: list[Row]) -> int:
    """Return the number of columns. A sheet's rows end at their last value, so the first may be short."""
    widths = sorted(len(row.cells) for row in rows)
    return max(len(rows[0].cells), widths[(len(widths) - 1) // 2])


def split_head(
    head: list[Row], kind: Kind, options: ImportOptions, known: Callable[[list[str]], int], notes: list[str]
) -> tuple[list[str] | None, list[Row]]:
    """The header, if there is one, and the rows of data. `known` counts a row's expected headings."""
    if not head:
        raise NoRows("The file is empty.")
    if kind is RATINGS and len(head[0].cells) == 1 and re.fullmatch(r"\d+:", head[0].cells[0]):
        raise BadFile("The file names each item on a line of its own. Repeat the item on each of its rows.")
    comments = _count_comments(head, kind)
    start, has_header = _find_start(head[comments:], kind, options, known)
    start += comments
    if start:
        above = reprlib.repr(" ".join(head[0].cells).strip())
        notes.append(f"What stands above line {head[start].line} was taken for a title: {above}.")
    check_width(head[start].cells)
    if not has_header:
        if options.header is None and head[start].cells[:3] == ["0", "1", "2"]:
            notes.append("The row 0, 1, 2 was read as data. If it numbers the columns, give --header.")
        return None, head[start:]
    if start + 1 == len(head):
        raise NoRows("The file has a header but no rows. If its one row is data, give --no-header.", "header")
    names, rows = [name.strip() for name in head[start].cells], head[start + 1 :]
    while len(names) > width_of(rows) and not names[-1]:
        names.pop()
    if width_of(rows) == len(names) + 1 and CLOCK.fullmatch(rows[0].cells[-1]):
        names.append("")  # spaces separate, and have cut the last column's date from its time of day
    return names, rows


def _count_comments(head: list[Row], kind: Kind) -> int:
    """Count the leading rows marked by %, # or *, as in research data. A marked header ends the count."""
    for index, (row, after) in enumerate(pairwise(head)):
        if not _COMMENT.match(row.cells[0]):
            # Matrix Market follows its comments with the matrix's size, which looks like a rating.
            return index + head[0].cells[0].startswith("%%MatrixMarket")
        if kind.is_header(row.cells) and len(row.cells) == len(after.cells):
            return index
    return len(head) - 1


def _find_start(
    head: list[Row], kind: Kind, options: ImportOptions, known: Callable[[list[str]], int]
) -> tuple[int, bool]:
    top = head[:_MOST_TITLE_ROWS]
    filled = [sum(map(bool, row.cells)) for row in top]
    if options.header is not False:
        # The row with most of the expected headings is the header, whatever stands above it.
        named = [known(row.cells) for row in top]
        if any(named):
            ranks = [(named[at], kind.is_header(row.cells), min(filled[at], 3)) for at, row in enumerate(top)]
            return ranks.index(max(ranks)), True
        typical = sorted(filled)[len(filled) // 2]
        for index, row in enumerate(top):
            if kind.is_header(row.cells):
                return index, True
            if filled[index] >= max(typical, 3) and any(map(is_number, row.cells)):
                break  # data, so a header further down is only a bad row
        # A header may leave its first column unnamed.
        sizes = [count + (not row.cells[0]) for count, row in zip(filled, top, strict=True)]
        index = next((index for index, size in enumerate(sizes) if size >= min(max(typical, 2), 3)), 0)
        # Nearly every row of ratings has a number, so a wider row of words shows that this one is a title.
        is_narrower = kind is RATINGS and sizes[index] < max(sizes[index : index + 2])
        if is_narrower and _is_unknown_header(top[index + 1].cells, head[index + 2 :], kind, options):
            return index + 1, True
        if options.header or _is_unknown_header(top[index].cells, head[index + 1 :], kind, options):
            return index, True
    # Without a header, a row of two values is more likely a bad row than a title.
    return next((index for index, count in enumerate(filled) if count > 1), 0), False


def _is_unknown_header(cells: list[str], below: list[Row], kind: Kind, options: ImportOptions) -> bool:
    if kind.meaning(cells[0]) and not any(row.cells[0] == cells[0] for row in below):
        return True
    if any(is_number(cell) or cell in options.not_rated for cell in cells):
        return False
    if sum(kind.meaning(cell) is not None for cell in cells) > 1:
        return True
    columns = [[row.cells[index] for row in below if index < len(row.cells)] for index in range(len(cells))]
    pairs = [(cell, values) for cell, values in zip(cells, columns, strict=True) if cell]
    if any(_shape(cell) in map(_shape, values) for cell, values in pairs):
        return False
    if all(re.search(r"\d", text) for text in columns[0]) and not re.search(r"\d", cells[0]):
        return True
    return any(any(map(is_number, values)) for _, values in pairs) or any(map(kind.meaning, cells))


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)
