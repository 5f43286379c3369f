"""Whether a file may hold an id, whichever options it is later read with. In doubt, it may."""

import gzip
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import IO

import duckdb

from app.core.errors import BadInput
from app.imports.formats.source import check_unpacked_size
from app.imports.scratch import scratch_database

_BLOCK_BYTES = 2**20
_LONGEST_WORD = 1_000  # longer than any id
_PARQUET_ROWS = 2_000
_SPACES_BETWEEN_WORDS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256))
# An escape or an encoding may join letters to a word that touches a character beyond ASCII.
_SURE_WORD = re.compile(rb"(?<![0-9A-Za-z\x80-\xff])[0-9A-Za-z]+(?![0-9A-Za-z\x80-\xff])")
_BEYOND_ASCII = b"..."  # stands among an id's words for its other characters
_MAY_NOT_BE_ASCII = re.compile(rb"[\x00\x1b\x80-\xff]|\\u|&#|_x")
_UNREADABLE = (BadInput, EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, duckdb.Error)


def may_name(text: str, name: str) -> bool:
    """Whether a line has the id, plain or as JSON writes it, and not merely within a longer word."""
    is_within = name in text or json.dumps(name)[1:-1] in text
    return is_within and _sure_words(name) <= _words(text.encode())


def may_hold(path: Path, ids: Iterable[str]) -> bool:
    """Whether the file has all the words of one of the ids. It needs a folder to itself."""
    wanted = [_sure_words(each) | (set() if each.isascii() else {_BEYOND_ASCII}) for each in ids]
    missing = set().union(*wanted)
    end = b""
    try:
        for block in _blocks(path):
            missing -= _words(end + block)
            if _BEYOND_ASCII in missing and _MAY_NOT_BE_ASCII.search(end + block):
                missing.remove(_BEYOND_ASCII)
            if any(missing.isdisjoint(words) for words in wanted):
                return True
            end = (end + block)[-_LONGEST_WORD:]
    except _UNREADABLE:
        return True
    return False


def _sure_words(name: str) -> set[bytes]:
    """The runs of ASCII letters and digits that a file has for this id, however it quotes and encodes."""
    return set(_SURE_WORD.findall(name.encode()))


def _words(data: bytes) -> set[bytes]:
    # UTF-16 has a zero beside each letter.
    return set(data.translate(_SPACES_BETWEEN_WORDS, delete=b"\0").split())


def _blocks(path: Path) -> Iterator[bytes]:
    packed = path.stat().st_size
    if _starts_with(path, b"\x1f\x8b"):
        with gzip.open(path) as source, path.with_name("unpacked").open("wb") as target:
            target.writelines(_read(source, packed))
        path = path.with_name("unpacked")
    if _starts_with(path, b"PK\3\4"):
        with zipfile.ZipFile(path) as workbook:
            for name in workbook.namelist():
                with workbook.open(name) as part:
                    yield from _read(part, packed)
    elif _starts_with(path, b"PAR1"):
        with scratch_database(path.parent, threads=1) as scratch:
            scratch.execute("SELECT COLUMNS(*)::VARCHAR FROM read_parquet(?)", [str(path)])
            while rows := scratch.fetchmany(_PARQUET_ROWS):
                yield "".join(f" {cell} " for row in rows for cell in row).encode()
    else:
        with path.open("rb") as file:
            yield from _read(file, packed)


def _starts_with(path: Path, signature: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def _read(file: IO[bytes] | BufferedIOBase, packed: int) -> Iterator[bytes]:
    for block in iter(partial(file.read, _BLOCK_BYTES), b""):
        check_unpacked_size(file.tell(), packed)
        yield block
