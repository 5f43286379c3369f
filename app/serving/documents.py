"""What search reads of an item."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from pydantic_core import from_json

from app.catalog.attributes import Value
from app.catalog.texts import is_link_or_time
from app.serving.records import SEARCHED_LENGTH, Change, ItemRecord
from models.scorers.text import documents
from models.scorers.text.documents import Document
from models.scorers.text.index import WordIndex

_NAMES_A_CODE = re.compile(r"(?<![a-z])(bar.?code|gtin|ean|upc|isbn|issn|sku|mpn|asin|plu)s?(?![a-z])")
_LONGEST_CODE = 64
_BARCODE = re.compile(r"\d{7,}[\dXx]")
_MODEL_NUMBER = re.compile(r"(?=(\D*\d){3})(?![\d.,/x-]+[^\W\d]+$)\S{6,}")  # and no amount, as "1000ml" is


def changed_documents(index: WordIndex, changes: Iterable[Change]) -> Iterator[Document]:
    """The documents that must be indexed again. A change of stock or price gives none."""
    for row, before, after in changes:
        document = _document(index, row, after)
        if (
            before is None
            or before.text_revision != after.text_revision
            # A held record has no description, and the same revision means the same one.
            or document != _document(index, row, before._replace(description=after.description))
        ):
            yield document


def _document(index: WordIndex, row: int, record: ItemRecord) -> Document:
    """An item's searched texts and codes. One without a title is shown by its id, so is found by it."""
    if record.is_deleted:
        return Document(row, ())
    values, codes = [(documents.TITLE, record.title or record.item)], []
    for field, text in ((documents.SUBTITLE, record.subtitle), (documents.DESCRIPTION, record.description)):
        if text:
            values.append((field, text))
    attributes: dict[str, Value] = from_json(record.attributes)
    if record.series:
        attributes.setdefault("series", record.series)
    values += [(documents.CATEGORIES, each) for each in record.categories]
    for name, value in attributes.items():
        if isinstance(value, str | list):
            field, names_a_code = index.field_of(name), _names_a_code(name)
            for each in [value] if isinstance(value, str) else value:
                is_text, is_code = _use_of(each)
                if is_text:
                    values.append((field, each[:SEARCHED_LENGTH]))
                if is_code or names_a_code:
                    codes.append((field, each))
        elif type(value) is int and _names_a_code(name):
            codes.append((index.field_of(name), str(value)))
    return Document(row, values, codes)


@lru_cache(maxsize=1_000)
def _names_a_code(name: str) -> bool:
    return _NAMES_A_CODE.search(name.casefold()) is not None


@lru_cache(maxsize=10_000)
def _use_of(text: str) -> tuple[bool, bool]:
    """Whether its words are searched, and whether it is a code. Links and times are neither."""
    if is_link_or_time(text):
        return False, False
    if _BARCODE.fullmatch(text):
        return False, True
    return True, len(text) <= _LONGEST_CODE and _MODEL_NUMBER.fullmatch(text) is not None
