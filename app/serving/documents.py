"""What search reads of an item."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from app.catalog.attributes import CATEGORIES, Value
from app.catalog.times import read_time
from app.serving.records import SEARCHED_LENGTH, Change, ItemRecord
from models.scorers.text import documents
from models.scorers.text.documents import Document
from models.scorers.text.index import TextIndex

_NAMES_A_CODE = re.compile(r"(?<![a-z])(bar.?code|gtin|ean|jan|upc|isbn|issn|sku|mpn|asin|plu)s?(?![a-z])")
_BARCODE = re.compile(r"\d[\d -]{6,}[\dXx]")
_MODEL_NUMBER = re.compile(r"(?=.*\d)(?=.*[^\W\d])\S{6,64}")


def changed_documents(index: TextIndex, changes: Iterable[Change]) -> Iterator[Document]:
    """A change of stock or price gives none. The records before have no descriptions."""
    for row, before, after in changes:
        if (
            before is None
            or before.text_revision != after.text_revision
            or _document(index, row, before) != _document(index, row, after._replace(description=None))
        ):
            yield _document(index, row, after)


def _document(index: TextIndex, row: int, record: ItemRecord) -> Document:
    """An item without a title is shown by its id, and so is found by it."""
    if record.is_deleted:
        return Document(row, ())
    values, codes = [(documents.TITLE, record.title or record.item)], []
    for field, text in ((documents.SUBTITLE, record.subtitle), (documents.DESCRIPTION, record.description)):
        if text:
            values.append((field, text))
    attributes: dict[str, Value] = record.values()
    if record.series:
        attributes.setdefault("series", record.series)
    for name, value in attributes.items():
        for each in value if isinstance(value, list) else (value,):
            if name == CATEGORIES:
                values.append((documents.CATEGORIES, str(each)))
            elif type(each) is str:
                is_text, is_code = _use_of(each)
                values += [(index.field_of(name), each[:SEARCHED_LENGTH])] * is_text
                codes += [(index.field_of(name), each)] * (is_code or _names_a_code(name))
            elif type(each) is int and _names_a_code(name):
                codes.append((index.field_of(name), str(each)))
    return Document(row, values, codes)


@lru_cache(maxsize=1_000)
def _names_a_code(name: str) -> bool:
    return _NAMES_A_CODE.search(name.casefold()) is not None


@lru_cache(maxsize=10_000)
def _use_of(text: str) -> tuple[bool, bool]:
    """Whether its words are searched, and whether it is a code. Links and times are neither."""
    if "://" in text or read_time(text) is not None:
        return False, False
    return (False, True) if _BARCODE.fullmatch(text) else (True, _MODEL_NUMBER.fullmatch(text) is not None)
