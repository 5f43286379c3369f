"""What an import understood and did, for the command to print and for a job to return."""

from typing import Literal

from pydantic import BaseModel

from app.core.values import WriteCounts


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


class Summary(BaseModel):
    kind: Literal["ratings", "items"]
    name: str
    dry_run: bool = False
    format: str = ""
    assumptions: list[str] = []
    columns: dict[str, str] = {}  # a field, and the file's column that holds it
    ignored_columns: list[str] = []
    headings: list[str] = []  # every column's label, in the file's order
    column_numbers: dict[str, list[int]] = {}  # a field, and its columns counted from 1
    sample: list[dict[str, str]] = []
    rows: int  # the good ones
    users: int | None = None
    items: int = 0
    scale: ScaleSummary | None = None
    histogram: list[Bar] = []
    counts: WriteCounts = WriteCounts()
    not_rated: int = 0
    skipped: int = 0
    rejects: list[Reject] = []  # the first few of the skipped rows
