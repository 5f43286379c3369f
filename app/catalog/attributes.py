"""An item's attributes: which values they may have, and their limits."""

import json
import math
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias

from pydantic import AfterValidator, PlainValidator, WithJsonSchema

from app.core.values import check_text, id_problem

MAX_ATTRIBUTES = 100
MAX_NAME_LENGTH = 64
MAX_TEXT_LENGTH = 2_000
MAX_MEMBERS = 200
MAX_ATTRIBUTES_LENGTH = 16_000  # of all of an item's, as JSON
LARGEST_EXACT = 2**53
CATEGORIES = "categories"  # filters and rules may name them as if they were an attribute

Scalar: TypeAlias = bool | int | float | str
Value: TypeAlias = Scalar | list[str]

_SCALARS = [{"type": "string", "maxLength": MAX_TEXT_LENGTH}, {"type": "number"}, {"type": "boolean"}]
_LIST = {"type": "array", "items": _SCALARS[0], "maxItems": MAX_MEMBERS}


def check_name(name: str) -> str:
    if id_problem(name) or len(name) > MAX_NAME_LENGTH or name.startswith("$"):
        raise ValueError(
            f"an attribute's name has 1 to {MAX_NAME_LENGTH} characters, no control character and no $ first"
        )
    return name


def check_scalar(value: object) -> Scalar:
    """A whole number comes back as an integer, so that 5.0 and 5 are one value."""
    if isinstance(value, str):
        if len(value) > MAX_TEXT_LENGTH:
            raise ValueError(f"an attribute's text has at most {MAX_TEXT_LENGTH:,} characters")
        return check_text(value)
    if isinstance(value, int) and abs(value) > LARGEST_EXACT:
        raise ValueError("so large a whole number would be rounded; write it as text")
    if isinstance(value, int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() and abs(value) <= LARGEST_EXACT else value
    raise ValueError("write text, a finite number, true or false")


def check_value(value: object) -> Value:
    if isinstance(value, dict):
        raise ValueError("an attribute is text, a number, true, false or a list of text")
    if not isinstance(value, list):
        return check_scalar(value)
    if len(value) > MAX_MEMBERS or not all(isinstance(each, str) for each in value):
        raise ValueError(f"an attribute's list holds up to {MAX_MEMBERS} texts, and nothing else")
    return [str(check_scalar(each)) for each in value]


def check_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    """The limits on all of an item's attributes together."""
    if CATEGORIES in attributes:
        raise ValueError(f"{CATEGORIES!r} is a field of the item, and cannot be an attribute too")
    if sum(value is not None for value in attributes.values()) > MAX_ATTRIBUTES:
        raise ValueError(f"an item has at most {MAX_ATTRIBUTES} attributes")
    if len(json.dumps(attributes, ensure_ascii=False)) > MAX_ATTRIBUTES_LENGTH:
        raise ValueError(f"an item's attributes take at most {MAX_ATTRIBUTES_LENGTH:,} characters as JSON")
    return attributes


def same_values(first: Mapping[str, object], second: Mapping[str, object]) -> bool:
    """Compares the types too, since Python takes True for 1."""
    return first == second and all(type(value) is type(second[name]) for name, value in first.items())


def patched(stored: Mapping[str, Value], changes: Mapping[str, Value | None]) -> dict[str, Value]:
    return {name: value for name, value in {**stored, **changes}.items() if value is not None}


Name = Annotated[
    str,
    AfterValidator(check_name),
    WithJsonSchema({"type": "string", "minLength": 1, "maxLength": MAX_NAME_LENGTH}),
]
Given = Annotated[
    Any,
    PlainValidator(lambda value: None if value is None else check_value(value)),
    WithJsonSchema({"anyOf": [*_SCALARS, _LIST, {"type": "null"}]}),
]
Attributes = Annotated[dict[Name, Given], AfterValidator(check_attributes)]
