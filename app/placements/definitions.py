"""Storing placements. A change of the variants ends one comparison and starts the next."""

import json
from typing import Any

import sqlalchemy as sa

from app.core.database import clock, upsert
from app.core.errors import BadField, Conflict, NotFound
from app.core.state import lock_state
from app.events.tables import events
from app.placements.schemas import Placement
from app.placements.sums import lock_sums
from app.placements.tables import comparison_days, comparisons, crediting, placements
from app.training.store import describe_version
from app.training.tables import placed_versions

MAX_PLACEMENTS = 100
MAX_VERSIONS = 2  # that placements name; each server loads them beside the active one
MAX_CHARACTERS = 500_000

_ESSENTIAL = {"kind", "model_version"}  # a variant that inherits another of these is another variant
_ALWAYS_SHOWN = {"kind", "n", "public", "goal"}


def versions_of(placement: Placement) -> set[int]:
    return {own for each in placement.all_variants() if (own := placement.listing(each).model_version)}


def write_placement(connection: sa.Connection, name: str, placement: Placement) -> Placement:
    if placement.name not in (None, name):
        raise BadField("name", "it differs from the name in the path")
    definition = {"name": name, "variants": []} | placement.model_dump(include=_ALWAYS_SHOWN)
    definition |= placement.model_dump(mode="json", exclude_unset=True, exclude={"name"})
    if len(json.dumps(definition)) > MAX_CHARACTERS:
        raise BadField("body", f"a placement has at most {MAX_CHARACTERS:,} characters as JSON")
    lock_state(connection)
    running: dict[str, int] = dict(connection.execute(sa.select(*placements.c["name", "comparison"])).all())
    if name not in running and len(running) >= MAX_PLACEMENTS:
        raise Conflict(f"There can be at most {MAX_PLACEMENTS} placements. Delete one first.")
    if not running:  # no earlier event can name a list
        last = sa.select(sa.func.coalesce(sa.func.max(events.c.arrival), 0)).scalar_subquery()
        connection.execute(crediting.update().values(arrival=last))
    _keep_versions(connection, name, versions_of(placement))
    variants = [
        each.model_dump(mode="json", exclude_unset=True)
        | placement.listing(each).model_dump(include=_ESSENTIAL)
        for each in placement.all_variants()
    ]
    row = {
        "definition": definition,
        "comparison": _comparison_of(connection, name, running.get(name), variants),
        "updated_at": clock(connection),
    }
    insert = upsert(connection, placements).values(name=name, **row)
    # It must rise even within one tick of the clock, since servers look for changes by it.
    later = sa.case(
        (placements.c.updated_at < row["updated_at"], row["updated_at"]), else_=placements.c.updated_at + 1
    )
    connection.execute(
        insert.on_conflict_do_update(index_elements=["name"], set_=row | {"updated_at": later})
    )
    return Placement.model_validate(definition)


def read_placement(connection: sa.Connection, name: str) -> Placement:
    definition = connection.scalar(sa.select(placements.c.definition).filter_by(name=name))
    if definition is None:
        raise no_such_placement(name)
    return Placement.model_validate(definition)


def list_placements(connection: sa.Connection) -> list[Placement]:
    found = connection.scalars(sa.select(placements.c.definition).order_by(placements.c.name))
    return list(map(Placement.model_validate, found))


def delete_placement(connection: sa.Connection, name: str) -> None:
    lock_state(connection)
    if not connection.execute(placements.delete().filter_by(name=name)).rowcount:
        raise no_such_placement(name)
    lock_sums(connection)
    own = sa.select(comparisons.c.id).filter_by(placement=name)
    connection.execute(comparison_days.delete().where(comparison_days.c.comparison.in_(own)))
    for table in (comparisons, placed_versions):
        connection.execute(table.delete().filter_by(placement=name))


def no_such_placement(name: str) -> NotFound:
    return NotFound(f"There is no placement {name[:64]!r}.")


def _keep_versions(connection: sa.Connection, name: str, versions: set[int]) -> None:
    connection.execute(placed_versions.delete().filter_by(placement=name))
    for version in versions:
        try:
            describe_version(connection, version)
        except NotFound:
            raise BadField("model_version", f"there is no version {version}") from None
        connection.execute(placed_versions.insert().values(placement=name, version=version))
    if len(named := sorted(set(connection.scalars(sa.select(placed_versions.c.version))))) > MAX_VERSIONS:
        raise BadField(
            "model_version",
            f"all placements together may name {MAX_VERSIONS} versions, since every server must hold them; "
            f"with this one they would name {', '.join(map(str, named))}",
        )


def _comparison_of(connection: sa.Connection, name: str, running: int | None, variants: list[Any]) -> int:
    if running is not None:
        if connection.scalar(sa.select(comparisons.c.variants).filter_by(id=running)) == variants:
            return running
        connection.execute(comparisons.update().filter_by(id=running).values(ended_at=clock(connection)))
    start = comparisons.insert().values(placement=name, variants=variants, started_at=clock(connection))
    started: int = connection.execute(start.returning(comparisons.c.id)).scalar_one()
    return started
