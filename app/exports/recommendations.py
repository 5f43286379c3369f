"""Exporting a list for each user, as the API would give it."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import sqlalchemy as sa

from app.core.database import Database
from app.events.merges import resolve_user
from app.events.tables import events
from app.exports.cells import id_cell, number_cell, text_cell, time_cells
from app.exports.list_processes import pages_of_lists
from app.exports.list_source import Plan
from app.exports.writing import Layout, Page, check_name, write_file
from app.ratings.tables import dont_knows, ratings, user_picks

_USER_COLUMNS = [table.c.user_id for table in (ratings, events, user_picks, dont_knows)]
_IDS_PER_READ = 2_000
_USERS_PER_PAGE = 100


@dataclass
class ExportedLists:
    model_version: int | None
    users: int = 0
    rows: int = 0
    unknown_users: int = 0  # who were asked for, but of whom nothing is stored


def _lines(page: Page) -> list[str]:
    return [
        f"{id_cell(user)},{position},{id_cell(item)},{text_cell(title)},{number_cell(score)},{number_cell(rating)}"
        for user, position, item, title, score, rating, *_ in page
    ]


def _lines_with_due_dates(page: Page) -> list[str]:
    *_, whys, dues = zip(*page, strict=True)
    return list(map(",".join, zip(_lines(page), whys, time_cells(dues), strict=True)))


_LAYOUT = Layout(
    {"user": "VARCHAR", "position": "INTEGER", "item": "VARCHAR", "title": "VARCHAR"}
    | {"score": "DOUBLE", "rating": "DOUBLE"},
    _lines,
)
_WITH_DUE_DATES = Layout(
    _LAYOUT.columns | {"why": "VARCHAR", "due_at": "BIGINT"},
    _lines_with_due_dates,
    parquet_columns="* REPLACE (make_timestamptz(due_at) AS due_at)",
)


def export_recommendations(
    database: Database,
    path: Path,
    n: int | None,
    users: Sequence[str] | None,
    progress: Callable[[float], None],
    placement: str | None = None,
    at: int | None = None,
) -> ExportedLists:
    """Write the top `n` of `users`, or of every stored user, by one version."""
    check_name(path)
    plan = Plan.of(database, placement, n, at)
    exported = ExportedLists(plan.version)
    total = sum(1 for _ in _stored_users(database)) if users is None else len(users)
    waiting = _stored_users(database) if users is None else iter(users)

    def batches() -> Iterator[list[str]]:
        while some := list(islice(waiting, _USERS_PER_PAGE)):
            if users is not None:
                with database.read() as connection:
                    exported.unknown_users += sum(not _is_stored(connection, user) for user in some)
            exported.users += len(some)
            yield some

    def counted(page: Page) -> bool:
        exported.rows += len(page)
        progress(exported.users / max(total, exported.users))
        return bool(page)

    with closing(pages_of_lists(database, plan, batches(), total)) as pages:
        write_file(path, _WITH_DUE_DATES if plan.has_due_dates else _LAYOUT, filter(counted, pages))
    return exported


def _stored_users(database: Database) -> Iterator[str]:
    merged = heapq.merge(*(_ids_in(database, column) for column in _USER_COLUMNS))
    return (user for user, _ in groupby(merged))


def _ids_in(database: Database, column: sa.ColumnElement[str]) -> Iterator[str]:
    """In order, and in short transactions, as making the lists may take hours."""
    query = sa.select(column).distinct().order_by(column).limit(_IDS_PER_READ)
    ids: Sequence[str] = [""]
    while ids:
        with database.read() as connection:
            ids = connection.scalars(query.where(column > ids[-1])).all()
        yield from ids


def _is_stored(connection: sa.Connection, user: str) -> bool:
    user = resolve_user(connection, user)
    return bool(
        connection.scalar(sa.select(sa.or_(*(sa.exists().where(each == user) for each in _USER_COLUMNS))))
    )
