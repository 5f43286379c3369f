"""Recipes: how a platform's records become Foretaste's fields. Each platform is a file of data here."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from app.imports.kinds import EVENTS, ITEMS

NAMES = ("shopify", "woocommerce", "magento", "google", "ga4", "segment", "snowplow", "gorse")
_FIELDS = {"items": {*ITEMS.tiers, "options"}, "events": {*EVENTS.tiers, "quantity"}}
Condition = dict[str, re.Pattern[str]]  # it holds if any of the columns matches its pattern


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Rule(_Part):
    value: "Value | None" = None  # in `columns`, the column itself by default
    when: Condition = {}
    unless: Condition = {}
    split: re.Pattern[str] | None = None
    replace: dict[re.Pattern[str], str] = {}

    def model_post_init(self, _context: Any) -> None:
        self.changed("")  # a replacement is checked when it is first used

    def changed(self, text: str) -> str:
        for pattern, replacement in self.replace.items():
            text = pattern.sub(replacement, text)
        return text.strip()


Value = str | Rule | list[str | Rule]


class Carry(_Part):
    """Among the rows that agree in `by`, a column's first value fills its empty cells, or replaces all."""

    by: str
    fills: list[str] = []
    replaces: list[str] = []
    order: str = ""


class Family(_Part):
    """A row whose `child` is among another's `parent` is that one's variant, and lends it some columns."""

    parent: Value
    child: Value
    lends: list[str] = []
    unless: Condition = {}  # then it lends nothing


class Section(_Part):
    title: str = ""
    detect: list[str] = []
    fields: dict[str, Value] = {}
    variants: dict[str, Value] = {}  # a further item of each row, which is hidden
    columns: dict[str, Rule] = {}
    attributes: list[str] = []
    leave_out: dict[str, Condition] = {}
    hidden: Condition = {}
    cancelled: Condition = {}
    meanings: dict[Literal["dislike", "ignored"], re.Pattern[str]] = {}
    carry: Carry | None = None
    family: Family | None = None

    def fits(self, names: list[str]) -> bool:
        keys = {*map(heading_key, names)}
        return bool(self.detect) and all(keys & {*map(heading_key, each.split("|"))} for each in self.detect)

    def title_of(self, heading: str) -> str:
        """Its name as an attribute."""
        return next(filter(None, (starred(each, heading) for each in self.columns)), heading)

    def meaning_of(self, name: str) -> Literal["dislike", "ignored"] | None:
        return next((meaning for meaning, form in self.meanings.items() if matches(form, name)), None)


def parse_recipe(text: str) -> dict[str, Section]:
    """A section for each kind of file. Raises ValueError."""
    try:
        recipe = TypeAdapter(dict[Literal["items", "events"], Section]).validate_python(tomllib.loads(text))
    except ValidationError as error:
        fault = max(error.errors(), key=lambda each: len(each["loc"]))
        raise ValueError(f"in {'.'.join(map(str, fault['loc'][:3]))}: {fault['msg']}") from None
    except (RecursionError, re.error, IndexError) as error:
        raise ValueError(f"the recipe cannot be read: {error}") from None
    for kind, section in recipe.items():
        if unknown := {*section.fields, *section.variants} - _FIELDS[kind]:
            raise ValueError(f"{kind} have no field {min(unknown)!r}")
        if kind == "events" and (section.variants or section.family or section.hidden):
            raise ValueError("only items have `variants`, a `family` or `hidden`")
        if section.cancelled and "order" not in section.fields:
            raise ValueError("`cancelled` needs the field `order`; without one, use `leave_out`")
    return {str(kind): section for kind, section in recipe.items()}


def recipe_text(name: str) -> str:
    return files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")


@cache
def built_in(name: str) -> dict[str, Section]:
    return parse_recipe(recipe_text(name))


def heading_key(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.casefold())


def matches(pattern: re.Pattern[str], text: str) -> bool:
    return re.fullmatch(pattern.pattern, text, re.IGNORECASE | re.DOTALL) is not None


def starred(pattern: str, heading: str) -> str | None:
    """The heading if it fits the pattern or, if that begins with a star, what the star stands for."""
    if "*" not in pattern:
        return heading if heading_key(heading) in map(heading_key, pattern.split("|")) else None
    found = re.fullmatch(re.escape(pattern).replace(r"\*", "(.+?)"), heading, re.IGNORECASE)
    return None if found is None else found[1] if pattern.startswith("*") else heading
