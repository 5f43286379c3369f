"""A frozen record as named arrays, and back, by the types of its fields. So a scorer has no storage code."""

import json
import operator
from dataclasses import fields, is_dataclass
from functools import reduce
from typing import Any, get_origin, get_type_hints

import numpy as np

from models.compute.arrays import Arrays, prefixed, under
from models.compute.errors import DamagedModel
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary
from models.ratings.anchored import PLAIN_KINDS, Anchored
from models.ratings.model import RatingModel

_RATING_KINDS: dict[str, type[RatingModel]] = PLAIN_KINDS | {Anchored.kind: Anchored}


def flattened(value: Any, name: str) -> Arrays:
    """The value's arrays, named by their paths under `name`."""
    if isinstance(value, np.ndarray):
        return {name: value}
    if type(value) in _RATING_KINDS.values():
        return prefixed(f"{name}/{value.kind}/", value.to_arrays())
    if own := _fields(type(value)):
        return reduce(operator.or_, (flattened(getattr(value, each), f"{name}/{each}") for each in own))
    return {name: as_array(value.ids if isinstance(value, Vocabulary) else value)}


def restored(kind: Any, name: str, arrays: Arrays, scale: Scale | None) -> Any:
    """The reverse of `flattened`, for a value of this type."""
    if kind is RatingModel:
        for label, model in _RATING_KINDS.items():
            if scale is not None and (own := under(f"{name}/{label}/", arrays)):
                return model.from_arrays(own, scale)
        raise DamagedModel("This release cannot read the model's kind. Upgrade Foretaste.")
    if names := _fields(kind):
        kinds = get_type_hints(kind)
        return kind(*(restored(kinds[field], f"{name}/{field}", arrays, scale) for field in names))
    if name not in arrays:
        raise DamagedModel(f"The model is damaged: it lacks {name}.")
    if (get_origin(kind) or kind).__name__.lower() == "ndarray":
        return arrays[name]
    value = json.loads(arrays[name].tobytes())
    return Vocabulary(value) if kind is Vocabulary else value


def as_array(value: object) -> Any:
    return np.frombuffer(json.dumps(value, default=lambda number: number.item()).encode(), np.uint8)


def _fields(kind: Any) -> list[str]:
    return [each.name for each in fields(kind)] if is_dataclass(kind) else list(getattr(kind, "_fields", ()))
