"""Items' attributes: a type for each column, and a value for each item from the cells of all its rows."""

import json
import math
import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from app.catalog.attributes import (
    CATEGORIES,
    LARGEST_EXACT,
    MAX_MEMBERS,
    MAX_TEXT_LENGTH,
    Value,
    check_name,
    check_value,
)
from app.catalog.times import read_time
from app.imports import values
from app.imports.formats import BadFile
from app.imports.reading import Table
from app.imports.summary import AttributeSummary

_NULLS = ("", "\\N", "NULL")
_NO_VALUE = {
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "-",
}  # among texts these may be meant: NA is Namibia
_WITH_UNIT = re.compile(r"[\d.,]+ ?([^\W\d_]{1,5}|%)")
_ENOUGH_WORDS = 50  # with so many different words, a column is plainly text
_MOST_SHOWN = 200
_TYPES = {bool: "boolean", int: "number", float: "number", list: "list"}
# Each is matched against a heading's words.
_MEANINGS = {
    "code": r"\b(isbn|issn|ean|upc|gtin|asin|sku|mpn)( ?\d+)?$"
    r"|\b(id|code|barcode|zip|postcode|phone|language|lang|country)$",
    "flag": r"^(is|has|can|requires|allows?) |^(in ?stock|on sale|out of stock|sold ?out|active|enabled"
    r"|visible|published|featured|taxable|signed|discontinued|adult|new|gift card|free shipping)$",
    "lack": r"\b(out of stock|sold ?out|unavailable|discontinued)\b",
    "stock": r"^(?!.*\b(min|minimum|max|maximum|low|threshold|price|per|pack|unit)\b)"
    r".*\b(stock|instock|quantity|qty|inventory|available|on hand)\b",
    "choice": r"\b(size|option\d*)\b",
}


