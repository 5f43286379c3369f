"""Where a file's table begins, and which of its columns holds what."""

import re
import reprlib
from dataclasses import dataclass
from itertools import pairwise

from app.imports.attribute_names import attribute_columns
from app.imports.choices import Choices
from app.imports.formats.source import BadFile, Row, Selection, Source, check_width, listed
from app.imports.guessing import (
    guess_event_columns,
    guess_item_columns,
    guess_rating_columns,
    is_clock,
    is_number,
    rests_of_times,
)
from app.imports.names import INCIDENTAL, ITEMS, ONLY_IF_CHOSEN, RATINGS, Kind, is_export, plain_name
from app.imports.options import ImportOptions
from app.imports.wrong_kind import check_kind, other_kind

_MOST_TITLE_ROWS = 30
_COMMENT = re.compile(r"%%|[%#*]+( |$)")
_GUESSES = {"ratings": guess_rating_columns, "events": guess_event_columns, "items": guess_item_columns}


@dataclass(frozen=True)
class Layout:
    selection: Selection
    columns: dict[str, str]  # a field, and its column as the user knows it
    ignored: list[str]
    assumptions: list[str]
    headings: list[str]  # every column's label, in the file's order
    column_numbers: dict[str, list[int]]  # a field, and its columns counted from 1
    other_kind: str | None  # advice, if the file may be of another kind
    attributes: dict[str, str]  # a column of the table `cells`, and the attribute that it holds


def find_layout(source: Source, kind: Kind, options: ImportOptions) -> Layout:
    assumptions: list[str] = []
    choices = Choices.parse(options.columns)
    names, rows = (
        (source.names, []) if source.names else _split_head(source.head, kind, options, choices, assumptions)
    )
    first_line = rows[0].line if rows else 1
    width = len(names) if names else _width(rows)
    check_width(range(width))
    labels = [name or f"column {number}" for number, name in enumerate(names or [""] * width, 1)]
    samples = [[row.cells[index] for row in rows if index < len(row.cells)] for index in range(width)]
    advice = None if options.rating_words or options.type else other_kind(kind, names, samples)
    try:
        if not choices.parts:
            check_kind(kind, names, samples)
        found = _find_columns(kind, choices, names, samples, assumptions)
        further = _further_columns(found, names, samples, options, assumptions) if kind is ITEMS else {}
        _check_enough(found, kind, source, labels, has_attributes=bool(further))
    except BadFile as error:
        error.headings = labels
        error.advise(advice)
        raise
    if advice and not choices.parts:
        assumptions.append(advice)

    selected = {field: indexes[0] for field, indexes in found.items()}
    selected |= {f"time_part_{index}": index for index in found.get("timestamp", [])[1:]}
    attributes = {f"attribute_{index}": name for index, name in further.items()}
    selected |= dict(zip(attributes, further, strict=True))
    ignored = [
        label
        for index, label in enumerate(labels)
        if index not in selected.values() and ((names and names[index]) or any(samples[index]))
    ]
    if kind is ITEMS and (unread := {"group", "series"}.intersection(map(plain_name, ignored)) - {*found}):
        flags = ",".join(f"{field}={field}" for field in ("group", "series", "volume") if field in unread)
        assumptions.append(
            f"Groups and series are read only where asked for. To read them, give --columns {flags}"
            f"{',volume=NAME' * ('series' in unread)}."
        )
    return Layout(
        Selection(first_line, width, selected, "deleted" in found, set(attributes)),
        {field: " and ".join(labels[index] for index in indexes) for field, indexes in found.items()},
        ignored,
        assumptions,
        labels,
        {field: [index + 1 for index in indexes] for field, indexes in found.items()},
        advice,
        attributes,
    )


def _further_columns(
    found: dict[str, list[int]],
    names: list[str] | None,
    samples: list[list[str]],
    options: ImportOptions,
    assumptions: list[str],
) -> dict[int, str]:
    """The columns of attributes. One that is only called `attributes`, and has no objects, leaves `found`."""
    if "attributes" in found:
        cells = list(filter(None, samples[found["attributes"][0]]))
        if cells and not any(cell.startswith("{") for cell in cells):
            del found["attributes"]
    # An author or a brand is worth filtering by, also where it serves as the subtitle.
    taken = {
        index
        for field, [index, *_] in found.items()
        if field != "subtitle" or (names and plain_name(names[index]) == "subtitle")
    }
    return attribute_columns(options.attributes, names, taken, assumptions)


