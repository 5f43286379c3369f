"""What the user may say about a file, as flags of a command or parameters of an upload."""

import csv
import io
import reprlib
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator

from app.core.errors import BadField
from app.core.values import STORABLE, Id
from app.events.types import type_problem
from app.imports import recipes
from app.imports.summary import KindName
from app.imports.values import is_number
from models.data.scale import LARGEST_RATING, Scale

_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
_TYPES = ("number", "boolean", "time", "list", "text")
_ONLY_FOR = {"scale": "ratings", "type": "events"}
_ONLY_FOR |= dict.fromkeys(("mirror", "source", "force", "restore_deleted"), "items")
_ONLY_FOR |= dict.fromkeys(("attributes", "attribute_types"), "items and users")

Text = Annotated[str, Field(max_length=10_000), STORABLE]


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: str | None = Field(None, description=f"{', '.join(recipes.NAMES)} or none. Found by default.")
    recipe: Text | None = Field(None, description="The text of a recipe of your own, in place of a `format`.")
    scale: str | None = Field(None, description="MIN:MAX:STEP. Replaces the stored scale.")
    columns: str | None = Field(
        None,
        description="Fields in the file's order, such as `item,user,-,rating`, "
        "or by name or number, such as `user=buyer,rating=#4,timestamp=#5+#6,item=items[].item_id`.",
    )
    set: list[Text] = Field([], description="A field and its value for all rows, such as `user=ann`.")
    decimal: Literal["point", "comma"] | None = Field(None, description="What marks decimals, as in 1,200.")
    separator: str | None = Field(None, description="comma, semicolon, tab, pipe, space, or the characters.")
    encoding: str = Field("utf-8", description="Such as latin-1, cp1252 or utf-16.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    sheet: str | None = Field(None, description="The name of a workbook's sheet.")
    date_order: Literal["day-first", "month-first"] | None = Field(
        None, description="How to read 01/02/2025."
    )
    time_unit: Literal["s", "ms", "us", "ns"] | None = Field(None, description="Of times that are numbers.")
    not_rated: list[str] = Field([], description="Values that mean no rating. Their rows are left out.")
    rating_words: Text | None = Field(
        None, description="Words and their ratings, such as `like=1,dislike=0`."
    )
    type: str | None = Field(None, description="The type of events that have none; `view` by default.")
    attributes: Text | None = Field(
        None,
        description="Further columns of items or users to keep: `all`, or headings such as `price,stock`.",
    )
    attribute_types: Text | None = Field(None, description="Such as `stock=number,added=time`.")
    mirror: bool = Field(False, description="Hide the items that its source once brought and it lacks.")
    source: Id | None = Field(None, description="Where the items come from. By default all files are one.")
    force: bool = Field(False, description="Mirror the file even if it is empty, cut off or much smaller.")
    restore_deleted: bool = Field(False, description="Bring back the deleted items that the file has.")
    keep_rounded_ids: bool = Field(False, description="Take ids such as 9.78031E+12 as they are written.")
    dry_run: bool = Field(False, description="Give the summary and store nothing.")
    skip_bad_rows: bool = Field(False, description="Leave bad rows out instead of stopping at the first.")

    @property
    def given_scale(self) -> Scale | None:
        return None if self.scale is None else Scale.parse(self.scale)

    @property
    def word_values(self) -> dict[str, float]:
        return _parse_words(self.rating_words)

    @property
    def types(self) -> dict[str, str]:
        return _pairs(self.attribute_types)

    def check_for(self, kind: KindName) -> None:
        for name, own in _ONLY_FOR.items():
            if kind not in own and getattr(self, name):
                raise BadField(name, f"it is only for {own}")
        for name in ("not_rated", "rating_words"):
            if kind in ("events", "users") and getattr(self, name):
                raise BadField(name, f"{kind} have no rating")

    @field_validator("format", "recipe", "rating_words", "type", "scale", "attribute_types")
    @classmethod
    def _check(cls, text: str | None, info: ValidationInfo) -> str | None:
        checks: dict[str | None, Callable[[str], object]]
        checks = {"recipe": recipes.parse_recipe, "rating_words": _parse_words, "scale": Scale.parse}
        if text is None:
            return None
        if info.field_name in checks:
            checks[info.field_name](text)
        elif info.field_name == "type" and (problem := type_problem(text)):
            raise ValueError(problem)
        elif info.field_name == "format" and text not in (*recipes.NAMES, "none"):
            raise ValueError(f"give {', '.join(recipes.NAMES)} or none")
        elif info.field_name == "attribute_types" and {*_pairs(text).values()} - {*_TYPES}:
            raise ValueError(f"write NAME=TYPE, where a type is one of {', '.join(_TYPES)}")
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


class Upload(ImportOptions):
    kind: KindName = Field(description="What the file holds.")
    name: Annotated[str, Field(min_length=1, max_length=255), STORABLE] = Field(
        "upload", description="What the summary calls the file."
    )


class Confirmation(ImportOptions):
    """Options that replace those of the earlier job. The others stay, except `dry_run`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"skip_bad_rows": True}]})


def split_option(text: str | None) -> list[str]:
    """Split an option's list as one CSV record, so a part that holds a comma is quoted whole."""
    try:
        [parts] = csv.reader([" ".join((text or "").splitlines())], skipinitialspace=True)
    except csv.Error as error:
        raise BadField("columns", str(error)) from None
    return [part.strip() for part in parts]


def _pairs(text: str | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for name, _, value in (part.rpartition("=") for part in split_option(text) if part):
        if name.strip().lower() in map(str.lower, pairs):
            raise ValueError(f"{reprlib.repr(name.strip())} is given twice")
        pairs[name.strip()] = value.strip()
    return pairs


def _parse_words(text: str | None) -> dict[str, float]:
    for word, number in (pairs := _pairs(text)).items():
        if not (word and is_number(number) and "," not in number and abs(float(number)) <= LARGEST_RATING):
            raise ValueError(f"write WORD=NUMBER, such as like=1,dislike=0, not {(word or number)[:40]!r}")
    return {word: float(number) for word, number in pairs.items()}
