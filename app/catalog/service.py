"""Writing and reading the catalogue.

Every change stamps its rows with a new catalogue revision, so that servers load only what changed.
"""

from collections.abc import Container, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Text, and_, cast, select

from app.catalog.attributes import check_attributes, patched, same_values
from app.catalog.schemas import Item, ItemFields, ItemPage, ItemPatch, ItemSearch, ItemWrite, PatchCounts
from app.catalog.tables import items as table
from app.catalog.texts import read_texts, text_of
from app.core.database import upsert
from app.core.errors import BadField, NotFound
from app.core.state import lock_state, note_changed_history, note_new_context, update_state
from app.core.values import WriteCounts, batches

_FIELDS = tuple(ItemFields.model_fields)
_BLANK = ItemFields().model_dump()
IS_BLANK = and_(
    *(table.c[name].is_(None) for name, default in _BLANK.items() if default is None),
    *(cast(table.c.categories, Text) == "[]", cast(table.c.attributes, Text) == "{}"),
    *(~table.c.hidden, ~table.c.deleted),
)
_IS_HELD = ~table.c.withdrawn
_SELECT_ITEMS = select(table.c.id.label("item"), *table.c[_FIELDS]).where(~table.c.deleted)


def write_items(
    connection: Connection,
    items: Sequence[ItemWrite | ItemPatch],
    *,
    merge: bool = False,
    restored: Container[str] = (),
    dry_run: bool = False,
) -> WriteCounts:
    """Add or replace items, deleted ones too.

    With `merge`, fields and attributes that an entry leaves out keep their values, and a deleted item stays
    deleted and counts as stale: importing a file again must not undo what was done by hand. Those in
    `restored` come back all the same. A dry run only counts, and takes no lock.
    """
    revision = 0 if dry_run else lock_state(connection).catalog_revision + 1
    stored: dict[str, dict[str, Any]] = {}
    text_revisions: dict[str, int] = {}
    deleted: set[str] = set()
    for ids in batches([item.item for item in items]):
        query = select(*table.c["id", "deleted", "text_revision", *_FIELDS]).where(
            table.c.id.in_(ids), _IS_HELD
        )
        for item_id, is_deleted, text_revision, *values in connection.execute(query):
            if is_deleted:
                deleted.add(item_id)
            else:
                stored[item_id] = dict(zip(_FIELDS, values, strict=True))
                text_revisions[item_id] = text_revision

    counts = WriteCounts()
    latest = dict(stored)
    for item in items:
        if merge and item.item in deleted and item.item not in restored:
            counts.stale += 1
            continue
        before = latest.get(item.item)
        after = latest[item.item] = _changed_fields(before if merge else None, item)
        if before is None:
            counts.added += 1
        elif _are_same(before, after):
            counts.unchanged += 1
        else:
            counts.updated += 1

    if dry_run:
        return counts
    rows, has_new_text = [], False
    for key, fields in latest.items():
        if key not in stored or not _are_same(stored[key], fields):
            rows.append(_row(key, fields, revision))
            if text_of(fields) != text_of(stored.get(key, _BLANK)):
                has_new_text = True
            elif key in stored:
                rows[-1]["text_revision"] = text_revisions[key]
    if rows:
        statement = upsert(connection, table)
        replacement = {name: statement.excluded[name] for name in rows[0] if name != "id"}
        connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=replacement), rows)
        update_state(connection, catalog_revision=revision)
    if has_new_text:
        note_new_context(connection)
    if any(fields["group"] != stored.get(key, _BLANK)["group"] for key, fields in latest.items()):
        note_changed_history(connection)
    return counts


def _changed_fields(before: dict[str, Any] | None, item: ItemWrite | ItemPatch) -> dict[str, Any]:
    """The fields with the entry's changes. Null stands for a field's default."""
    given = {name: getattr(item, name) for name in item.model_fields_set - {"item"}}
    after = (before or _BLANK) | {name: _BLANK[name] if own is None else own for name, own in given.items()}
    if given.get("attributes") is not None:
        after["attributes"] = patched((before or _BLANK)["attributes"], given["attributes"])
        try:
            check_attributes(after["attributes"])
        except ValueError as error:
            raise BadField("attributes", f"with those that {item.item!r} has, {error}") from None
    return after