def _find_columns(
    kind: Kind, choices: Choices, names: list[str] | None, samples: list[list[str]], assumptions: list[str]
) -> dict[str, list[int]]:
    """Each field's columns: as chosen, or else by their names, or else by their values."""
    chosen = choices.find(kind, names or [], len(samples))
    # A field that is to have no column holds a place outside the file, so that none is looked for.
    found = {field: indexes[0] if indexes else -1 for field, indexes in chosen.items()}
    chosen_clocks = chosen.get("timestamp", [])[1:]
    # A time of day in a column of its own belongs to the date before it, unless --columns says otherwise.
    spoken_for = range(len(choices.parts)) if choices.in_order else found.values()
    rests = rests_of_times(samples, spoken_for) if kind is not ITEMS else {}
    if not choices.in_order:
        if names:
            clocks = set(chosen_clocks).union(*rests.values())
            usable = ["" if index in clocks else name for index, name in enumerate(names)]
            if not is_export(kind, names):
                usable = ["" if plain_name(name) in ONLY_IF_CHOSEN else name for name in usable]
            found |= _named_columns(usable, kind, found, assumptions)
        taken = found | {f"time_part_{index}": index for index in chosen_clocks}
        found |= _GUESSES[kind.name](names, samples, taken, assumptions)
    columns = {field: [found[field]] for field in kind.tiers if found.get(field, -1) >= 0}
    if "timestamp" in columns:
        rest = rests.get(found["timestamp"], [])
        # A chosen time of day may itself go on in the next column, as with AM or PM.
        columns["timestamp"] += rest if rest[: len(chosen_clocks)] == chosen_clocks else chosen_clocks
    return columns


def _check_enough(
    found: dict[str, list[int]], kind: Kind, source: Source, labels: list[str], *, has_attributes: bool
) -> None:
    if missing := [field for field in kind.required if field not in found]:
        may_be_unsplit = len(labels) < len(kind.required) and not source.names
        raise BadFile(
            f"No column is known to hold the {missing[0]}. Read as {source.format}, the file has "
            f"{listed(labels)}. Give --columns, such as {missing[0]}=NAME or {missing[0]}=NUMBER"
            f"{', or --separator' if may_be_unsplit else ''}.",
            flags=["columns", "separator"] if may_be_unsplit else ["columns"],
        )
    if len(found) == 1 and not has_attributes:
        raise BadFile(
            f"Beside item, the file needs one of {', '.join(list(kind.tiers)[1:])}. "
            f"It has {listed(labels)}. Give --columns, such as title=NAME, or --attributes all.",
            flags=["columns", "attributes"],
        )


def _width(rows: list[Row]) -> int:
    """Return the number of columns. A sheet's rows end at their last value, so the first may be short."""
    widths = sorted(len(row.cells) for row in rows)
    return max(len(rows[0].cells), widths[(len(widths) - 1) // 2])


def _split_head(
    head: list[Row], kind: Kind, options: ImportOptions, choices: Choices, assumptions: list[str]
) -> tuple[list[str] | None, list[Row]]:
    """The header, if there is one, and the rows of data."""
    if not head:
        raise BadFile("The file is empty.")
    if kind is RATINGS and len(head[0].cells) == 1 and re.fullmatch(r"\d+:", head[0].cells[0]):
        raise BadFile("The file names each item on a line of its own. Repeat the item on each of its rows.")
    comments = _count_comments(head, kind)
    start, has_header = _find_start(head[comments:], kind, options, choices)
    start += comments
    if start:
        above = reprlib.repr(" ".join(head[0].cells).strip())
        assumptions.append(f"What stands above line {head[start].line} was taken for a title: {above}.")
    check_width(head[start].cells)
    if not has_header:
        if options.header is None and head[start].cells[:3] == ["0", "1", "2"]:
            assumptions.append("The row 0, 1, 2 was read as data. If it numbers the columns, give --header.")
        return None, head[start:]
    if start + 1 == len(head):
        raise BadFile(
            "The file has a header but no rows. If its one row is data, give --no-header.", flags=["header"]
        )
    names, rows = [name.strip() for name in head[start].cells], head[start + 1 :]
    while len(names) > _width(rows) and not names[-1]:
        names.pop()
    if _width(rows) == len(names) + 1 and is_clock(rows[0].cells[-1]):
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


def _find_start(head: list[Row], kind: Kind, options: ImportOptions, choices: Choices) -> tuple[int, bool]:
    top = head[:_MOST_TITLE_ROWS]
    filled = [sum(map(bool, row.cells)) for row in top]
    if options.header is not False:
        # The row with most of the headings that --columns names is the header, whatever stands above it.
        named = [choices.count_named_in(row.cells) for row in top]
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


def _named_columns(
    names: list[str], kind: Kind, given: dict[str, int], assumptions: list[str]
) -> dict[str, int]:
    candidates: dict[str, list[tuple[int, int]]] = {}
    for index, name in enumerate(names):
        if (meaning := kind.meaning(name)) and meaning[0] not in given and index not in given.values():
            candidates.setdefault(meaning[0], []).append((meaning[1], index))
    found = {}
    for field, ranked in candidates.items():
        (tier, index), *others = sorted(ranked)
        found[field] = index
        if not others:
            continue
        chosen, other = reprlib.repr(names[index]), reprlib.repr(names[others[0][1]])
        flag = f"--columns {field}={others[0][1] + 1}"
        if others[0][0] == tier and field not in INCIDENTAL and (field in kind.required or tier == 0):
            raise BadFile(
                f"Both {chosen} and {other} may hold the {field}. "
                f"Give --columns {field}={index + 1} or {flag}.",
                flags=["columns"],
            )
        assumptions.append(f"The {field} is from {chosen}; {flag} takes {other} instead.")
    return found
