"""What an import understood and did, for the command to print and for a job to return."""

from typing import Literal

from pydantic import BaseModel, Field

from app.core.values import WriteCounts

KindName = Literal["ratings", "items", "events", "users"]


class Reject(BaseModel):
    line: int
    reason: str


class ScaleSummary(BaseModel):
    min: float
    max: float
    step: float | None
    inferred: bool


class Bar(BaseModel):
    """How many ratings lie from `low` to `high`. The two are equal where there are few values."""

    low: float
    high: float
    count: int


class TypeCount(BaseModel):
    type: str
    count: int


class LeftOut(BaseModel):
    reason: str = Field(description='It goes on from "Left out", as `for having no user` does.')
    count: int


class Card(BaseModel):
    item: str
    title: str | None = None
    subtitle: str | None = None
    image_url: str | None = None
    categories: list[str] = []


class AttributeSummary(BaseModel):
    name: str
    type: str  # number, boolean, time, text, list or empty; or several, joined by "or"
    example: str  # as JSON, and perhaps cut short


class Summary(BaseModel):
    kind: KindName
    name: str
    dry_run: bool = False
    format: str = ""
    recipe: str | None = Field(default=None, description="The `format` that was found or given, or `own`.")
    number: int | None = Field(default=None, description="The import's, by which it can be undone.")
    assumptions: list[str] = []
    columns: dict[str, str] = {}  # a field, and the file's column that holds it
    attributes: list[AttributeSummary] = []
    ignored_columns: list[str] = []
    headings: list[str] = []  # every column's label, in the file's order
    column_numbers: dict[str, list[int]] = {}  # a field, and its columns counted from 1
    sample: list[dict[str, str]] = []
    cards: list[Card] = Field(default=[], description="The first items that visitors will see.")
    read: int = Field(default=0, description="`rows`, `skipped` and those `left_out` together.")
    rows: int  # the good ones
    in_catalog: int | None = Field(default=None, description="How many events are of a described item.")
    visible: int | None = Field(default=None, description="How many of the items the file does not hide.")
    users: int | None = None
    items: int = 0
    scale: ScaleSummary | None = None
    histogram: list[Bar] = []
    types: list[TypeCount] = []  # of events, the most common first
    counts: WriteCounts = WriteCounts()  # of rows; in a file of items or users, of those
    deleted_earlier: int = Field(default=0, description="How many of the stale items stay deleted.")
    hidden: int = Field(default=0, description="Items that mirroring hid, as the file lacks them.")
    shown_again: int = Field(default=0, description="Items that mirroring had hidden, and that are back.")
    held_back: str | None = Field(default=None, description="In a dry run: why a mirror must be confirmed.")
    left_out: list[LeftOut] = []
    not_rated: int = 0
    no_user: int = 0  # events that were left out for having no user
    skipped: int = 0
    rejects: list[Reject] = []  # the first few of the skipped rows
