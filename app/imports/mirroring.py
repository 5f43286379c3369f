"""Keeping the catalogue in step with a source: which items it has brought, and which of them have gone."""

import json

import sqlalchemy as sa

from app.catalog.tables import items
from app.core.database import Database, upsert
from app.imports.formats import BadFile
from app.imports.reading import Table
from app.imports.summary import Summary
from app.imports.tables import imports, item_sources

_MANY_ITEMS = 20  # to lose so many, and over a fifth, is sudden; so is to lose over half, however few
_PAGE = 20_000
_OWN, _OTHER = item_sources.c, item_sources.alias().c


class HeldBack(BadFile):
    code = "held_back"


def find_gone(database: Database, table: Table, summary: Summary) -> list[str]:
    """The source's items that the file lacks, unless another feed or named source still lists them.

    Raises `HeldBack` if the file seems to lack them by accident. A dry run only says so.
    """
    source = table.options.source or ""
    elsewhere = sa.exists().where(
        _OTHER.item_id == _OWN.item_id, _OTHER.source.not_in([source, ""]), _OTHER.state == "listed"
    )
    query = sa.select(_OWN.item_id, items.c.hidden, _OWN.state, elsewhere).join(
        items, items.c.id == _OWN.item_id
    )
    query = query.where(_OWN.source == source, ~items.c.deleted, ~items.c.hidden | (_OWN.state == "listed"))
    gone, shown, hiding = list[str](), 0, 0
    with database.read() as connection:
        last = sa.select(imports.c.ends_line).where(imports.c.source == source, imports.c.mirrors)
        ended_line = connection.scalar(last.order_by(imports.c.id.desc()).limit(1))
        for page in connection.execute(query.execution_options(yield_per=_PAGE)).partitions():
            lacking = """SELECT unnest(from_json(?, '["VARCHAR"]')) EXCEPT SELECT item FROM cells"""
            lacked = {
                item
                for (item,) in table.scratch.execute(
                    lacking, [json.dumps([row[0] for row in page])]
                ).fetchall()
            }
            going = [row for row in page if row[0] in lacked and not row[3]]
            gone += [row[0] for row in going]
            shown, hiding = (
                shown + sum(not row.hidden for row in page),
                hiding + sum(not row.hidden for row in going),
            )
    (unsplit,) = table.one("SELECT min(line) FROM rejects WHERE text IS NOT NULL")
    doubts = {
        "it has no items": not summary.items,
        f"line {unsplit} is broken, so the file may be cut off": unsplit and hiding,
        "its last line has no end, unlike last time, so it may be cut off": ended_line
        and table.ends_line is False
        and hiding,
        "it is much smaller than before": 2 * hiding > shown
        or (hiding >= _MANY_ITEMS and 5 * hiding > shown),
    }
    if not table.options.force and (why := next((why for why, holds in doubts.items() if holds), None)):
        summary.held_back = f"Mirroring the file would hide {hiding:,} of the {shown:,} items that its source shows, and {why}."
        if not table.options.dry_run:
            raise HeldBack(
                f"{summary.held_back} Nothing was changed. If it is right, confirm it with --force.", "force"
            )
    return gone


def hidden_by_mirrors(connection: sa.Connection, ids: list[str]) -> set[str]:
    return set(connection.scalars(sa.select(_OWN.item_id).where(_OWN.item_id.in_(ids), _OWN.state == "hid")))


def record(
    connection: sa.Connection, source: str, present: list[str], gone: dict[str, str], *, mirrors: bool
) -> None:
    """`gone` has the new state of each item that the file lacks."""
    if mirrors:
        connection.execute(
            item_sources.update()
            .where(_OWN.item_id.in_(present), _OWN.state == "hid")
            .values(state="brought")
        )
    known = sa.select(_OWN.item_id, _OWN.state).where(
        _OWN.item_id.in_([*present, *gone]), _OWN.source == source
    )
    before = dict(connection.execute(known).all())
    states = {item: "listed" if mirrors else before.get(item, "brought") for item in present} | gone
    if rows := [
        {"item_id": item, "source": source, "state": new}
        for item, new in states.items()
        if new != before.get(item)
    ]:
        insert = upsert(connection, item_sources)
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=["item_id", "source"], set_={"state": insert.excluded.state}
            ),
            rows,
        )


def end_source(connection: sa.Connection, source: str) -> None:
    """It no longer keeps its items from being hidden by another."""
    connection.execute(item_sources.update().filter_by(source=source, state="listed").values(state="brought"))
