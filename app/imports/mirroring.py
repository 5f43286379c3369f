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
_LACKED = """SELECT list(id) FROM (SELECT unnest(?::JSON::VARCHAR[]) AS id EXCEPT SELECT item FROM cells)"""
_OWN, _OTHER = item_sources.c, item_sources.alias().c


class HeldBack(BadFile):
    code = "held_back"


def find_gone(database: Database, table: Table, summary: Summary) -> dict[str, bool]:
    """The source's items that the file lacks, and whether to hide each: not while another source lists it.

    Raises `HeldBack` if the file seems to lack them by accident. A dry run only says so.
    """
    source, gone, shown = table.options.source or "", dict[str, bool](), 0
    is_listed = (_OTHER.item_id == _OWN.item_id) & (_OTHER.state == "listed")
    elsewhere = sa.exists().where(is_listed, _OTHER.source.not_in([source, ""]))
    query = sa.select(_OWN.item_id, items.c.hidden, elsewhere).join(items, items.c.id == _OWN.item_id)
    query = query.where(_OWN.source == source, ~items.c.deleted, ~items.c.hidden | (_OWN.state == "listed"))
    last = sa.select(imports.c.ends_line).where(imports.c.source == source, imports.c.mirrors)
    with database.read() as connection:
        lost_its_end = connection.scalar(last.order_by(imports.c.id.desc()).limit(1))
        for page in connection.execute(query.execution_options(yield_per=_PAGE)).partitions():
            lacked = set(table.one(_LACKED, json.dumps([item for item, *_ in page]))[0] or ())
            gone |= {item: not hidden and not stays for item, hidden, stays in page if item in lacked}
            shown += sum(not row.hidden for row in page)
    hiding, (unsplit,) = sum(gone.values()), table.one("SELECT min(line) FROM rejects WHERE text IS NOT NULL")
    lost_its_end = lost_its_end and table.source.ends_line is False
    if summary.items and not shown and not gone:
        table.note("No visible item is known to have come from this source, so there is none to hide yet.")
    doubts = {
        "it has no items": not summary.items,
        f"line {unsplit} is broken, so it may be cut off": unsplit and hiding,
        "its last line has no end, unlike last time, so it may be cut off": lost_its_end,
        "it is much smaller than before": hiding > shown / (5 if hiding >= _MANY_ITEMS else 2),
    }
    if not table.options.force and (why := next((why for why, holds in doubts.items() if holds), None)):
        effect = f"The file would hide {hiding:,} of the {shown:,} items that its source shows"
        summary.held_back = f"{effect}, and {why}."
        if not table.options.dry_run:
            advice = "Nothing was changed. If it is right, confirm it with --force."
            raise HeldBack(f"{summary.held_back} {advice}", "force")
    return gone


def hidden_by_mirrors(connection: sa.Connection, ids: list[str]) -> set[str]:
    return set(connection.scalars(sa.select(_OWN.item_id).where(_OWN.item_id.in_(ids), _OWN.state == "hid")))


def record(
    connection: sa.Connection, source: str, ids: list[str], gone: dict[str, bool], *, mirrors: bool
) -> None:
    """Store these items' source. `gone` has those that the file lacks, and whether each was just hidden."""
    if mirrors:
        back = item_sources.update().where(_OWN.item_id.in_(set(ids) - set(gone)), _OWN.state == "hid")
        connection.execute(back.values(state="brought"))
    known = sa.select(_OWN.item_id, _OWN.state).where(_OWN.item_id.in_(ids), _OWN.source == source)
    before = dict(connection.execute(known).all())
    states = {item: "listed" if mirrors else before.get(item, "brought") for item in ids}
    states |= {item: "hid" if is_hidden else "brought" for item, is_hidden in gone.items()}
    rows = [{"item_id": item, "state": new} for item, new in states.items() if new != before.get(item)]
    if rows:
        insert = upsert(connection, item_sources).values(source=source)
        change = {"state": insert.excluded.state}
        statement = insert.on_conflict_do_update(index_elements=["item_id", "source"], set_=change)
        connection.execute(statement, rows)


def end_source(connection: sa.Connection, source: str) -> None:
    """Retire a source, so that it no longer keeps its items from being hidden by another."""
    connection.execute(item_sources.update().filter_by(source=source, state="listed").values(state="brought"))
