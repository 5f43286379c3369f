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
from app.imports import mirroring, values
from app.imports.formats import BadFile
from app.imports.kinds import Checked, Writer, plain_name
from app.imports.kinds.attributes import Attributes, type_of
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
    values.check_ids(table, "item")
    _tidy_cells(table)
    separator, names = _category_separator(table), [name for name, *_ in table.rows("DESCRIBE cells")]
    first = [item for (item,) in table.rows(f"SELECT id FROM ids ORDER BY id LIMIT {PER_CHUNK}")]
    has_attributes = bool(table.layout.attributes or {"attributes", "options"} & {*names})
    attributes = Attributes(table, _stored_types(database, first) if has_attributes else {})
    rows = (
        dict(zip(names, row, strict=True))
        for row in table.rows("FROM cells ORDER BY min(line) OVER (PARTITION BY item), item, line")
    )
    groups = (list(own) for _, own in groupby(rows, itemgetter("item")))
    path, counts, cards = table.folder / "items.jsonl", Counter[str](), list[Card]()
    with path.open("w", encoding="ascii") as file:
        while batch := list(islice(groups, PER_CHUNK)):
            stored, faults = _read_stored(database, [own[0]["item"] for own in batch]), dict[int, str]()
            for own in batch:
                if not (entry := _entry(table, own, separator, faults)):
                    continue
                before, good = stored.get(entry["item"]), [row for row in own if "is_bad" not in row]
                if has_attributes:
                    entry["attributes"], is_whole = attributes.of_item(good)
                    entry["replaces"] = is_whole and table.is_export and "attributes" in names
                    if fault := _overflow(
                        before.attributes if before and not entry["replaces"] else {}, entry
                    ):
                        faults |= dict.fromkeys((row["line"] for row in good), fault)
                        continue
                if before and before.deleted and not entry.get("deleted"):
                    entry["restores"] = table.options.restore_deleted
                    counts["deleted"] += not entry["restores"]
                    if counts["deleted"] == 1 and not entry["restores"]:
                        table.note(
                            f"An item that was deleted, such as {entry['item'][:40]!r}, needs --restore-deleted."
                        )
                counts.update(
                    items=1, visible=not entry.get("hidden") and not entry.get("deleted"), new=not before
                )
                cards += [Card.model_validate(entry)] if counts["visible"] > len(cards) < _CARDS else []
                file.write(json.dumps(entry) + "\n")
            if faults:
                table.scratch.execute(
                    "INSERT INTO rejects SELECT unnest(?), unnest(?), NULL", [[*faults], [*faults.values()]]
                )
    summary = table.settle(
        table.one("SELECT count(DISTINCT line) FROM cells ANTI JOIN rejects USING (line)")[0]
    )
    if not counts["items"] and not table.options.mirror:
        raise BadFile(
            "The file has no rows" + "".join(f" but those left out {why}" for why in table.left_out) + "."
        )
    if counts["new"] and has_attributes and "title" not in names and database:
        table.note(f"Items that are not in the catalogue, and join it untitled: {counts['new']:,}.")
    summary.attributes, summary.cards, summary.deleted_earlier = attributes.finish(), cards, counts["deleted"]
    summary.items, summary.visible = counts["items"], counts["visible"]

    def read_back() -> Iterator[Entry]:
        with path.open(encoding="ascii") as file:
            yield from map(json.loads, file)

    for entry in islice(read_back(), SHOWN):
        cells = ((name, entry.get(name)) for name in summary.columns)
        summary.sample.append({name: _shown(value)[:200] for name, value in cells})
    return summary, read_back()


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "|".join(value)
    return value or "" if value is None or isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _entry(table: Table, rows: list[dict[str, Any]], separator: str, faults: dict[int, str]) -> Entry | None:
    """Each field is from the last good row that fills it, as a shop writes a title only in the first."""
    entry: Entry = {}
    for row in rows:
        try:
            own = _fields(table, row, separator)
        except ValueError as error:
            faults[row["line"]] = row["is_bad"] = str(error)
            table.flags.update(
                {row["line"]: ("keep_rounded_ids",)} if values.WAS_ROUNDED in str(error) else {}
            )
            continue
        if (
            entry
            and not table.layout.recipe
            and not any("have several rows" in note for note in table.assumptions)
        ):
            table.note(
                f"Some items, such as {own['item'][:40]}, have several rows. Each field is from the last row that fills it."
            )
        entry = own | entry | {name: value for name, value in own.items() if row[name]}
    return entry


