"""Items' attributes and users' traits: a type for each column, and a value from the cells of some rows."""

import json
import math
import re
import reprlib
import shlex
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from app.catalog import attributes as limits
from app.catalog.attributes import CATEGORIES, Value, check_name, check_value
from app.catalog.times import read_time
from app.imports import values
from app.imports.cells import decimal_mark
from app.imports.formats import BadFile
from app.imports.kinds import ITEMS, USERS, plain_name
from app.imports.reading import Table
from app.imports.summary import AttributeSummary
from app.imports.times import date_order, date_sql
from app.traits.schemas import usable

TYPED_HEADING = re.compile(r"(.+):(text|number)")  # as an export of users writes where it must
_NULLS = ("", "\\N", "NULL")
# Among texts these may be meant: NA is Namibia.
_NO_VALUE = {"na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-"}
_WITH_UNIT = re.compile(r"[\d.,]+ ?([^\W\d_]{1,5}|%)")
_CODE = re.compile(r"[^\W\d]+-?\d")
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


def means(meaning: str, heading: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())
    return re.search(_MEANINGS[meaning], " ".join(words)) is not None


def type_of(value: Value) -> str:
    return ("text" if read_time(value) is None else "time") if isinstance(value, str) else _TYPES[type(value)]


class _Column:
    """One column of attributes. It infers a type from all its cells, and then reads each as that."""

    def __init__(self, table: Table, key: str, name: str) -> None:
        self._table, self.key, self.name = table, key, name
        self._fits: Counter[str] = Counter()  # by type; `text` counts all that are filled
        self._words: Counter[str] = Counter()  # that are neither numbers nor times
        self._numbers, self._blank = values.Numbers(), ""
        self.type, self._filled, self._bad, self._first_bad = "text", 0, 0, ""
        query = f"SELECT {key}, count(*) FROM cells WHERE {key} <> '' GROUP BY 1 ORDER BY min(line)"
        for cell, count in table.rows(query):
            if not table.has_types or cell.startswith('"'):
                self._count((json.loads(cell) if table.has_types else cell).strip(), count)
            elif re.fullmatch(r"-?\d{16,}", cell) and abs(int(cell[:30])) > limits.LARGEST_EXACT:
                self._fits["too large"] = 1
            if len(self._words) > _ENOUGH_WORDS and 2 * self._words.total() > self._fits["text"]:
                break
        if self._fits["number"] == self._fits["text"] and table.source.is_text:
            table.marks.update(self._numbers.marks)

    def _count(self, text: str, count: int) -> None:
        if text in _NULLS or text.casefold() in _NO_VALUE:
            self._blank = self._blank if text in _NULLS else text
            return
        self._fits["text"] += count
        if self._numbers.add(text):
            self._fits.update(number=count, digit=count * (text in values.TRUTH_DIGITS))
        elif read_time(text) is not None or values.DATE.fullmatch(text):
            self._fits["time"] += count
        elif len(self._words) <= _ENOUGH_WORDS:
            self._words[text] += count

    def _infer(self) -> tuple[str, str]:
        """Its type, and why it stays text where that may surprise. A few odd cells do not decide."""
        fits, words, numbers, is_flag = self._fits, self._words, self._numbers, means("flag", self.name)
        keys = set(map(values.truth_key, words))
        known = values.TRUTH_WORDS.keys() | (() if means("lack", self.name) else values.STOCK_WORDS)
        if is_flag or any(keys >= set(pair) for pair in ("yn", "tf", "jn")):  # F alone may be a size or a sex
            known |= values.TRUTH_LETTERS.keys()
        truths = sum(count for word, count in words.items() if values.truth_key(word) in known)
        # Ones and zeros alone must not decide, or a day's stock would become booleans.
        fits["boolean"] = truths + fits["digit"] if truths or is_flag else 0
        best = max(("boolean", "number", "time"), key=fits.__getitem__)
        odd = next((word for word in words if best != "boolean" or values.truth_key(word) not in known), "")
        if means("code", self.name):
            is_rounded = re.fullmatch(values.ROUNDED, numbers.code)
            return "text", f"{numbers.code} may have been rounded by a spreadsheet" if is_rounded else ""
        if not fits[best]:
            has_units = odd and all(map(_WITH_UNIT.fullmatch, words)) and not means("choice", self.name)
            return "text", f"{odd!r} has a unit or an unknown currency" if has_units else ""
        has_codes = means("choice", self.name) or any(map(_CODE.match, words))  # as X5 beside 100 and 200
        allowed = 0 if has_codes or self._table.kind is USERS else max(fits["text"] // 10, fits[best] > 1)
        if fits["text"] - fits[best] > allowed:
            is_near = odd and (2 * fits[best] >= fits["text"] or len(words) <= 3)
            return "text", f"{reprlib.repr(odd)} is not a {best}" if is_near else ""
        if best == "number" and numbers.code:
            return "text", f"{reprlib.repr(numbers.code)} looks like an id"
        if best == "number" and len(numbers.currencies) > 1:
            return "text", f"it mixes currencies: {', '.join(sorted(numbers.currencies))}"
        return best, ""

    def decide(self, given: str | None, stored: str | None) -> None:
        (inferred, why), numbers, fits = self._infer(), self._numbers, self._fits
        if self._table.has_types:  # the file's own stand, unless a number would be rounded
            why = "the file itself has it as text" if inferred in ("number", "boolean") else ""
            inferred, why = ("text", "a number in it would be rounded") if fits["too large"] else ("own", why)
        self.type, self._mark = given or stored or inferred, decimal_mark(self._table, numbers)
        is_new = not (given or stored)
        notes = [f"stays text, as {why}"] if why and is_new else []
        if stored == self.type == "text" and not given and inferred not in ("text", "own"):
            notes.append(f"is stored as text; {self._flag(inferred)} changes that")
        if self.type == "number":
            if numbers.ambiguous and self._mark is None:
                doubt = f"In the column {self.name!r}, {numbers.ambiguous!r} {values.EITHER_MARK}"
                raise BadFile(f"{doubt}, or {self._flag('text')}.", "decimal", "attribute_types")
            notes += [f"is in {currency}, which is not stored" for currency in numbers.currencies]
            if self._mark == "comma" and (shown := numbers.marks.get("comma") or numbers.ambiguous):
                notes.append(f"has a decimal comma, so {shown} is {values.read_number(shown, 'comma'):.12g}")
            if 0 < fits["digit"] == fits["text"] and is_new and not means("stock", self.name):
                notes.append("has only 1 and 0, which were read as numbers; true and false are booleans")
        if self._blank and self.type in ("number", "boolean", "time"):
            notes.append(f"has {self._blank!r}, which was taken for an empty cell")
        noun = "trait" if self._table.kind is USERS else "attribute"
        self._table.assumptions.extend(f"The {noun} {self.name!r} {note}." for note in notes)

    def _flag(self, wanted: str) -> str:
        return f"--attribute-types {shlex.quote(f'{self.name}={wanted}')}"

    def read(self, line: int, cell: str | None) -> Any:
        """None for a cell that is empty, or bad."""
        value: Any = cell
        if cell and (self._table.has_types or (cell.startswith("[") and cell.endswith("]"))):
            with suppress(ValueError, RecursionError):
                value = None if cell in ("nan", "inf", "-inf") else json.loads(cell)
        if not cell or value in (None, "") or (isinstance(value, float) and not math.isfinite(value)):
            return None
        is_text, text = self.type in ("text", "list"), value.strip() if isinstance(value, str) else cell
        if self.type == "own" or isinstance(value, dict) or (isinstance(value, list) and is_text):
            return value
        if text in _NULLS or (not is_text and text.casefold() in _NO_VALUE):
            return None
        if self.type == "list":
            return [each.strip() for each in re.split("[|;]", text) if each.strip()]
        if is_text:
            return value if isinstance(value, str) else cell
        if self.type == "number":
            value = value if type(value) in (int, float) else values.read_number(text, self._mark)
        elif self.type == "boolean":
            value = values.read_boolean(text)
        else:
            value = None if read_time(text) is None else text
        self._filled += 1
        if value is None:
            self._bad += 1
            self._first_bad = self._first_bad or f"{reprlib.repr(text)} on line {line} is not a {self.type}"
        return value

    def report_bad_cells(self) -> None:
        if self._bad > max(1, self._filled / 2):
            why = f"Most cells of the attribute {self.name!r} do not have its type: {self._first_bad}."
            advice = f"To change the type, give it, as in {self._flag('text')}."
            raise BadFile(f"{why} Nothing was stored. {advice}", "attribute_types")
        if self._bad:
            self._table.note(f"Bad cells of {self.name!r} were left empty: {self._bad:,}. {self._first_bad}.")


class Attributes:
    """Reads a file's further columns as attributes or traits. Each keeps its `stored` type by default."""

    def __init__(self, table: Table, stored: Mapping[str, str]) -> None:
        self._table = table
        self._has_variants = (
            table.kind is ITEMS and table.one("SELECT count(*) > count(DISTINCT item) FROM cells")[0]
        )
        self._columns = [_Column(table, key, name) for key, name in table.layout.attributes.items()]
        self._types: dict[str, set[str]] = defaultdict(set, {each.name: set() for each in self._columns})
        self._examples: dict[str, Value] = {}
        self._remarks: dict[str, dict[str, None]] = defaultdict(dict)  # a remark, and the attributes it names
        given = {plain_name(name): own for name, own in table.options.types.items()}
        for column in self._columns:
            if table.kind is USERS and (typed := TYPED_HEADING.fullmatch(column.name)):
                column.name, self._types[typed[1]] = typed[1], self._types.pop(column.name)
                given.setdefault(plain_name(typed[1]), typed[2])
            column.decide(given.get(plain_name(column.name)), stored.get(column.name))
        if times := [each.key for each in self._columns if each.type == "time" and not table.has_types]:
            order = date_order(table, times)
            for key in times:
                moment = f"strftime(make_timestamp({date_sql(key, order)}), '%Y-%m-%dT%H:%M:%SZ')"
                written = f"coalesce(try(replace({moment}, 'T00:00:00Z', '')), {key})"
                compares_already = rf"regexp_matches({key}, '^\d{{4}}(-\d\d-\d\d|/)')"
                table.run(f"UPDATE cells SET {key} = {written} WHERE NOT {compares_already}")

    def of_item(self, rows: list[dict[str, Any]]) -> tuple[dict[str, Any], bool]:
        """An item's attributes, and whether all that a column `attributes` holds could be read."""
        objects = [row["attributes"] for row in rows if row.get("attributes")]
        found, is_whole = self._from_object(objects[-1]) if objects else ({}, True)
        given: dict[str, list[Any]] = {}
        for option in (each for row in rows if row.get("options") for each in json.loads(row["options"])):
            name, _, text = str(option).partition("=")
            with suppress(ValueError):
                if text and name != CATEGORIES:
                    given.setdefault(check_name(name.strip()), []).extend(text.split("|"))
        for column in self._columns:
            given[column.name] = [column.read(row["line"], row[column.key]) for row in rows]
        for name, own in given.items():
            if self._table.kind is USERS and (isinstance(own[0], dict) or (own[0] is None and name in found)):
                found |= usable({name: own[0] or {}})  # an empty cell leaves what the column `traits` has
                continue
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
        if self._table.kind is USERS:
            return dict(usable(given)), True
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
            texts = [one if isinstance(one, str) else json.dumps(one) for one in value if one is not None]
            if len(texts) > limits.MAX_MEMBERS:
                self._remarks[f"Lists were cut to {limits.MAX_MEMBERS} members"][name] = None
            value = [self._cut(name, text) for text in texts[: limits.MAX_MEMBERS]]
        try:
            return check_value(self._cut(name, value) if isinstance(value, str) else value)
        except ValueError:
            self._remarks["What an attribute cannot hold, such as an object, was left out"][name] = None
            return None

    def _cut(self, name: str, text: str) -> str:
        if len(text) > limits.MAX_TEXT_LENGTH:
            self._remarks[f"Texts were cut to {limits.MAX_TEXT_LENGTH:,} characters"][name] = None
        return text[: limits.MAX_TEXT_LENGTH]

    def _of_variants(self, name: str, values: list[Any]) -> Value | None:
        """One value for an item that has a row for each size or colour."""
        if self._has_variants and means("choice", name):
            # Or one size would be a number, and several a list of texts.
            values = [json.dumps(each) if type(each) in (int, float) else each for each in values]
        if len(values) < 2:
            return next(iter(values), None)
        types = {type_of(value) for value in values}
        value: Any
        if types == {"number"} and means("stock", name):
            # A size that is oversold takes nothing from the others.
            how, value = "their sum", round(sum(max(each, 0) for each in values), 9)
        elif len(types) == 1 and values.count(values[0]) == len(values):
            return self._storable(name, values[0])
        elif types == {"boolean"} and means("lack", name):
            how, value = "true only if all are", all(values)
        elif types == {"boolean"}:
            how, value = "true if any is", any(values)
        elif types == {"number"} and not means("choice", name):
            how, value = "the lowest", min(values)
        else:
            members = chain.from_iterable(each if isinstance(each, list) else [each] for each in values)
            how, value = "a list of their values", list(dict.fromkeys(members))
        self._remarks[f"An item with several rows gets {how}"][name] = None
        return self._storable(name, value)

    def finish(self) -> list[AttributeSummary]:
        for column in self._columns:
            column.report_bad_cells()
        for remark, names in self._remarks.items():
            self._table.note(f"{remark}: {', '.join(name[:64] for name in islice(names, 30))}.")
        shown = {name: json.dumps(value, ensure_ascii=False)[:200] for name, value in self._examples.items()}
        return [
            AttributeSummary(name=name, type=" or ".join(sorted(own)) or "empty", example=shown.get(name, ""))
            for name, own in islice(self._types.items(), _MOST_SHOWN)
        ]
