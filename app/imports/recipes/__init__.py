"""Recipes: how a platform's records become Foretaste's fields. Each platform is a file of data here."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.resources import files
from operator import itemgetter
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from app.imports.kinds import EVENTS, ITEMS
from app.imports.values import MISSING

NAMES = ("shopify", "woocommerce", "magento", "google", "ga4", "segment", "snowplow", "gorse")
_FIELDS = {"items": {*ITEMS.tiers, "options"}, "events": {*EVENTS.tiers, "quantity"}}
_LISTS = ("categories", "options")  # of several rules, these take all that give a value; others the first
_MEMBER, _PARENT = 0, 1  # a record's first places; its cells follow

Record = list[Any]
Getter = Callable[[Record], Any]
Condition = dict[str, re.Pattern[str]]  # it holds if any of the columns matches its pattern


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Rule(_Part):
    value: "Value | None" = None  # in `columns`, the column itself by default
    when: Condition = {}
    unless: Condition = {}
    split: re.Pattern[str] | None = None
    replace: dict[re.Pattern[str], str] = {}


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
        keys = {*map(_key, names)}
        return bool(self.detect) and all(keys & {*map(_key, each.split("|"))} for each in self.detect)

    def meaning_of(self, name: str) -> Literal["dislike", "ignored"] | None:
        return next((meaning for meaning, form in self.meanings.items() if _matches(form, name)), None)


def parse_recipe(text: str) -> dict[str, Section]:
    """A section for each kind of file. Raises ValueError."""
    recipe = {}
    for kind, given in tomllib.loads(text).items():
        try:
            recipe[kind] = section = Section.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"in {kind}.{'.'.join(map(str, fault['loc'][:2]))}: {fault['msg']}") from None
        if unknown := {*section.fields, *section.variants} - _FIELDS.get(kind, set()):
            raise ValueError(f"a recipe has [items] and [events], and {kind} have no field {min(unknown)!r}")
    return recipe


def recipe_text(name: str) -> str:
    return files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8")


@cache
def built_in(name: str) -> dict[str, Section]:
    return parse_recipe(recipe_text(name))


def _key(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.casefold())


def _matches(pattern: re.Pattern[str], text: str) -> bool:
    return re.fullmatch(pattern.pattern, text, re.IGNORECASE | re.DOTALL) is not None


def starred(pattern: str, heading: str) -> str | None:
    """The heading if it fits the pattern or, where that has a star, what the first star stands for."""
    if "*" not in pattern:
        return heading if _key(heading) in map(_key, pattern.split("|")) else None
    found = re.fullmatch(re.escape(pattern).replace(r"\*", "(.+?)"), heading, re.IGNORECASE)
    return found[1] if found else None


def _descend(value: Any, path: list[str]) -> Any:
    for key in path:
        value = _parsed(value)
        value = next(iter(value), None) if isinstance(value, list) else value
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _parsed(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def _first(getters: list[Getter]) -> Getter | None:
    if len(getters) < 2:
        return next(iter(getters), None)
    return lambda record: next(filter(None, (get(record) for get in getters)), None)


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value := _parsed(value), list) else [value] if value else []


class Mapper:
    """A section, fitted to one file's headings. It turns a record of the columns in `places` into rows."""

    def __init__(self, section: Section, names: list[str], kind: str) -> None:
        self.section, self._names = section, names
        self.places: dict[int, int] = {}  # a column of the file, and its place in a record
        self.sources: dict[str, list[int]] = {}  # a field, and the columns that it is made from
        self.parents: dict[str, str] = {}  # see `meet`
        self._missing = frozenset(("", *MISSING) if kind == "events" else ("",))
        self._used: list[int] = []
        self._lists: dict[str, Getter] = {}
        self._lent: dict[str, Getter] = {}
        self._offers: Getter | None = None
        family, carry = section.family, section.carry
        self._offers = self._value(family.parent, is_list=True) if family else None
        self._seeks = self._value(family.child, is_list=True) if family else None
        self._fields = self._compile(section.fields)
        for name, condition in (("hidden", section.hidden), ("cancelled", section.cancelled)):
            self._used = []
            if name not in self._fields and (test := self._condition(condition)):
                self._fields[name], self.sources[name] = test, self._used
        sources = dict(self.sources)
        self._variants, self.sources = self._compile(section.variants), sources
        self._leaving = {
            why: test for why, each in section.leave_out.items() if (test := self._condition(each))
        }
        for name in (carry.by, carry.order) if carry else ():
            self._column(name, clean=False)

    def index(self, headings: str) -> int | None:
        """The first of these headings that the file has. `#3` is the third column."""
        for heading in filter(None, headings.split("|")):
            if re.fullmatch(r"#\d+", heading) and 0 < int(heading[1:]) <= len(self._names):
                return int(heading[1:]) - 1
            for same in (str, _key):
                if same(heading) in (names := [*map(same, self._names)]):
                    return names.index(same(heading))
        return None

    def keep(self, attribute: str, index: int) -> None:
        self._fields[attribute] = get = self._cell(index, clean=True)
        if self.section.family and any(
            starred(each, self._names[index]) for each in self.section.family.lends
        ):
            self._lent[attribute] = get

    @property
    def outputs(self) -> list[str]:
        return list(self._fields)

    @property
    def has_members(self) -> bool:
        return bool(self._lists)

    def meet(self, record: Record) -> None:
        """Note whose parent this is. All records come by here first, as a variant may precede its parent."""
        if self._offers and (keys := self._offers(record)) and (item := self._fields["item"](record)):
            self.parents |= dict.fromkeys(_as_list(keys), item)

    def rows(self, record: Record) -> Iterator[dict[str, Any]]:
        """`left_out` says why a row is of no use, and `is_variant` marks a further item."""
        parent = self._seeks and self.parents.get(next(iter(_as_list(self._seeks(record))), ""))
        is_parent = self._offers and self._offers(record)
        record[_PARENT] = parent or (self._fields["item"](record) if is_parent else None)
        members = next(filter(None, (_as_list(get(record)) for get in self._lists.values())), [None])
        for record[_MEMBER] in members:
            if why := next((why for why, test in self._leaving.items() if test(record) == "true"), None):
                yield {"left_out": why}
                return
            yield (row := {name: get(record) for name, get in self._fields.items()})
            if (variant := {name: get(record) for name, get in self._variants.items()}).get("item"):
                yield row | variant | {"hidden": "true", "description": None, "is_variant": "true"}
            if parent:
                yield {"item": parent, "options": row.get("options")} | {
                    name: row[name] for name in self._lent
                }

    def _compile(self, fields: dict[str, Value]) -> dict[str, Getter]:
        """A field for which the file has no column is left out, so what is stored of it stays."""
        found = {}
        for name, rule in fields.items():
            self._used = []
            if get := self._value(rule, is_list=name in _LISTS):
                found[name], self.sources[name] = get, list(dict.fromkeys(self._used))
        return found

    def _value(self, rule: Value, own: Getter | None = None, *, is_list: bool = False) -> Getter | None:
        if isinstance(rule, str):
            return self._template(rule, clean=own is None)
        if isinstance(rule, list):
            parts = [get for each in rule if (get := self._value(each, own))]
            if is_list and parts:
                return lambda record: [member for get in parts for member in _as_list(get(record))] or None
            return _first(parts)
        get = own if rule.value is None else self._value(rule.value, own, is_list=is_list)
        used = list(self._used)
        when, unless, self._used = self._condition(rule.when), self._condition(rule.unless), used
        if get is None or (rule.when and when is None):
            return own

        def changed(text: Any) -> Any:
            for pattern, replacement in rule.replace.items() if isinstance(text, str) else ():
                text = pattern.sub(replacement, text)
            return text.strip() if isinstance(text, str) else text

        def apply(record: Record) -> Any:
            if (when and when(record) == "false") or (unless and unless(record) == "true"):
                return None
            value = get(record)
            if rule.split is None and not isinstance(value, list):
                return changed(value) or None
            pieces = (
                rule.split.split(each) if rule.split else [each]
                for each in _as_list(value)
                if type(each) is str
            )
            return [text for each in pieces for text in map(changed, each) if text] or None

        return apply

    def _condition(self, condition: Condition) -> Getter | None:
        tests = [(get, form) for name, form in condition.items() if (get := self._column(name, clean=False))]
        if not tests:
            return None
        return lambda record: (
            "true" if any(_matches(form, get(record) or "") for get, form in tests) else "false"
        )

    def _template(self, text: str, *, clean: bool) -> Getter | None:
        """Text with {columns} in it. It has no value if one of them is empty."""
        pieces = re.split(r"\{([^{}]+)\}", text)
        getters = [get for name in pieces[1::2] if (get := self._column(name, clean=clean))]
        if len(getters) < len(pieces) // 2 or not text:
            return None
        if pieces[::2] == ["", ""]:
            return getters[0]
        form = "%s".join(piece.replace("%", "%%") for piece in pieces[::2])
        return lambda record: form % values if all(values := tuple(get(record) for get in getters)) else None

    def _column(self, choices: str, *, clean: bool) -> Getter | None:
        """The first of `a|b` that is filled. Each is a heading, a path into one, or `^parent`."""
        getters: list[Getter] = []
        for choice in choices.split("|"):
            if choice == "^parent":
                getters += [itemgetter(_PARENT)] if self._offers else []
            elif (index := self.index(choice)) is not None:
                getters.append(self._cell(index, clean=clean))
            elif found := self._path(choice):
                getters.append(self._as_text(found))
        return _first(getters)

    def _path(self, path: str) -> Getter | None:
        if "[]" in path:
            many, _, rest = path.partition("[]")
            if members := self._path(many):
                self._lists[many], steps = members, [step for step in rest.split(".") if step]
                return lambda record: _descend(record[_MEMBER], steps)
            return None
        keys = path.split(".")
        for cut in range(len(keys), 0, -1):
            if (index := self.index(".".join(keys[:cut]))) is not None:
                place, steps = self._place(index), keys[cut:]

                def get(record: Record, place: int = place, steps: list[str] = steps) -> Any:
                    record[place] = _parsed(record[place])  # once, for all paths into it
                    return _descend(record[place], steps)

                return get
        return None

    def _cell(self, index: int, *, clean: bool) -> Getter:
        place = self._place(index)
        get = self._as_text(lambda record: record[place])
        rules = (rule for name, rule in self.section.columns.items() if starred(name, self._names[index]))
        return (self._value(rule, get) or get) if clean and (rule := next(rules, None)) else get

    def _place(self, index: int) -> int:
        self._used.append(index)
        return self.places.setdefault(index, len(self.places) + 2)

    def _as_text(self, get: Getter) -> Getter:
        def text(record: Record) -> str | None:
            if (value := get(record)) is not None and type(value) is not str:
                value = json.dumps(value, ensure_ascii=False).removesuffix(".0")
            return None if value in self._missing else value

        return text