def _fields(table: Table, row: dict[str, Any], separator: str) -> Entry:
    fields = {name: row[name] for name in table.layout.columns if name != "attributes"} | {
        "item": row["item"] or ""
    }
    if "categories" in fields:
        fields["categories"] = _split_categories(fields["categories"] or "", separator)
    if text := fields.get("description"):
        if not table.is_export and _IS_HTML.search(text):
            table.note("Descriptions in HTML were made plain text.")
            lines = html.unescape(_TAG.sub("", _BREAK.sub("\n", _UNSEEN.sub("", text)))).splitlines()
            text = "\n".join(" ".join(line.split()) for line in lines if line.strip())
        if len(text) > MAX_DESCRIPTION_LENGTH:
            table.note(f"Long descriptions were cut to {MAX_DESCRIPTION_LENGTH:,} characters.")
        fields["description"] = text[:MAX_DESCRIPTION_LENGTH].replace("\0", "")
    fields |= {name: fields[name] or None for name in ("group", "series", "volume") if name in fields}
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
            raise ValueError(f"the {name} {fields[name][:40]!r} {values.WAS_ROUNDED}")
    deleted = {"deleted": True} if fields.pop("deleted", False) else {}  # final, so no later row undoes it
    try:
        return ItemWrite.model_validate(fields).model_dump(exclude_unset=True) | deleted
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(
            f"in the column {fault['loc'][0]}, {fault['msg'].removeprefix('Value error, ')}"
        ) from None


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
        table.scratch.execute(f"UPDATE cells SET {field} = NULL WHERE {field} IN ({_NULLS[field]})")
    for field in sorted({"group", "series", "volume"} & table.layout.columns.keys()):
        # Or all items that have none would become one product.
        marks = "= '-'" if field == "volume" else values.IS_NONE_AT_ALL
        none = f'"{field}" {values.IS_MISSING} OR "{field}" {marks}'
        if example := table.one(f'SELECT min("{field}") FROM cells WHERE {none}')[0]:
            table.scratch.execute(f'UPDATE cells SET "{field}" = NULL WHERE {none}')
            table.note(f"The {field} {example!r} was taken for none.")
    update = f"UPDATE cells SET image_url = {_FIRST_IMAGE} WHERE image_url IS DISTINCT FROM {_FIRST_IMAGE}"
    if "image_url" in table.layout.columns and table.one(update)[0]:
        table.note("Where a cell lists images, the first was taken.")


def _category_separator(table: Table) -> str:
    marks = "|;," if "categories" in table.layout.columns else ""
    mark = next(
        (
            each
            for each in marks
            if table.one(f"SELECT EXISTS (FROM ({_JOINED}) WHERE contains(text, ?))", each)[0]
        ),
        "|",
    )
    if mark == "|":
        return mark
    # A shop's category may well be "Home, Garden". In a list, a name also turns up in other company.
    parts = f"SELECT trim(unnest(string_split(text, '{mark}'))) AS part FROM ({_JOINED})"
    (recurs,) = table.one(f"SELECT count(*) > count(DISTINCT part) FROM ({parts}) WHERE part <> ''")
    name = plain_name(table.layout.columns["categories"])
    if name in ("genre", "genres", "tags") or (name != "category" and (recurs or mark == ";")):
        table.note(
            f"Categories were split at {_MARKS[mark]}, since none has a pipe. A JSON array keeps them whole."
        )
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
    return {row.id: row for row in connection.execute(query)}


