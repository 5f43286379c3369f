"""Items: their check by the API's own rules, their form while they wait, and their way into the catalogue.

A chunk is a JSON list of entries, which all have the fields that the file has columns for.
"""

import ast
import csv
import html
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError

from app.catalog.attributes import check_attributes, patched
from app.catalog.schemas import MAX_DESCRIPTION_LENGTH, ItemFields, ItemWrite
from app.catalog.service import add_missing_items, delete_item, write_items
from app.catalog.tables import items
from app.core.database import Database
from app.core.errors import reason_of
from app.imports import mirroring, values
from app.imports.cells import IS_MISSING, IS_PLACEHOLDER, check_ids
from app.imports.formats import BadFile
from app.imports.kinds import plain_name
from app.imports.kinds.attributes import Attributes, type_of
from app.imports.kinds.chunks import Checked, ChunkWriter
from app.imports.reading import SHOWN, Table
from app.imports.summary import Card, Summary

Entry = dict[str, Any]  # an item's fields, and perhaps `deleted`, `replaces`, `restores` or `gone`

PER_CHUNK = 2_000
_CHUNK_BYTES = 500_000
_DELETION_BYTES = 5_000  # deleting an item takes as long as writing this much of one
_CARDS = 8
_MARKS = {";": "semicolons", ",": "commas"}
_JOINED = "SELECT DISTINCT categories AS text FROM cells WHERE categories[1] NOT IN ('[', '{')"
# How databases write an empty cell. A film may be called NULL.
_NULLS = {"title": r"'\N'"} | dict.fromkeys(
    ("subtitle", "url", "image_url", "categories", "description", "attributes"), r"'\N', 'NULL'"
)
_FIRST_IN_ARRAY = r"""
    CASE WHEN image_url IN ('[]', '{}') THEN NULL
    WHEN regexp_matches(image_url, '(?is)^[\[{].*https?:')
        THEN regexp_extract(replace(image_url, '\/', '/'), '(?i)https?:[^\s"''}\]]*')
    ELSE image_url END
"""
# A link may hold commas itself, so only the start of another link ends it.
_FIRST_IMAGE = rf"regexp_replace({_FIRST_IN_ARRAY}, '(?is)^(\S.*?)[\s,;|]+https?://.*', '\1')"
_IS_HTML = re.compile(r"</[a-z][a-z0-9]*>|<(br|p|img|hr)\b[^<>]*>", re.IGNORECASE)
_UNSEEN = re.compile(r"<(script|style)\b[^<]*(<(?!/?(script|style))[^<]*)*</\1>|<!--[^<>]*-->", re.IGNORECASE)
_BREAK = re.compile(r"</?(br|hr|p|div|li|tr|td|th|h[1-6])\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)


def check_items(table: Table, database: Database | None = None) -> tuple[Summary, Iterator[Entry]]:
    """Gives an entry for each item. They wait in a file until all are checked."""
    table.is_export = "deleted" in table.layout.columns
    check_ids(table, "item")
    _tidy_cells(table)
    maker, path = _EntryMaker(table, database), table.folder / "items.jsonl"
    query = "FROM cells ORDER BY min(line) OVER (PARTITION BY item), item, line"
    groups = (list(own) for _, own in groupby(table.named_rows(query), itemgetter("item")))
    with path.open("w", encoding="ascii") as file:
        while batch := list(islice(groups, PER_CHUNK)):
            stored = _read_stored(database, [own[0]["item"] for own in batch])
            entries = (maker.entry(own, stored.get(own[0]["item"])) for own in batch)
            file.writelines(json.dumps(entry) + "\n" for entry in entries if entry)
            if faults := {row["line"]: row["fault"] for own in batch for row in own if "fault" in row}:
                insert = "INSERT INTO rejects SELECT unnest(?), unnest(?), NULL"
                table.run(insert, list(faults), list(faults.values()))
    (good,) = table.one("SELECT count(DISTINCT line) FROM cells ANTI JOIN rejects USING (line)")
    summary, counts = table.summarize(good), maker.counts
    if not counts["items"] and not table.options.mirror:
        raise BadFile(" but those left out ".join(["The file has no rows", *table.left_out]) + ".")
    if counts["new"] and maker.attributes and "title" not in maker.names and database:
        table.note(f"Items that are not in the catalogue, and join it untitled: {counts['new']:,}.")
    summary.attributes = maker.attributes.finish() if maker.attributes else []
    summary.items, summary.visible = counts["items"], counts["visible"]
    summary.deleted_earlier = counts["deleted"]

    def read_back() -> Iterator[Entry]:
        with path.open(encoding="ascii") as file:
            yield from map(json.loads, file)

    summary.cards = [Card.model_validate(each) for each in islice(filter(_is_visible, read_back()), _CARDS)]
    for entry in islice(read_back(), SHOWN):
        summary.sample.append({name: _shown(entry.get(name))[:200] for name in summary.columns})
    return summary, read_back()


def _is_visible(entry: Entry) -> bool:
    return not entry.get("hidden") and not entry.get("deleted")


def _shown(value: Any) -> str:
    value = "|".join(value) if isinstance(value, list) else value
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


class _EntryMaker:
    def __init__(self, table: Table, database: Database | None) -> None:
        self._table, self._separator, self.counts = table, _category_separator(table), Counter[str]()
        self.names = table.cell_names()
        has_attributes = table.layout.attributes or {"attributes", "options"} & set(self.names)
        self.attributes = Attributes(table, _stored_types(table, database)) if has_attributes else None

    def entry(self, rows: list[dict[str, Any]], stored: sa.Row[Any] | None) -> Entry | None:
        """Each field is from the last good row that fills it. A bad row gets a `fault`."""
        entry, table = Entry(), self._table
        for row in rows:
            try:
                own = self._fields(row)
                entry = own | entry | {name: value for name, value in own.items() if row[name]}
            except ValueError as error:
                row["fault"] = str(error)
        if table.layout.mapper and table.layout.mapper.section.family and not entry.get("group"):
            entry.pop("group", None)  # its parent may be in another file
        if not (rows := [row for row in rows if "fault" not in row]):
            return None
        if self.attributes:
            entry["attributes"], is_whole = self.attributes.of_item(rows)
            entry["replaces"] = is_whole and table.is_export and "attributes" in self.names
            if fault := _overflow(stored.attributes if stored and not entry["replaces"] else {}, entry):
                for row in rows:
                    row["fault"] = fault
                return None
        stays_deleted = bool(stored and stored.deleted and not entry.get("deleted"))
        if stays_deleted and table.options.restore_deleted:
            entry["restores"], stays_deleted = True, False
        example = entry["item"][:40]
        if stays_deleted and not self.counts["deleted"]:
            table.note(f"An item that was deleted, such as {example!r}, comes back with --restore-deleted.")
        if len(rows) > 1 and not self.counts["several"] and not table.layout.recipe:
            table.note(f"Some items, such as {example}, have several rows. The last to fill a field counts.")
        self.counts.update(items=1, visible=_is_visible(entry), deleted=stays_deleted, several=len(rows) > 1)
        self.counts["new"] += stored is None
        return entry

    def _fields(self, row: dict[str, Any]) -> Entry:
        table = self._table
        fields = {name: row[name] for name in table.layout.columns if name != "attributes"}
        fields |= {name: fields[name] or None for name in ("group", "series", "volume") if name in fields}
        if "categories" in fields:
            fields["categories"] = _split_categories(fields["categories"] or "", self._separator)
        if text := fields.get("description"):
            fields["description"] = _plain_description(table, text)
        if volume := fields.get("volume"):
            fields["volume"] = values.read_number(volume.strip(), None if "," in volume else "point")
            if fields["volume"] is None:
                raise ValueError(f"the volume {volume[:40]!r} is not a number, such as 3 or 2.5")
        for flag in fields.keys() & {"hidden", "deleted"}:
            fields[flag] = values.read_boolean(fields[flag] or "false")
            if fields[flag] is None:
                raise ValueError(f"in the column {flag}, write true or false")
        for name in ("item", "group") if not table.options.keep_rounded_ids else ():
            if re.fullmatch(values.ROUNDED, fields.get(name) or ""):
                table.flags[row["line"]] = ("keep_rounded_ids",)
                raise ValueError(f"the {name} {fields[name][:40]!r} {values.WAS_ROUNDED}")
        deleted = {"deleted": True} if fields.pop("deleted", False) else {}  # no later row undoes it
        try:
            item = ItemWrite.model_validate(fields | {"item": row["item"] or ""})
        except ValidationError as error:
            fault = error.errors()[0]
            raise ValueError(f"in the column {fault['loc'][0]}, {reason_of(fault)}") from None
        return item.model_dump(exclude_unset=True) | deleted


def _plain_description(table: Table, text: str) -> str:
    if not table.is_export and _IS_HTML.search(text):
        table.note("Descriptions in HTML were made plain text.")
        lines = html.unescape(_TAG.sub("", _BREAK.sub("\n", _UNSEEN.sub("", text)))).splitlines()
        text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
    if len(text) > MAX_DESCRIPTION_LENGTH:
        table.note(f"Long descriptions were cut to {MAX_DESCRIPTION_LENGTH:,} characters.")
    return text[:MAX_DESCRIPTION_LENGTH].replace("\0", "")


def _overflow(stored: dict[str, Any], entry: Entry) -> str | None:
    try:
        check_attributes(patched(stored, check_attributes(entry.get("attributes", {}))))
    except ValueError as error:
        return f"{'with those that are stored, ' if stored else ''}{error}; name fewer in --attributes"
    return None


def _tidy_cells(table: Table) -> None:
    if table.is_export:
        return
    for field in _NULLS.keys() & table.layout.columns:
        table.run(f"UPDATE cells SET {field} = NULL WHERE {field} IN ({_NULLS[field]})")
    for field in sorted({"group", "series", "volume"} & table.layout.columns.keys()):
        # Or all items that have none would become one product.
        marks = "= '-'" if field == "volume" else IS_PLACEHOLDER
        none = f'"{field}" {IS_MISSING} OR "{field}" {marks}'
        if example := table.one(f'SELECT min("{field}") FROM cells WHERE {none}')[0]:
            table.scratch.execute(f'UPDATE cells SET "{field}" = NULL WHERE {none}')
            table.note(f"The {field} {example!r} was taken for none.")
    update = f"UPDATE cells SET image_url = {_FIRST_IMAGE} WHERE image_url IS DISTINCT FROM {_FIRST_IMAGE}"
    if "image_url" in table.layout.columns and table.one(update)[0]:
        table.note("Where a cell lists images, the first was taken.")


def _category_separator(table: Table) -> str:
    has_mark = f"SELECT EXISTS (FROM ({_JOINED}) WHERE contains(text, ?))"
    marks = "|;," if "categories" in table.layout.columns else ""
    if (mark := next((each for each in marks if table.one(has_mark, each)[0]), "|")) == "|":
        return mark
    # A shop's category may well be "Home, Garden". In a list, a name also turns up in other company.
    parts = f"SELECT trim(unnest(string_split(text, '{mark}'))) AS part FROM ({_JOINED})"
    (recurs,) = table.one(f"SELECT count(*) > count(DISTINCT part) FROM ({parts}) WHERE part <> ''")
    name = plain_name(table.layout.columns["categories"])
    if name in ("genre", "genres", "tags") or (name != "category" and (recurs or mark == ";")):
        table.note(f"Categories were split at {_MARKS[mark]}. A JSON array keeps them whole.")
        return mark
    table.note(f"Categories were not split at {_MARKS[mark]}. To give an item several, join them with |.")
    return "|"


def _split_categories(text: str, separator: str) -> list[Any]:
    if text.startswith("[") and text.endswith("]"):
        # pandas writes a list as Python does.
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                if isinstance(names := parse(text), list):
                    return _flattened(names)
    if text.startswith("{") and text.endswith("}"):  # an array of PostgreSQL's
        if '":' in text or "':" in text:
            raise ValueError("in the column categories, write a list of names, not an object")
        with suppress(csv.Error):
            return next(csv.reader([text[1:-1]], escapechar="\\", skipinitialspace=True))
    names = (name.strip() for name in text.split(separator))
    return [name for name in names if name not in ("", "(no genres listed)")]


def _flattened(entries: list[Any]) -> list[Any]:
    """Flatten category paths, such as [["Books", "Maps"]], or objects with a name, into a list of names."""
    if all(isinstance(path, list) for path in entries):
        entries = list(dict.fromkeys(name for path in entries for name in path))
    names = (entry.get("name") if isinstance(entry, dict) else entry for entry in entries)
    return [str(name) if type(name) is int else name for name in names]


def _read_stored(database: Database | None, ids: list[Any]) -> dict[str, sa.Row[Any]]:
    if database is None:
        return {}
    with database.read() as connection:
        return _rows_of(connection, [each for each in ids if each and "\0" not in each])


def _rows_of(connection: sa.Connection, ids: list[str]) -> dict[str, Any]:
    texts = (sa.cast(column, sa.Text) for column in items.c[*ItemFields.model_fields])
    size = sum((sa.func.coalesce(sa.func.length(text), 0) for text in texts), sa.literal(0)).label("size")
    query = sa.select(*items.c["id", "deleted", "hidden", "attributes"], size).where(items.c.id.in_(ids))
    return {row.id: row for row in connection.execute(query.where(~items.c.withdrawn))}


def _stored_types(table: Table, database: Database | None) -> dict[str, str]:
    """The usual type of each attribute, among some of the file's items and those that changed last."""
    if database is None:
        return {}
    ids = [item for (item,) in table.rows(f"SELECT id FROM ids ORDER BY id LIMIT {PER_CHUNK}")]
    found = [row.attributes for row in _read_stored(database, ids).values()]
    latest = sa.select(items.c.attributes).where(sa.cast(items.c.attributes, sa.Text) != "{}")
    with database.read() as connection:
        found += connection.scalars(latest.order_by(items.c.revision.desc()).limit(PER_CHUNK))
    counts = Counter((name, type_of(value)) for each in found for name, value in each.items())
    usual = dict(pair for pair, _ in reversed(counts.most_common()))
    # Where an item's variants differ it has a list, so texts and lists are of one type.
    return {name: "text" if own == "list" and counts[name, "text"] else own for name, own in usual.items()}


def prepare(database: Database, table: Table) -> Checked:
    summary, entries = check_items(table, database)
    gone = mirroring.find_gone(database, table, summary) if table.options.mirror else {}
    lacking = ({"item": item, "gone": True, "hidden": hides} for item, hides in gone.items())
    return Checked(summary, _chunks(database, chain(entries, lacking)), summary.items + len(gone))


def _chunks(database: Database, entries: Iterable[Entry]) -> Iterator[tuple[int, bytes]]:
    """An item's stored size counts too, because even a short row has the whole item read and written."""
    while batch := list(islice(entries, PER_CHUNK)):
        stored, part, size = _read_stored(database, [entry["item"] for entry in batch]), list[str](), 0
        for entry, text in zip(batch, map(json.dumps, batch), strict=True):
            cost = len(text) + (_DELETION_BYTES if "deleted" in entry else 0)
            cost += stored[entry["item"]].size if entry["item"] in stored else 0
            if part and size + cost > _CHUNK_BYTES:
                yield len(part), f"[{','.join(part)}]".encode()
                part, size = [], 0
            part.append(text)
            size += cost
        yield len(part), f"[{','.join(part)}]".encode()


class ItemWriter(ChunkWriter):
    def decode(self, data: bytes) -> list[tuple[Entry, ItemWrite]]:
        return [(each, ItemWrite.model_validate(each, extra="ignore")) for each in json.loads(data)]

    def write(self, connection: sa.Connection, chunk: list[tuple[Entry, ItemWrite]]) -> Counter[str]:
        stored = _rows_of(connection, ids := [item.item for _, item in chunk])
        returning = mirroring.hidden_by_mirrors(connection, ids) if self.mirrors else set()
        counts, writes, deleted, gone = Counter[str](), [], [], {}
        for entry, item in chunk:
            row = stored.get(item.item)
            if entry.get("gone"):
                gone[item.item] = bool(item.hidden and row and not row.hidden and not row.deleted)
            elif row and row.deleted and not entry.get("restores"):
                counts["unchanged" if entry.get("deleted") else "stale"] += 1
            elif entry.get("deleted"):
                deleted.append(item.item)
            elif row and not entry.get("replaces") and _overflow(row.attributes, entry):
                counts["stale"] += 1  # what was stored since the check has left no room
            else:
                if row and entry.get("replaces"):  # other files than exports change only those they name
                    item.attributes = dict.fromkeys(row.attributes) | item.attributes
                if row and row.hidden and item.item in returning and not item.hidden:
                    item.hidden = False
                    counts["shown_again"] += 1
                writes.append(item)
        restored = {item.item for entry, item in chunk if entry.get("restores")}
        is_dry = self.import_id is None
        counts.update(vars(write_items(connection, writes, merge=True, restored=restored, dry_run=is_dry)))
        counts.update(deleted=len(deleted), hidden=sum(gone.values()))
        if not is_dry:
            write_items(connection, [item for _, item in chunk if gone.get(item.item)], merge=True)
            add_missing_items(connection, deleted)
            for item_id in deleted:
                delete_item(connection, item_id)
            mirroring.record(connection, self.source, ids, gone, mirrors=self.mirrors)
        return counts
