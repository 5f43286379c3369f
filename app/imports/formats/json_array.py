"""The elements of a JSON array that need not fit in memory."""

import json
import re
from collections.abc import Iterator
from itertools import count

from app.imports.formats.source import MAX_LINE_LENGTH, BadFile, BadRow
from app.imports.formats.text import Lines

_SPACE = re.compile(r"[ \t\r\n]*")
_AFTER_ELEMENT = re.compile(r"[ \t\r\n]*([,\]])")


def array_elements(lines: Lines) -> Iterator[str]:
    """Each element as it is written, on one line."""
    decoder = json.JSONDecoder()
    text = lines.read_part(MAX_LINE_LENGTH)
    position = text.index("[") + 1
    for number in count(1):
        if len(text) - position < MAX_LINE_LENGTH and (more := lines.read_part(MAX_LINE_LENGTH)):
            text, position = text[position:] + more, 0
        start = space.end() if (space := _SPACE.match(text, position)) else position
        if text.startswith("]", start):
            position = start + 1
            break
        try:
            _, end = decoder.raw_decode(text, start)
            after = _AFTER_ELEMENT.match(text, end)
        except (ValueError, RecursionError):
            after = None
        if not after or end - start > MAX_LINE_LENGTH:
            raise BadRow(
                number,
                f"element {number} of the JSON array is cut short, is not valid, "
                f"or has more than {MAX_LINE_LENGTH:,} characters",
            )
        yield text[start:end].replace("\r", " ").replace("\n", " ")
        position = after.end()
        if after[1] == "]":
            break
    rest = text[position:]
    while not rest.strip():
        if not (rest := lines.read_part(MAX_LINE_LENGTH)):
            return
    raise BadFile("The file goes on after its JSON array. Write one array, or one object a line.")
