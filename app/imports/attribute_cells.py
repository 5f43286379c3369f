"""Each item's attributes, from the cells of all of its rows."""

import glob
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

from app.catalog.attributes import (
    CATEGORIES,
    MAX_MEMBERS,
    MAX_TEXT_LENGTH,
    Value,
    check_attributes,
    check_name,
    check_value,
    patched,
)
from app.imports.attribute_names import heading_means
from app.imports.attribute_types import Reading, read_column, read_typed_column
from app.imports.reading import TextTable
from app.imports.rejects import GOOD_CELLS
from app.imports.summary import AttributeSummary

# Given ids, the attributes of those that the catalogue has.
Stored = Callable[[list[str]], dict[str, dict[str, Value]]]

_BATCH = 2_000
_MOST_SHOWN = 200
_TYPES = {bool: "boolean", int: "number", float: "number", str: "text", list: "list"}
_LOAD = """
    CREATE TABLE item_attributes AS FROM read_ndjson(
        ?, columns = {item: 'VARCHAR', changes: 'VARCHAR', fault: 'VARCHAR'}, hive_partitioning = false
    )
"""
_REJECT = f"""
    INSERT INTO rejects SELECT line, fault, NULL FROM (FROM {GOOD_CELLS}) JOIN item_attributes USING (item)
    WHERE fault IS NOT NULL
"""


def gather_attributes(table: TextTable, stored: Stored) -> list[AttributeSummary]:
    """Make the table `item_attributes(item, changes)`, and reject the items that would pass the limits."""
    some = table.scratch.execute(f"SELECT item FROM {GOOD_CELLS} ORDER BY line LIMIT {_BATCH}").fetchall()
    gatherer = _Gatherer(table, _usual_types(stored([item for (item,) in some])))
    path = table.folder / "attributes.jsonl"
    entries, unknown = gatherer.entries(), 0
    with path.open("w", encoding="ascii") as file:
        while batch := dict(islice(entries, _BATCH)):
            before = stored(list(batch))
            unknown += len(batch) - len(before)
            for item, changes in batch.items():
                fault = _fault(before.get(item, {}), changes)
                print(json.dumps({"item": item, "changes": json.dumps(changes), "fault": fault}), file=file)
    table.scratch.execute(_LOAD, [glob.escape(str(path))])
    table.scratch.execute(_REJECT)
    table.assumptions.extend(gatherer.notes())
    if unknown and "title" not in table.layout.columns:
        table.assumptions.append(f"Items that are not in the catalogue, and join it untitled: {unknown:,}.")
    return gatherer.summary()


def _fault(stored: dict[str, Value], changes: dict[str, Any]) -> str | None:
    try:
        check_attributes(changes["attributes"])
        check_attributes(patched({} if changes["replaces"] else stored, changes["attributes"]))
    except ValueError as error:
        return f"{'with those that are stored, ' if stored else ''}{error}; name fewer in --attributes"
    return None


def _usual_types(stored: dict[str, dict[str, Value]]) -> dict[str, str]:
    counts = Counter((name, _TYPES[type(value)]) for each in stored.values() for name, value in each.items())
    return dict(pair for pair, _ in reversed(counts.most_common()))


class _Gatherer:
    def __init__(self, table: TextTable, stored_types: dict[str, str]) -> None:
        self._table = table
        self._stored_types = stored_types
        self._readings = {name: self._read(key, name) for key, name in table.layout.attributes.items()}
        self._types: dict[str, set[str]] = defaultdict(set, {name: set() for name in self._readings})
        repeats = table.scratch.execute(
            f"SELECT count(*) > count(DISTINCT item) FROM {GOOD_CELLS}"
        ).fetchall()
        self._has_variants = repeats[0][0]
        self._examples: dict[str, Value] = {}
        self._remarks: dict[str, dict[str, None]] = defaultdict(dict)  # a remark, and the attributes it names

    def _read(self, key: str, name: str) -> Reading:
        table = self._table
        query = f"SELECT {key}, count(*) FROM {GOOD_CELLS} WHERE {key} <> '' GROUP BY ALL ORDER BY min(line)"
        cells = chain.from_iterable(table.batches(query, _BATCH))
        if table.has_types:
            return read_typed_column(cells)
        # Semicolons separate where the comma marks decimals.
        may_have_commas = table.format.endswith("semicolons")
        return read_column(name, cells, self._stored_types.get(name), may_have_commas=may_have_commas)

    def entries(self) -> Iterator[tuple[str, dict[str, Any]]]:
        layout = self._table.layout
        columns = ["item", "attributes" if "attributes" in layout.columns else "NULL", *layout.attributes]
        query = f"SELECT {', '.join(columns)} FROM {GOOD_CELLS} ORDER BY item, line"
        for item, rows in groupby(chain.from_iterable(self._table.batches(query, _BATCH)), itemgetter(0)):
            _, objects, *cells = zip(*rows, strict=True)
            found, is_whole = self._from_object(next(filter(None, reversed(objects)), "{}"))
            for (name, reading), texts in zip(self._readings.items(), cells, strict=True):
                values = [self._storable(name, reading.parse(text)) for text in texts if text]
                found[name] = self._of_variants(name, [value for value in values if value is not None])
            for name, value in found.items():
                if value is not None:
                    self._types[name].add(_TYPES[type(value)])
                    self._examples.setdefault(name, value)
            is_export = "attributes" in layout.columns and layout.selection.keeps_empty_text
            yield item, {"attributes": found, "replaces": is_export and is_whole}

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
        if value is None:
            return None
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
        if self._has_variants and heading_means("choice", name):
            # Or one size would be a number, and several a list of texts.
            values = [json.dumps(each) if type(each) in (int, float) else each for each in values]
        if len(values) < 2:
            return next(iter(values), None)
        types = {_TYPES[type(value)] for value in values}
        value: Any
        if types == {"number"} and heading_means("stock", name):
            # A size that is oversold takes nothing from the others.
            how, value = "their sum", round(sum(max(each, 0) for each in values), 9)
        elif len(types) == 1 and values.count(values[0]) == len(values):
            return self._storable(name, values[0])
        elif types == {"boolean"} and heading_means("lack", name):
            how, value = "true only if all are", all(values)
        elif types == {"boolean"}:
            how, value = "true if any is", any(values)
        elif types == {"number"} and not heading_means("choice", name):
            how, value = "the lowest", min(values)
        else:
            members = chain.from_iterable(each if isinstance(each, list) else [each] for each in values)
            how, value = "a list of their values", list(dict.fromkeys(members))
        self._remarks[f"An item with several rows gets {how}"][name] = None
        return self._storable(name, value)

    def notes(self) -> Iterator[str]:
        for name, reading in self._readings.items():
            yield from (f"The attribute {name!r} {note}." for note in reading.notes)
        for remark, names in self._remarks.items():
            yield f"{remark}: {', '.join(name[:64] for name in islice(names, 30))}."
        for name, types in self._types.items():
            before = self._stored_types.get(name)
            if before and types and before not in types and not {before, *types} <= {"text", "list"}:
                yield (
                    f"The attribute {name!r} changes its type from {before} to {' or '.join(sorted(types))}, "
                    "so filters on it may no longer match."
                )

    def summary(self) -> list[AttributeSummary]:
        return [
            AttributeSummary(
                name=name,
                type=" or ".join(sorted(types)) or "empty",
                example=json.dumps(self._examples[name], ensure_ascii=False)[:200] if types else "",
            )
            for name, types in islice(self._types.items(), _MOST_SHOWN)
        ]