def _means(meaning: str, heading: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    return re.search(_MEANINGS[meaning], " ".join(words)) is not None


def type_of(value: Value) -> str:
    return ("text" if read_time(value) is None else "time") if isinstance(value, str) else _TYPES[type(value)]


@dataclass
class _Column:
    """What a column's cells could be, counted."""

    key: str
    name: str
    fits: Counter[str] = field(default_factory=Counter)  # by type; `text` counts all that are filled
    numbers: values.Numbers = field(default_factory=values.Numbers)
    words: dict[str, int] = field(default_factory=dict)  # that are neither numbers nor times
    blank: str = ""
    type: str = "text"
    mark: str | None = None

    def add(self, text: str, count: int) -> None:
        if text in _NULLS or text.casefold() in _NO_VALUE:
            self.blank = self.blank if text in _NULLS else text
            return
        self.fits["text"] += count
        if self.numbers.add(text):
            self.fits.update(number=count, digit=count * (text in values.TRUTH_DIGITS))
        elif read_time(text) is not None or values.DATE.fullmatch(text):
            self.fits["time"] += count
        elif len(self.words) <= _ENOUGH_WORDS:
            self.words[text] = count

    def infer(self) -> tuple[str, str]:
        """Its type, and why it stays text where that may surprise. A few odd cells do not decide."""
        total, is_flag = self.fits["text"], _means("flag", self.name)
        keys = {values.truth_key(word) for word in self.words}
        known = values.TRUTH_WORDS.keys() | (() if _means("lack", self.name) else values.STOCK_WORDS)
        if is_flag or any(keys >= {*pair} for pair in ("yn", "tf", "jn")):  # F alone may be a size or a sex
            known |= values.TRUTH_LETTERS.keys()
        truths = sum(count for word, count in self.words.items() if values.truth_key(word) in known)
        # Ones and zeros alone must not decide, or a day's stock would become booleans.
        fits = {"boolean": truths + self.fits["digit"] if truths or is_flag else 0}
        best, most = max(
            (fits | {name: self.fits[name] for name in ("number", "time")}).items(), key=lambda pair: pair[1]
        )
        odd = next(
            (word for word in self.words if best != "boolean" or values.truth_key(word) not in known), ""
        )
        if _means("code", self.name) or not most:
            if re.fullmatch(values.ROUNDED, self.numbers.code):
                return "text", f"{self.numbers.code} may have been rounded by a spreadsheet"
            has_units = odd and all(map(_WITH_UNIT.fullmatch, self.words)) and not _means("code", self.name)
            return "text", f"{odd!r} has a unit or an unknown currency" if has_units else ""
        if total - most > (0 if _means("choice", self.name) else max(total // 10, most > 1)):
            return "text", f"{reprlib.repr(odd)} is not a {best}" if odd and (
                2 * most >= total or len(self.words) <= 3
            ) else ""
        if best == "number" and self.numbers.code:
            return "text", f"{reprlib.repr(self.numbers.code)} looks like an id"
        if best == "number" and len(self.numbers.currencies) > 1:
            return "text", f"it mixes currencies: {', '.join(sorted(self.numbers.currencies))}"
        return best, ""


class Attributes:
    """`stored` has the types that the catalogue's attributes have. They keep them, unless others are given."""

    def __init__(self, table: Table, stored: Mapping[str, str]) -> None:
        self._table = table
        self._has_variants = (
            table.one("SELECT count(*) > count(DISTINCT item) FROM cells")[0] or table.layout.recipe
        )
        self._columns = [self._survey(key, name) for key, name in table.layout.attributes.items()]
        self._types: dict[str, set[str]] = defaultdict(set, {each.name: set() for each in self._columns})
        self._examples: dict[str, Value] = {}
        self._remarks: dict[str, dict[str, None]] = defaultdict(dict)  # a remark, and the attributes it names
        self._filled: Counter[str] = Counter()
        self._bad: dict[
            str, list[Any]
        ] = {}  # for an attribute: how many cells, the first one's line and text
        given = {name.casefold(): own for name, own in table.options.types.items()}
        for column in self._columns:
            self._decide(column, given.get(column.name.casefold()), stored.get(column.name))
        if times := [each.key for each in self._columns if each.type == "time" and not table.has_types]:
            order = values.date_order(table, times)
            for key in times:  # one that starts with its year compares as a time already
                moment = f"strftime(make_timestamp({values.date_sql(key, order)}), '%Y-%m-%dT%H:%M:%SZ')"
                iso = f"coalesce(try(replace({moment}, 'T00:00:00Z', '')), {key})"
                table.scratch.execute(
                    rf"UPDATE cells SET {key} = {iso} WHERE NOT regexp_matches({key}, '^\d{{4}}(-\d\d-\d\d|/)')"
                )

    def _survey(self, key: str, name: str) -> _Column:
        column = _Column(key, name)
        for cell, count in self._table.rows(
            f"SELECT {key}, count(*) FROM cells WHERE {key} <> '' GROUP BY 1 ORDER BY min(line)"
        ):
            if not self._table.has_types:
                column.add(cell.strip(), count)
            elif cell.startswith('"'):
                column.add(json.loads(cell).strip(), count)
            elif re.fullmatch(r"-?\d{16,}", cell) and abs(int(cell[:30])) > LARGEST_EXACT:
                column.fits["too large"] = 1
            if len(column.words) > _ENOUGH_WORDS and sum(column.words.values()) > column.fits["text"] / 2:
                break
        if column.fits["number"] == column.fits["text"] and self._table.ends_line is not None:
            self._table.marks.update(column.numbers.marks)
        return column

    def _decide(self, column: _Column, given: str | None, stored: str | None) -> None:
        table, (inferred, why), numbers = self._table, column.infer(), column.numbers
        if table.has_types:  # the file's own stand, unless a number would be rounded
            why = "a number in it would be rounded" if column.fits["too large"] else ""
            why = why or "the file itself has it as text" * (inferred in ("number", "boolean"))
            inferred = "text" if column.fits["too large"] else "own"
        column.type = given or stored or inferred
        column.mark = numbers.mark(table)
        notes = [f"stays text, as {why}"] * bool(why and not given and not stored)
        if stored == "text" and not given and inferred not in ("text", "own"):
            notes.append(
                f"is stored as text, and stays so. To change that, give --attribute-types {column.name}={inferred}"
            )
        if column.type == "number":
            if numbers.ambiguous and column.mark is None:
                raise BadFile(
                    f"In the column {column.name!r}, {numbers.ambiguous!r} {values.EITHER_MARK}, "
                    f"or --attribute-types {column.name}=text.",
                    *("decimal", "attribute_types"),
                )
            notes += [f"is in {currency}, which is not stored" for currency in numbers.currencies]
            if column.mark == "comma" and (example := numbers.marks.get("comma") or numbers.ambiguous):
                notes.append(
                    f"was read with a decimal comma: {example} is {values.read_number(example, 'comma'):.12g}"
                )
            if 0 < column.fits["digit"] == column.fits["text"] and not (
                given or stored or _means("stock", column.name)
            ):
                notes.append(
                    "has only 1 and 0, which were read as numbers. For booleans, write true and false"
                )
        if column.blank and column.type in ("number", "boolean", "time"):
            notes.append(f"has {column.blank!r}, which was taken for an empty cell")
        table.assumptions.extend(f"The attribute {column.name!r} {note}." for note in notes)

    def _read(self, column: _Column, line: int, cell: str) -> Any:
        """None for a cell that is empty, or bad."""
        value: Any = cell
        if self._table.has_types or (cell.startswith("[") and cell.endswith("]")):
            with suppress(ValueError, RecursionError):
                value = None if cell in ("nan", "inf", "-inf") else json.loads(cell)
        if value is None or value == "" or (isinstance(value, float) and not math.isfinite(value)):
            return None
        if (
            column.type == "own"
            or isinstance(value, dict)
            or (isinstance(value, list) and column.type in ("text", "list"))
        ):
            return value
        text = value.strip() if isinstance(value, str) else cell
        if text in _NULLS or (column.type not in ("text", "list") and text.casefold() in _NO_VALUE):
            return None
        read: dict[str, Callable[[], Any]] = {
            "number": lambda: value if type(value) in (int, float) else values.read_number(text, column.mark),
            "boolean": lambda: values.read_boolean(text),
            "time": lambda: None if read_time(text) is None else text,
            "list": lambda: [each.strip() for each in re.split("[|;]", text) if each.strip()],
            "text": lambda: value if isinstance(value, str) else cell,
        }
        self._filled[column.name] += 1
        if (found := read[column.type]()) is None:
            self._bad.setdefault(column.name, [0, line, text])[0] += 1
        return found

    def of_item(self, rows: list[dict[str, Any]]) -> tuple[dict[str, Value | None], bool]:
        """An item's attributes, and whether all that a column `attributes` holds could be read."""
        found, is_whole = self._from_object(
            next((row["attributes"] for row in rows[::-1] if row.get("attributes")), "{}")
        )
        given: dict[str, list[Any]] = defaultdict(list)
        for row in rows:
            for option in json.loads(row.get("options") or "[]"):
                name, _, text = str(option).partition("=")
                with suppress(ValueError):
                    if text and name != CATEGORIES and name not in self._table.layout.attributes.values():
                        given[check_name(name.strip())] += text.split("|")
            for column in self._columns:
                given[column.name].append(
                    self._read(column, row["line"], cell) if (cell := row[column.key]) else None
                )
        for name, own in given.items():
            stored = (self._storable(name, value) for value in own if value is not None)
            found[name] = self._of_variants(name, [value for value in stored if value is not None])
        for name, value in found.items():
            if value is not None:
                self._types[name].add(type_of(value))
                self._examples.setdefault(name, value)
        return found, is_whole

    def _from_object(self, cell: str) -> tuple[dict[str, Any], bool]:
        """What a cell of the column `attributes` holds, and whether all of it could be read."""
        try:
            given = json.loads(cell)
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            self._remarks["Cells that are not JSON objects were left out"]["attributes"] = None
            return {}, False
        found = {}
        for name, value in given.items():
            try:
                if name != CATEGORIES:
                    found[check_name(name)] = None if value is None else check_value(value)
            except ValueError:
                continue
        for name in given.keys() - found.keys():
            self._remarks["What an attribute cannot be called or hold was left out"][ascii(name)[1:-1]] = None
        return found, len(found) == len(given)

    def _storable(self, name: str, value: Any) -> Value | None:
        if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
            texts = [
                each if isinstance(each, str) else json.dumps(each) for each in value if each is not None
            ]
            if len(texts) > MAX_MEMBERS:
                self._remarks[f"Lists were cut to {MAX_MEMBERS} members"][name] = None
            value = [self._cut(name, text) for text in texts[:MAX_MEMBERS]]
        try:
            return check_value(self._cut(name, value) if isinstance(value, str) else value)
        except ValueError:
            self._remarks["What an attribute cannot hold, such as an object, was left out"][name] = None
            return None

    def _cut(self, name: str, text: str) -> str:
        if len(text) > MAX_TEXT_LENGTH:
            self._remarks[f"Texts were cut to {MAX_TEXT_LENGTH:,} characters"][name] = None
        return text[:MAX_TEXT_LENGTH]

    def _of_variants(self, name: str, values: list[Any]) -> Value | None:
        """One value for an item that has a row for each size or colour."""
        if self._has_variants and _means("choice", name):
            # Or one size would be a number, and several a list of texts.
            values = [json.dumps(each) if type(each) in (int, float) else each for each in values]
        if len(values) < 2:
            return next(iter(values), None)
        types = {type_of(value) for value in values}
        value: Any
        if types == {"number"} and _means("stock", name):
            # A size that is oversold takes nothing from the others.
            how, value = "their sum", round(sum(max(each, 0) for each in values), 9)
        elif len(types) == 1 and values.count(values[0]) == len(values):
            return self._storable(name, values[0])
        elif types == {"boolean"} and _means("lack", name):
            how, value = "true only if all are", all(values)
        elif types == {"boolean"}:
            how, value = "true if any is", any(values)
        elif types == {"number"} and not _means("choice", name):
            how, value = "the lowest", min(values)
        else:
            members = chain.from_iterable(each if isinstance(each, list) else [each] for each in values)
            how, value = "a list of their values", list(dict.fromkeys(members))
        self._remarks[f"An item with several rows gets {how}"][name] = None
        return self._storable(name, value)

    def finish(self) -> list[AttributeSummary]:
        for column in self._columns:
            count, line, text = self._bad.get(column.name, (0, 0, ""))
            odd = f"{reprlib.repr(text)} on line {line} is not a {column.type}"
            if count > max(1, self._filled[column.name] / 2):
                raise BadFile(
                    f"The attribute {column.name!r} is a {column.type}, but most of its cells are not: {odd}. Nothing "
                    f"was stored. To change its type, give --attribute-types, such as {column.name}=text.",
                    "attribute_types",
                )
            if count:
                self._table.note(
                    f"Bad cells of {column.name!r}, whose items get no value for it: {count:,}. {odd}."
                )
        for remark, names in self._remarks.items():
            self._table.note(f"{remark}: {', '.join(name[:64] for name in islice(names, 30))}.")
        return [
            AttributeSummary(
                name=name,
                type=" or ".join(sorted(types)) or "empty",
                example=json.dumps(self._examples[name], ensure_ascii=False)[:200] if types else "",
            )
            for name, types in islice(self._types.items(), _MOST_SHOWN)
        ]
