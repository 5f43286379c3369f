"""Traits in requests. Where they only come along, as with a list or a token, none of them can fail it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainValidator,
    RootModel,
    WithJsonSchema,
    model_validator,
)

from app.catalog.attributes import (
    MAX_ATTRIBUTES,
    MAX_ATTRIBUTES_LENGTH,
    MAX_NAME_LENGTH,
    Given,
    Name,
    Value,
    check_name,
    check_value,
)
from models.data.profile import Traits

MAX_TRAITS, MAX_TRAITS_LENGTH = MAX_ATTRIBUTES, MAX_ATTRIBUTES_LENGTH
LIMITS = (
    f"a user has at most {MAX_TRAITS} traits, which take at most {MAX_TRAITS_LENGTH:,} characters as JSON"
)

_EXAMPLE: dict[str, Any] = {"country": "DE", "referrer": "newsletter", "age": 34}


def within_limits(traits: Traits) -> Traits:
    """The first traits that fit the limits. A null is no trait, and takes no room."""
    kept, count, length = {}, 0, 0
    for name, value in traits.items():
        size = 0 if value is None else len(json.dumps({name: value}, ensure_ascii=False))
        if not size or (count < MAX_TRAITS and length + size <= MAX_TRAITS_LENGTH):
            kept[name], count, length = value, count + bool(size), length + size
    return kept


def overridden(traits: Traits, changes: Traits) -> Traits:
    """The traits with these changes. `Age` and `age` are one trait, and a null removes it."""
    nulls_first = sorted(changes.items(), key=lambda own: own[1] is not None)
    named = {name.casefold(): (name, value) for name, value in (*traits.items(), *nulls_first)}
    return {name: value for name, value in named.values() if value is not None}


def lacking(traits: Traits, offered: Traits) -> Traits:
    """Those of `offered` that are not among `traits`."""
    names = {name.casefold() for name in traits}
    return {name: value for name, value in offered.items() if name.casefold() not in names}


def usable(given: object) -> Traits:
    """Without what cannot be a trait. An object's fields become traits such as `address.city`."""
    return within_limits(dict(_flattened(given, "")))


def _flattened(given: object, prefix: str) -> Iterator[tuple[str, Value | None]]:
    for name, value in given.items() if isinstance(given, dict) and len(prefix) < MAX_NAME_LENGTH else ():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
            continue
        with suppress(ValueError):
            yield check_name(prefix + name), None if value is None else check_value(value)


def _check_limits(traits: dict[str, Any]) -> dict[str, Any]:
    if len(within_limits(traits)) < len(traits):
        raise ValueError(LIMITS)
    return traits


AnyTraits = Annotated[
    dict[str, Any],
    PlainValidator(usable),
    WithJsonSchema({"type": "object", "additionalProperties": True, "examples": [_EXAMPLE]}),
]


class TraitsWrite(RootModel[Annotated[dict[Name, Given], AfterValidator(_check_limits)]]):
    """Text, numbers, true, false and lists of text, by name. Null is no value."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, body: object) -> object:
        """Other requests have them under `traits`, and no trait is an object."""
        is_wrapped = isinstance(body, dict) and [*body] == ["traits"] and isinstance(body["traits"], dict)
        return body["traits"] if is_wrapped and isinstance(body, dict) else body


class UserTraits(BaseModel):
    user: str
    traits: dict[str, Value]
