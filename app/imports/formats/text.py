"""Text in blocks of whole lines, and those as numbered records without stray spaces."""

import re
from collections.abc import Iterator
from itertools import accumulate, repeat
from operator import add
from pathlib import Path
from typing import TextIO

from app.imports.formats.source import MAX_LINE_LENGTH, BadFile, BadRow

BLOCK_LENGTH = 1_000_000  # under the longest line, so only a block's last line can be too long

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_QUOTED_CELL = r'"(?:[^"]++|"")*+'
_HAS_NUL = "it has a NUL character; remove it, or give --encoding, such as utf-16"
_TOO_LONG = f"it is longer than {MAX_LINE_LENGTH:,} characters"


class Lines:
    def __init__(self, file: TextIO, encoding: str) -> None:
        self._file = file
        self._encoding = encoding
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
                raise BadRow(first_line + _line_ends(text[:start]), _TOO_LONG)
        return text if not text or text[-1] in "\r\n" else text + "\n"

    def read_part(self, length: int, rest_of_line: int = 0) -> str:
        """Read `length` characters, and at most `rest_of_line` more of their last line."""
        advice = f"it is not {self._encoding} text; give --encoding, such as cp1252, latin-1 or utf-16"
        try:
            text = self._file.read(length) + self._file.readline(rest_of_line)
        except UnicodeError:
            raise BadFile(f"Cannot read the file: {advice}.", flags=["encoding"]) from None
        if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
            raise BadRow(
                self._line + _line_ends(text[: found.start()]),
                _HAS_NUL if found[0] == "\0" else advice,
                flags=["encoding"],
            )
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


class Tidier:
    """Prepares delimited text for DuckDB, a block at a time.

    DuckDB gives no line numbers, refuses mixed line ends, cannot tell spaces inside quotes from those
    outside, and lets one open quote swallow the rows after it.
    """

    def __init__(self, separator: str) -> None:
        self._separator = separator
        mark = re.escape(separator)
        start, end = rf"(?:(?<![^\r\n])|(?<={mark}))", rf"(?={mark}|[\r\n])"
        padding = "" if separator == " " else " *+"
        self._quoted = re.compile(rf'{start}{padding}({_QUOTED_CELL}"){padding}{end}')
        self._quoted_or_open = re.compile(rf'{start}{padding}({_QUOTED_CELL}(?:"(?={padding}{end})|\Z))')
        self._runs_of_spaces = re.compile(rf"{start} {{2,}}+|(?<! ) {{2,}}+{end}" if padding else "  +")
        # Most blocks with quotes need no change, which one match shows several times faster than a split.
        cell = rf'"[^"\r\n]*+(?:""[^"\r\n]*+)*+"|(?! )[^"\r\n{mark}]*+(?<! )'
        self._already_tidy = re.compile(rf"(?:(?:{cell})(?:{mark}|\r?\n))*+")
        self._odd_quotes = re.compile(rf'{start}(?:"((?:[^"\\\n]|\\.)*+)"{end}|("(?:(?!{mark})[^\n])*+))')

    def records(self, lines: Lines, length: int = BLOCK_LENGTH) -> Iterator[tuple[list[int], list[str]]]:
        """For each block, the lines on which its records start, and the records."""
        line = 1
        while block := lines.read(length):
            has_quotes = '"' in block
            if has_quotes and not self._already_tidy.fullmatch(block):
                records = self._split_quoted(block + self._rest_of_open_cell(block, lines))
                spans = map(add, map(str.count, records, repeat("\n")), repeat(1))
                numbers = list(accumulate(spans, initial=line))
            else:
                records = (unify_line_ends(block) if has_quotes else self._trim(block)).split("\n")[:-1]
                numbers = list(range(line, line + len(records) + 1))
            line = numbers.pop()
            yield numbers, records

    def _rest_of_open_cell(self, text: str, lines: Lines) -> str:
        rest: list[str] = []
        length = 0
        while length <= MAX_LINE_LENGTH:
            parts = self._quoted_or_open.split(text)
            if parts[-1] or not (more := lines.read(0)):
                break
            rest.append(more)
            length += len(more)
            text = '"' + more
        return "".join(rest)

    def _split_quoted(self, block: str) -> list[str]:
        # No text holds NUL or a surrogate, so they can stand for a quoted cell and a record's end.
        parts = self._quoted.split(block)
        outside = self._trim("\0".join(parts[::2]))
        if '"' in outside:
            outside = self._odd_quotes.sub(_requote, outside)
        parts[::2] = outside.replace("\n", "\ud800").split("\0")
        return "".join(parts).split("\ud800")[:-1]

    def _trim(self, text: str) -> str:
        text = unify_line_ends(text)
        if " " not in text:
            return text
        if "  " in text:
            text = self._runs_of_spaces.sub(" ", text)
        for edge in {self._separator, "\n"} - {" "}:
            text = text.replace(f" {edge}", edge).replace(f"{edge} ", edge)
        return text.lstrip(" ")


def _requote(match: re.Match[str]) -> str:
    """Rewrite a cell that begins with a quote but is not quoted in the standard way."""
    escaped, plain = match.groups()
    if escaped is not None:
        plain = re.sub(r'\\(["\\])', r"\1", escaped)
    elif plain.count('"') % 2:
        return '""?' + plain.replace('"', "")  # DuckDB rejects this row, and only this one
    return '"' + str(plain).replace('"', '""') + '"'