def _stored_types(database: Database | None, ids: list[str]) -> dict[str, str]:
    """The usual one of each attribute, among some of the file's items and those that changed last."""
    found = [row.attributes for row in _read_stored(database, ids).values()]
    if database:
        latest = sa.select(items.c.attributes).where(sa.cast(items.c.attributes, sa.Text) != "{}")
        with database.read() as connection:
            found += connection.scalars(latest.order_by(items.c.revision.desc()).limit(PER_CHUNK))
    counts = Counter((name, type_of(value)) for each in found for name, value in each.items())
    usual = dict(pair for pair, _ in reversed(counts.most_common()))
    # Where an item's variants differ it has a list, so texts and lists are of one type.
    return {name: "text" if own == "list" and counts[name, "text"] else own for name, own in usual.items()}


def prepare(database: Database, table: Table) -> Checked:
    summary, entries = check_items(table, database)
    gone = mirroring.find_gone(database, table, summary) if table.options.mirror else []
    chunks = _chunks(database, chain(entries, ({"item": item, "gone": True} for item in gone)))
    return Checked(summary, chunks, summary.items + len(gone))


def _chunks(database: Database, entries: Iterable[Entry]) -> Iterator[tuple[int, bytes]]:
    """An item's stored size counts too, because even a short row has the whole item read and written."""
    while batch := list(islice(entries, PER_CHUNK)):
        stored, part, size = _read_stored(database, [entry["item"] for entry in batch]), list[str](), 0
        for entry, text in zip(batch, map(json.dumps, batch), strict=True):
            cost = (
                len(text)
                + getattr(stored.get(entry["item"]), "size", 0)
                + _DELETION_BYTES * ("deleted" in entry)
            )
            if part and size + cost > _CHUNK_BYTES:
                yield len(part), f"[{','.join(part)}]".encode()
                part, size = [], 0
            part.append(text)
            size += cost
        yield len(part), f"[{','.join(part)}]".encode()


class ItemWriter(Writer):
    def decode(self, data: bytes) -> list[tuple[Entry, ItemWrite]]:
        fields = ItemWrite.model_fields
        return [
            (each, ItemWrite(**{name: each[name] for name in each.keys() & fields}))
            for each in json.loads(data)
        ]

    def write(self, connection: sa.Connection, chunk: list[tuple[Entry, ItemWrite]]) -> Counter[str]:
        stored = _rows_of(connection, ids := [item.item for _, item in chunk])
        returning = mirroring.hidden_by_mirrors(connection, ids) if self.mirrors else set()
        counts, writes, deleted, hiding, restored = Counter[str](), [], [], [], set()
        for entry, item in chunk:
            row = stored.get(item.item)
            if entry.get("gone"):
                hiding += (
                    [ItemWrite(item=item.item, hidden=True)]
                    if row and not row.hidden and not row.deleted
                    else []
                )
            elif row and row.deleted and not entry.get("restores"):
                counts["unchanged" if entry.get("deleted") else "stale"] += 1
            elif entry.get("deleted"):
                deleted.append(item.item)
            elif (
                row and not entry.get("replaces") and _overflow(row.attributes, entry)
            ):  # by a write since the check
                counts["stale"] += 1
            else:
                if row and entry.get(
                    "replaces"
                ):  # as an export's attributes do; other files change those they name
                    item.attributes = dict.fromkeys(row.attributes) | item.attributes
                if row and row.hidden and item.item in returning and not item.hidden:
                    item.hidden = False
                    counts["shown_again"] += 1
                restored |= {item.item} if entry.get("restores") else set()
                writes.append(item)
        counts.update(
            vars(
                write_items(connection, writes, merge=True, restored=restored, dry_run=self.import_id is None)
            )
        )
        counts.update(
            deleted=len(deleted), hidden=len(hiding), gone=sum("gone" in entry for entry, _ in chunk)
        )
        if self.import_id is not None:
            write_items(connection, hiding, merge=True)
            add_missing_items(connection, deleted)
            for item_id in deleted:
                delete_item(connection, item_id)
            gone = {item.item: "brought" for entry, item in chunk if "gone" in entry} | {
                item.item: "hid" for item in hiding
            }
            mirroring.record(
                connection,
                self.source,
                [each for each in ids if each not in gone],
                gone,
                mirrors=self.mirrors,
            )
        return counts
