"""The backup's file: a signature, the SHA-256 of the rest, and then lines of JSON in gzip.

The first line is the `Header`. Each other is a table's name and some of its rows, with blobs in base64.
Every later release must read this, so a change needs a new `FORMAT` beside it.
"""

import gzip
import hashlib
import json
import shutil
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BufferedRandom, BufferedReader
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from pydantic import BaseModel

import migrations
from app.core.errors import BadInput, ForetasteError
from app.core.replacing import replacing

SIGNATURE = b"Foretaste backup\n"
FORMAT = 1
_BODY = len(SIGNATURE) + hashlib.sha256().digest_size
_LINE_LENGTH = 1 << 20  # a line ends with the row that passes this, which bounds the memory on both sides

_encode = json.JSONEncoder(separators=(",", ":"), default=lambda blob: b64encode(blob).decode()).encode


class Header(BaseModel):
    format: int = FORMAT
    revision: str
    columns: dict[str, list[str]]  # of each table, in the order of its rows' cells
    counters: dict[str, int]  # the last number that a table gave out


def write(path: Path, header: Header, tables: Iterable[tuple[str, Iterable[Sequence[Any]]]]) -> int:
    """Return the number of rows. The file appears whole or not at all."""
    count = 0
    with _private_draft(path) as file:
        file.write(SIGNATURE.ljust(_BODY))
        with gzip.GzipFile("", "wb", compresslevel=1, fileobj=file) as body:
            body.write(f"{header.model_dump_json()}\n".encode())
            for name, rows in tables:
                for some in _in_lines(rows):
                    body.write(f"[{_encode(name)},[{','.join(some)}]]\n".encode())
                    count += len(some)
        digest = _digest(file)
        file.seek(len(SIGNATURE))
        file.write(digest)
    return count


@contextmanager
def read(path: Path) -> Iterator[tuple[Header, Iterator[tuple[str, list[list[Any]]]]]]:
    """Give the header and the batches of rows, but only once the whole file has been checked."""
    with ExitStack() as stack:
        file: BufferedReader | BufferedRandom
        try:
            file = stack.enter_context(path.open("rb"))
            start = file.read(_BODY)
            if not start.startswith(SIGNATURE):
                raise BadInput(f"{path} is not a Foretaste backup.")
            if not file.seekable():  # a pipe can be read only once
                pipe, file = file, stack.enter_context(TemporaryFile())
                file.write(start)
                shutil.copyfileobj(pipe, file)
            if SIGNATURE + _digest(file) != start:
                raise BadInput(f"{path} is damaged or incomplete: its checksum does not match.")
        except OSError as error:
            raise ForetasteError(f"Cannot read {path}: {error.strerror}.") from error
        file.seek(_BODY)
        lines = map(json.loads, stack.enter_context(gzip.GzipFile(mode="rb", fileobj=file)))
        try:
            first: dict[str, Any] = next(lines, {})
            if first["format"] > FORMAT or first["revision"] > migrations.revisions()[-1]:
                raise BadInput(f"{path} was made by a newer Foretaste. Upgrade this one to restore it.")
            yield Header(**first), lines
        except (ValueError, TypeError, LookupError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise BadInput(f"{path} is damaged: it does not hold what a backup holds.") from error


def _in_lines(rows: Iterable[Sequence[Any]]) -> Iterator[list[str]]:
    some: list[str] = []
    length = 0
    for text in map(_encode, rows):
        some.append(text)
        if (length := length + len(text)) > _LINE_LENGTH:
            yield some
            some, length = [], 0
    if some:
        yield some


def _digest(file: BufferedReader | BufferedRandom) -> bytes:
    file.seek(_BODY)
    return hashlib.file_digest(file, "sha256").digest()


@contextmanager
def _private_draft(path: Path) -> Iterator[BufferedRandom]:
    """Yield a file that only its owner can read, which then replaces `path`."""
    try:
        with replacing(path, keep_mode=False) as draft:
            draft.touch(0o600)
            with draft.open("rb+") as file:
                yield file
    except OSError as error:
        raise ForetasteError(f"Cannot write {path}: {error.strerror or error}.") from error
