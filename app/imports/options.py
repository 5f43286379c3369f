"""What the user may say about a file, as flags of a command or parameters of an upload."""

import csv
import io
import reprlib
from contextlib import suppress
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from app.core.values import STORABLE
from app.events.types import type_problem
from models.data.scale import LARGEST_RATING, Scale

_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scale: str | None = Field(None, description="MIN:MAX:STEP. Replaces the stored scale.")
    columns: str | None = Field(
        None,
        description="Fields in the file's order, such as `item,user,-,rating`, "
        "or by name or number, such as `user=buyer,rating=#4,timestamp=#5+#6`.",
    )
    separator: str | None = Field(None, description="comma, semicolon, tab, pipe, space, or the characters.")
    encoding: str = Field("utf-8", description="Such as latin-1, cp1252 or utf-16.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    sheet: str | None = Field(None, description="The name of a workbook's sheet.")
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, description="How to read 01/02/2025."
    )
    time_unit: Literal["s", "ms", "us", "ns"] | None = Field(None, description="Of times that are numbers.")
    not_rated: list[str] = Field([], description="Values that mean no rating. Their rows are left out.")
    rating_words: Annotated[str, Field(max_length=10_000), STORABLE] | None = Field(
        None, description="Words and their ratings, such as `like=1,dislike=0`."
    )
    type: str | None = Field(None, description="The type of events that have none; `view` by default.")
    attributes: Annotated[str, Field(max_length=10_000), STORABLE] | None = Field(
        None, description="Further columns of items to keep: `all`, or headings such as `price,stock`."
    )
    keep_rounded_ids: bool = Field(False, description="Take ids such as 9.78031E+12 as they are written.")
    dry_run: bool = Field(False, description="Give the summary and store nothing.")
    skip_bad_rows: bool = Field(False, description="Leave bad rows out instead of stopping at the first.")

    @property
    def given_scale(self) -> Scale | None:
        return None if self.scale is None else Scale.parse(self.scale)

    @property
    def word_values(self) -> dict[str, float]:
        return _parse_words(self.rating_words)

    @field_validator("rating_words")
    @classmethod
    def _check_words(cls, text: str | None) -> str | None:
        _parse_words(text)
        return text

    @field_validator("type")
    @classmethod
    def _check_type(cls, name: str | None) -> str | None:
        if name is not None and (problem := type_problem(name)):
            raise ValueError(problem)
        return name

    @field_validator("scale")
    @classmethod
    def _check_scale(cls, text: str | None) -> str | None:
        if text is not None:
            Scale.parse(text)
        return text

    @field_validator("separator")
    @classmethod
    def _check_separator(cls, text: str | None) -> str | None:
        if text is None:
            return None
        text = _SEPARATOR_NAMES.get(text.lower(), text)
        if not 1 <= len(text.encode()) <= 4 or set(text) & set('"\r\n\0\\') or any(map(str.isalnum, text)):
            raise ValueError("give comma, semicolon, tab, pipe, space, or up to four punctuation marks")
        return text

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=name)
        except LookupError:
            raise ValueError("give a text encoding, such as latin-1, cp1252 or utf-16") from None
        return name


def split_option(text: str | None) -> list[str]:
    """Split an option's list as one CSV record, so a part that holds a comma is quoted whole."""
    [parts] = csv.reader([" ".join((text or "").splitlines())], skipinitialspace=True)
    return parts


def _parse_words(text: str | None) -> dict[str, float]:
    values: dict[str, float] = {}
    seen = set()
    for word, value in map(_parse_word, filter(str.strip, split_option(text))):
        if word.lower() in seen:
            raise ValueError(f"{reprlib.repr(word)} is given twice")
        seen.add(word.lower())
        values[word] = value
    return values


def _parse_word(part: str) -> tuple[str, float]:
    word, _, number = map(str.strip, part.rpartition("="))
    with suppress(ValueError):
        if word and abs(float(number)) <= LARGEST_RATING:
            return word, float(number)
    raise ValueError(f"write WORD=NUMBER, such as like=1,dislike=0, not {reprlib.repr(part)}")
