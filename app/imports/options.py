"""What the user may say about a file, as flags of a command or parameters of an upload."""

import io
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from models.data.scale import Scale

_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}


class ImportOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scale: str | None = Field(None, description="MIN:MAX:STEP. Replaces the stored scale.")
    columns: str | None = Field(
        None,
        description="Fields in the file's order, such as `item,user,-,rating`, "
        "or by name or number, such as `user=buyer,rating=4`.",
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
    dry_run: bool = Field(False, description="Give the summary and store nothing.")
    skip_bad_rows: bool = Field(False, description="Leave bad rows out instead of stopping at the first.")

    @property
    def given_scale(self) -> Scale | None:
        return None if self.scale is None else Scale.parse(self.scale)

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
