"""The language of `where`, parsed into a tree of ranges of keys. It is never run as code or SQL."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from app.catalog.attributes import CATEGORIES, Scalar, check_name, check_scalar
from app.core.values import now
from app.serving.keys import HIGHEST, LOWEST, Key, Kind, key_of
from models.compute.arrays import Ints
from models.data.profile import DAY

MAX_CONDITIONS = 50
MAX_DEPTH = 8
MAX_VALUES = 1_000  # of one operator
MAX_DAYS = 1_000_000
OPERATORS = ("eq", "ne", "lt", "lte", "gt", "gte", "in", "not_in", "all", "exists", "within_days")


@dataclass(frozen=True)
class Within:
    """The attribute has a value of this kind in one of the ranges. With no kind, it has any value."""

    name: str
    kind: Kind | None = None
    lows: tuple[int, ...] = (LOWEST,)
    highs: tuple[int, ...] = (HIGHEST,)
    from_now: bool = False  # whether the ends count from the moment of the test

    def ends(self) -> tuple[Ints, Ints]:
        origin = now() if self.from_now else 0
        return np.array(self.lows, np.int64) + origin, np.array(self.highs, np.int64) + origin


@dataclass(frozen=True)
class All:
    parts: tuple["Condition", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Condition", ...]
    categories: tuple[str, ...] = ()  # those that the parts stand for, since a key does not tell its text


@dataclass(frozen=True)
class Not:
    part: "Condition"


Condition: TypeAlias = Within | All | AnyOf | Not


class Parsed(dict[str, Any]):
    """A `where` with its condition, so that a request parses it once and a placement's lists never do."""

    def __init__(self, where: Mapping[str, Any]) -> None:
        super().__init__(where)
        self.condition = _Parser().object(where, "", 1)

    def __reduce__(self) -> tuple[object, ...]:
        return Parsed, (dict(self),)  # another process has other keys for text


def parse(where: object) -> Condition:
    """Raises ValueError, with the path to the fault."""
    return where.condition if isinstance(where, Parsed) else _Parser().object(where, "", 1)


def any_value(name: str, values: Sequence[Scalar]) -> Condition:
    named = tuple(each for each in values if isinstance(each, str)) if name == CATEGORIES else ()
    return AnyOf(among(name, map(key_of, values)).parts, named)


def among(name: str, keys: Iterable[Key]) -> AnyOf:
    by_kind: defaultdict[Kind, list[int]] = defaultdict(list)
    for kind, key in keys:
        by_kind[kind].append(key)
    ordered = ((kind, tuple(sorted(set(by_kind[kind])))) for kind in sorted(by_kind))
    tests = tuple(Within(name, kind, own, own) for kind, own in ordered)
    return AnyOf(tests or (Within(name, None, (), ()),))


def tests_in(condition: Condition) -> Iterator[Within]:
    return (each for each in _nodes(condition) if isinstance(each, Within))


def categories_in(condition: Condition) -> Iterator[str]:
    return (name for each in _nodes(condition) if isinstance(each, AnyOf) for name in each.categories)


def _nodes(condition: Condition) -> Iterator[Condition]:
    yield condition
    if not isinstance(condition, Within):
        for part in (condition.part,) if isinstance(condition, Not) else condition.parts:
            yield from _nodes(part)


class _Parser:
    def __init__(self) -> None:
        self._conditions = 0

    def object(self, where: Any, path: str, depth: int) -> Condition:
        if not isinstance(where, dict):
            raise _fault(path, 'write an object, such as {"stock": {"gt": 0}}')
        if depth > MAX_DEPTH:
            raise _fault(path, f"$any and $not nest at most {MAX_DEPTH} deep")
        self._count(not where)
        return All(tuple(self._entry(name, given, path, depth) for name, given in where.items()))

    def _entry(self, name: str, given: Any, path: str, depth: int) -> Condition:
        inside = f"{path}.{reprlib.repr(name)[1:-1]}".removeprefix(".")
        if name == "$not":
            return Not(self.object(given, inside, depth + 1))
        if name == "$any":
            if not isinstance(given, list):
                raise _fault(inside, "write a list of objects")
            self._count(not given)
            return AnyOf(
                tuple(self.object(each, f"{inside}[{n}]", depth + 1) for n, each in enumerate(given))
            )
        try:
            if name.startswith("$"):
                raise ValueError("only $any and $not may start with $")
            check_name(name)
            if isinstance(given, list) or given == {}:
                raise ValueError('write one value, or an operator such as {"in": [...]}')
            operations = given if isinstance(given, dict) else {"eq": given}
            return All(tuple(self._operation(name, *each) for each in operations.items()))
        except ValueError as error:
            raise _fault(inside, str(error)) from None

    def _operation(self, name: str, operator: str, given: Any) -> Condition:
        self._count(1)
        match operator:
            case "eq" | "ne" | "in" | "not_in":
                found = any_value(name, _values(operator, given))
                return found if operator in ("eq", "in") else Not(found)
            case "all":
                self._count(len(values := _values(operator, given)))
                return All(tuple(any_value(name, [each]) for each in values) or (Within(name),))
            case "exists" if isinstance(given, bool):
                return Within(name) if given else Not(Within(name))
            case "exists":
                raise ValueError("exists takes true or false")
            case "within_days" if type(given) in (int, float) and 0 <= given <= MAX_DAYS:
                return Within(name, "time", (-round(given * DAY),), (0,), from_now=True)
            case "within_days":
                raise ValueError(f"within_days takes a number from 0 to {MAX_DAYS:,}")
            case "lt" | "lte" | "gt" | "gte":
                kind, key = key_of(check_scalar(given))
                if kind not in ("number", "time"):
                    raise ValueError(f"{operator} takes a number, or a time such as 2025-01-31T09:30:00Z")
                if operator.startswith("l"):
                    return Within(name, kind, highs=(key - (operator == "lt"),))
                return Within(name, kind, lows=(key + (operator == "gt"),))
        raise ValueError(f"{reprlib.repr(operator)} is no operator; choose from {', '.join(OPERATORS)}")

    def _count(self, conditions: int) -> None:
        self._conditions += conditions
        if self._conditions > MAX_CONDITIONS:
            raise ValueError(f"there may be at most {MAX_CONDITIONS} conditions")


def _values(operator: str, given: Any) -> list[Scalar]:
    if operator in ("eq", "ne"):
        return [check_scalar(given)]
    if not isinstance(given, list) or len(given) > MAX_VALUES:
        raise ValueError(f"{operator} takes a list of up to {MAX_VALUES:,} values")
    return list(map(check_scalar, given))


def _fault(path: str, reason: str) -> ValueError:
    return ValueError(f"at {path}, {reason}" if path else reason)
