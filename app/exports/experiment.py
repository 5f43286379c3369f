"""Exporting the people of a comparison: the rows that its report's outcomes are the sums of."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from app.core.database import LONG_SECONDS, Database
from app.core.errors import BadInput
from app.events.known_types import read_known_types
from app.events.locks import settled_arrival
from app.events.tables import CLICK
from app.exports.cells import id_cell, number_cell, text_cell, time_cells
from app.exports.service import read_pages
from app.exports.writing import Layout, Page, check_name, write_file
from app.placements.definitions import read_comparison
from app.placements.outcomes.cells import read_outcomes
from app.placements.outcomes.people import totals_in
from app.placements.summing import catch_up
from app.placements.tables import comparison_users, participants


class ExportedPeople(NamedTuple):
    comparison: int
    goal: str
    rows: int
    expired: int  # people who are only in the report's sums by now


def _lines(page: Page) -> list[str]:
    users, variants, times, counts, values, are_judged, earlier, *clicked = zip(*page, strict=True)
    columns = (
        map(text_cell, users),
        map(id_cell, variants),
        time_cells(times),
        map(str, counts),
        map(number_cell, values),
        map(json.dumps, are_judged),
        map(number_cell, earlier),
        *(map(json.dumps, each) for each in clicked),
    )
    return list(map(",".join, zip(*columns, strict=True)))


_COLUMNS = {"user": "VARCHAR", "variant": "VARCHAR", "first_list": "BIGINT", "count": "BIGINT"}
_COLUMNS |= {"value": "DOUBLE", "judged": "BOOLEAN", "earlier_value": "DOUBLE"}


def export_experiment(
    database: Database,
    path: Path,
    placement: str,
    comparison: int | None,
    goal: str | None,
    progress: Callable[[float], None],
) -> ExportedPeople:
    """By default, of the running comparison and its goal."""
    check_name(path)
    with database.read() as connection:
        _check(connection, placement, comparison, goal)
    catch_up(database, settled_arrival(database), LONG_SECONDS)
    with database.read() as connection:
        chosen, person = read_comparison(connection, placement, comparison), participants.c
        goal, columns = goal or chosen.goal, _COLUMNS
        query = sa.select(*person["user_id", "variant", "first_list", "totals", "is_judged", "earlier"])
        query = query.filter_by(comparison=chosen.id).order_by(person.first_list, person.user_id)
        total = connection.scalar(query.with_only_columns(sa.func.count()).order_by(None)) or 0
        if goal == CLICK:  # its verdict goes by the lists' own clicks, with no follow-up
            own = sa.select(comparison_users).filter_by(
                user_id=person.user_id, comparison=chosen.id, type=CLICK
            )
            query, columns = query.add_columns(own.exists()), columns | {"clicked_list": "BOOLEAN"}

        def pages() -> Iterator[Page]:
            for page in read_pages(connection, query, lambda done: progress(done / total)):
                yield [
                    (*row[:3], *totals_in(row[3]).get(goal, (0, 0.0)), row[4] or goal == CLICK, *row[5:])
                    for row in page
                ]

        write_file(path, Layout(columns, _lines, time_column="first_list"), pages())
        everyone, _ = read_outcomes(connection, chosen.id)
    return ExportedPeople(chosen.id, goal, total, everyone.users() - total)


def _check(connection: sa.Connection, placement: str, comparison: int | None, goal: str | None) -> None:
    chosen = read_comparison(connection, placement, comparison)
    if chosen.follow_up_days is None:
        raise BadInput(f"Comparison {chosen.id} began before outcomes were kept, so it has no rows of users.")
    if goal not in (None, chosen.goal, CLICK, *read_known_types(connection).names):
        raise BadInput(f"There is no type of event {goal!r:.70}.")
