"""Applying a recipe: its rules are compiled to functions that turn a file's records into rows of fields."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any

from app.imports.recipes import Condition, Family, Section, Value, heading_key, matches, starred
from app.imports.values import MISSING, TRUTH_WORDS

_LISTS = ("categories", "options")  # of several rules, these take all that give a value; others the first
_TRUTHS = {word: json.dumps(truth) for word, truth in TRUTH_WORDS.items()}
_ALL_ROWS = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
_MEMBER, _PARENT = 0, 1  # a record's first places; its cells follow

Record = list[Any]
Getter = Callable[[Record], Any]


def _fits(pattern: re.Pattern[str], cell: str) -> bool:
    """A spreadsheet may have translated `true` and `false`."""
    truth = _TRUTHS.get(cell.casefold())
    return matches(pattern, cell) or (truth is not None and matches(pattern, truth))


def _descend(place: int, path: list[str], record: Record) -> Any:
    value = record[place] = _parsed(record[place])  # once, for all paths into it
    for key in path:
        value = _parsed(next(iter(value), None) if isinstance(value, list) else value)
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
        self._family = section.family or Family(parent="", child="")
        self.places: dict[int, int] = {}  # a column of the file, and its place in a record
        self.sources: dict[str, list[int]] = {}  # a field, and the columns that it is made from
        self.lists: dict[str, Getter] = {}  # the paths that give a row for each member
        self.absent: list[str] = []  # what it names and the file lacks
        self._parents: dict[str, Any] = {}
        self._missing = frozenset(("", *MISSING) if kind == "events" else ("",))
        self._used: list[int] = []
        self._lent: list[str] = []
        self._offers: Getter | None = None  # `^parent` has a value only once this is known
        self._offers = self._value(self._family.parent, as_list=True)
        self._seeks, self._is_off = self._value(self._family.child), self._test(self._family.unless)
        self._leaving = [(why, test) for why, each in section.leave_out.items() if (test := self._test(each))]
        for name in (section.carry.by, section.carry.order) if section.carry else ():
            self._column(name, clean=False)  # so that it is read
        self._variants = self._compile(section.variants, {})
        marks = {"hidden": section.hidden, "cancelled": section.cancelled}
        self.fields = self._compile(marks | section.fields, self.sources)

    def keep(self, attribute: str, index: int) -> None:
        self.fields[attribute] = self._cell(index, clean=True)
        if any(starred(each, self._names[index]) for each in self._family.lends):
            self._lent.append(attribute)

    def record_sql(self) -> str:
        """A record, from the columns `c0`, `c1` and so on."""
        cells, carry = {index: f"c{index}" for index in self.places}, self.section.carry
        if carry and (by := self._index(carry.by)) in cells:
            order = f"try_cast(c{at} AS DOUBLE), " if (at := self._index(carry.order)) in cells else ""
            window = f"(PARTITION BY coalesce(c{by}, line::VARCHAR) ORDER BY {order}line {_ALL_ROWS})"
            for index, cell in ((index, f"nullif(c{index}, '')") for index in self.places):
                for headings, own in ((carry.fills, cell), (carry.replaces, "NULL")):
                    if any(starred(each, self._names[index]) for each in headings):
                        cells[index] = f"coalesce({own}, first_value({cell} IGNORE NULLS) OVER {window})"
        return ", ".join(["NULL", "NULL", *cells.values()])

    def why_left_out(self, record: Record) -> str | None:
        return next((why for why, test in self._leaving if test(record) == "true"), None)

    def note_parent(self, record: Record) -> None:
        """Note whose parent this is. All records come by here first, as a variant may precede its parent."""
        if self._offers and (keys := self._offers(record)) and not self.why_left_out(record):
            self._parents |= dict.fromkeys(map(str, keys), self.fields["item"](record))

    def rows(self, record: Record) -> Iterator[dict[str, Any]]:
        parent = self._seeks and self._parents.get(str(self._seeks(record)))
        record[_PARENT] = parent or (self._offers and self._offers(record) and self.fields["item"](record))
        lists = (_as_list(get(record)) for get in self.lists.values())
        for record[_MEMBER] in next(filter(None, lists), [None]):
            yield (row := {name: get(record) for name, get in self.fields.items()})
            if (variant := {name: get(record) for name, get in self._variants.items()}).get("item"):
                yield row | variant | {"hidden": "true", "description": None, "is_variant": "true"}
            if parent and not (self._is_off and self._is_off(record) == "true"):
                yield {name: row.get(name) for name in ("options", *self._lent)} | {"item": parent}

    def _compile(
        self, rules: Mapping[str, Value | Condition], sources: dict[str, list[int]]
    ) -> dict[str, Getter]:
        """A field for which the file has no column is left out, so what is stored of it stays."""
        found = {}
        for name, rule in rules.items():
            self._used = []
            as_list = name in _LISTS and (name, type(rule)) != ("categories", str)  # split as in any file
            get = self._test(rule) if isinstance(rule, dict) else self._value(rule, as_list=as_list)
            if get:
                found[name], sources[name] = get, list(dict.fromkeys(self._used))
        return found

    def _value(self, rule: Value, own: Getter | None = None, *, as_list: bool = False) -> Getter | None:
        """`own` is the cell that a rule of `columns` is about."""
        if as_list or isinstance(rule, list):
            rules = rule if isinstance(rule, list) else [rule]
            parts = [get for each in rules if (get := self._value(each, own))]
            if as_list and parts:
                return lambda record: [member for get in parts for member in _as_list(get(record))] or None
            return _first(parts)
        if isinstance(rule, str):
            return self._template(rule, clean=own is None)
        get = own if rule.value is None else self._value(rule.value, own)
        used = list(self._used)
        when, unless, self._used = self._test(rule.when), self._test(rule.unless), used
        if get is None or (rule.when and when is None):
            return own

        def apply(record: Record) -> Any:
            if (when and when(record) == "false") or (unless and unless(record) == "true"):
                return None
            if (value := get(record)) is None or (rule.split is None and isinstance(value, str)):
                return (value and rule.changed(value)) or None
            pieces = (rule.split.split(str(each)) if rule.split else [str(each)] for each in _as_list(value))
            return [text for each in pieces for text in map(rule.changed, each) if text] or None

        return apply

    def _test(self, condition: Condition) -> Getter | None:
        tests = [(get, form) for name, form in condition.items() if (get := self._column(name, clean=False))]

        def holds(record: Record) -> str:
            cells = ((form, get(record) or "") for get, form in tests)
            return "true" if any(_fits(form, text) for form, text in cells) else "false"

        return holds if tests else None

    def _template(self, text: str, *, clean: bool) -> Getter | None:
        """Text with {columns} in it. It has no value if one of them is empty."""
        pieces = re.split(r"\{([^{}]+)\}", text)
        getters = [get for name in pieces[1::2] if (get := self._column(name, clean=clean))]
        if len(getters) < len(pieces) // 2 or not text:
            return None
        if pieces[::2] == ["", ""]:
            return getters[0]
        form = "%s".join(piece.replace("%", "%%") for piece in pieces[::2])
        return lambda record: form % cells if all(cells := tuple(get(record) for get in getters)) else None

    def _column(self, choices: str, *, clean: bool) -> Getter | None:
        """The first of `a|b` that is filled. Each is a heading, a path into one, or `^parent`."""
        getters: list[Getter] = []
        for choice in choices.split("|"):
            if choice == "^parent":
                getters += [itemgetter(_PARENT)] if self._offers else []
            elif (index := self._index(choice)) is not None:
                getters.append(self._cell(index, clean=clean))
            elif found := self._path(choice):
                getters.append(self._as_text(found))
        self.absent += [] if getters or choices in ("", "^parent") else [choices]
        return _first(getters)

    def _index(self, headings: str) -> int | None:
        """The first of these that the file has. `#3` is the third column."""
        for heading in filter(None, headings.split("|")):
            if re.fullmatch(r"#\d{1,9}", heading) and 0 < int(heading[1:]) <= len(self._names):
                return int(heading[1:]) - 1
            for same in (str, heading_key):
                if same(heading) in (names := list(map(same, self._names))):
                    return names.index(same(heading))
        return None

    def _path(self, path: str) -> Getter | None:
        many, is_list, rest = path.partition("[]")
        if is_list and (members := self._path(many)):
            self.lists[many] = members
            return partial(_descend, _MEMBER, [step for step in rest.split(".") if step])
        keys = [] if is_list else path.split(".")
        for cut in range(len(keys), 0, -1):
            if (index := self._index(".".join(keys[:cut]))) is not None:
                return partial(_descend, self._place(index), keys[cut:])
        return None

    def _cell(self, index: int, *, clean: bool) -> Getter:
        get = self._as_text(itemgetter(self._place(index)))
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