def _are_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return first == second and same_values(first["attributes"], second["attributes"])


def patch_items(connection: Connection, items: Sequence[ItemPatch]) -> PatchCounts:
    """An unknown id adds no item, or a feed of stock would fill lists with untitled ones."""
    lock_state(connection)
    known: set[str] = set()
    for ids in batches([item.item for item in items]):
        known.update(connection.scalars(select(table.c.id).where(table.c.id.in_(ids), ~table.c.deleted)))
    counts = write_items(connection, [item for item in items if item.item in known], merge=True)
    unknown = list(dict.fromkeys(item.item for item in items if item.item not in known))
    return PatchCounts(updated=counts.updated, unchanged=counts.unchanged, unknown_items=unknown)


def add_missing_items(connection: Connection, ids: Iterable[str]) -> int:
    """Give each id that the catalogue lacks an untitled item. Returns how many."""
    revision = lock_state(connection).catalog_revision + 1
    missing = set(ids)
    for batch in batches(list(missing)):
        missing.difference_update(
            connection.scalars(select(table.c.id).where(table.c.id.in_(batch), _IS_HELD))
        )
    if missing:
        back = {"deleted": False, "withdrawn": False, "revision": revision}
        statement = upsert(connection, table).on_conflict_do_update(index_elements=["id"], set_=back)
        rows = [_row(each, _BLANK, revision) | {"text_revision": 0} for each in sorted(missing)]
        connection.execute(statement, rows)
        update_state(connection, catalog_revision=revision)
    return len(missing)


def withdraw_items(connection: Connection, ids: Sequence[str]) -> None:
    """Take out those that are still blank, until something names them again."""
    revision = lock_state(connection).catalog_revision + 1
    change = table.update().where(table.c.id.in_(ids), IS_BLANK).values(deleted=True, withdrawn=True)
    if connection.execute(change.values(revision=revision)).rowcount:
        update_state(connection, catalog_revision=revision)


def delete_item(connection: Connection, item_id: str) -> None:
    """Blank the item but keep its row, so that ratings which name it do not bring it back."""
    revision = lock_state(connection).catalog_revision + 1
    blank = _row(item_id, _BLANK, revision) | {"deleted": True}
    if any(read_texts(connection, [item_id])):
        note_new_context(connection)
    if connection.scalar(select(table.c.group).filter_by(id=item_id)) is not None:
        note_changed_history(connection)
    if not connection.execute(table.update().where(table.c.id == item_id).values(blank)).rowcount:
        raise _no_such_item(item_id)
    update_state(connection, catalog_revision=revision)


def read_item(connection: Connection, item_id: str) -> Item:
    if not (found := read_items(connection, [item_id])):
        raise _no_such_item(item_id)
    return found[0]


def read_items(connection: Connection, ids: Sequence[str]) -> list[Item]:
    """Those that are there, in this order."""
    found = {
        row["item"]: row for row in connection.execute(_SELECT_ITEMS.where(table.c.id.in_(ids))).mappings()
    }
    return [Item.model_validate(found[each]) for each in ids if each in found]


def members_of(connection: Connection, group: str) -> Sequence[str]:
    return connection.scalars(select(table.c.id).where(table.c.group == group)).all()


def list_items(connection: Connection, search: ItemSearch) -> ItemPage:
    query = _SELECT_ITEMS
    if search.hidden is not None:
        query = query.where(table.c.hidden == search.hidden)
    if search.group is not None:
        query = query.where(table.c.group == search.group)
    query = query.order_by(table.c.id).offset(search.offset).limit(search.n + 1)
    found = [Item.model_validate(row) for row in connection.execute(query).mappings()]
    more = len(found) > search.n
    return ItemPage(items=found[: search.n], next_offset=search.offset + search.n if more else None)


def _row(item_id: str, fields: dict[str, Any], revision: int) -> dict[str, Any]:
    revisions = {"revision": revision, "text_revision": revision}
    return {"id": item_id, **fields, "deleted": False, "withdrawn": False, **revisions}


def _no_such_item(item_id: str) -> NotFound:
    return NotFound(f"The catalogue has no item {item_id!r}.")
