"""Storing placements. A change of the variants ends one comparison and starts the next."""

import json
from typing import Any

import sqlalchemy as sa

from app.core.changes import log_change
from app.core.database import clock
from app.core.errors import BadField, Conflict, NotFound
from app.core.state import lock_state
from app.events.known_types import read_known_types
from app.events.tables import CLICK, NEWEST_ARRIVAL
from app.placements.outcomes.tallying import roles_of
from app.placements.schemas import HOLDOUT, Listing, Placement, Rollout
from app.placements.sums import lock_sums
from app.placements.tables import comparison_days, comparisons, crediting, outcome_cells, placements
from app.training.store import describe_version
from app.training.tables import placed_versions

MAX_PLACEMENTS = 100
MAX_VERSIONS = 2  # that placements name; each server loads them beside the active one
MAX_CHARACTERS = 500_000

_ESSENTIAL = {"kind", "model_version"}  # a variant that inherits another of these is another variant
_ALWAYS_SHOWN = {"kind", "n", "public", "goal"}
_JUDGING = {"measure", "follow_up_days"}


def versions_of(placement: Placement) -> set[int]:
    return {own for each in placement.all_variants() if (own := placement.listing(each).model_version)}


def keeps_outcomes(stored: Placement) -> bool:
    """One that was last saved without outcomes goes on so, until a write starts a comparison."""
    return "follow_up_days" in stored.model_fields_set


def write_placement(connection: sa.Connection, name: str, placement: Placement) -> Placement:
    if placement.name not in (None, name):
        raise BadField("name", "it differs from the name in the path")
    listings = [placement.listing(each) for each in placement.all_variants()]
    if placement.goal == CLICK and any(each.kind == HOLDOUT for each in listings):
        raise BadField("goal", "a holdout has no list to click, so it needs a goal such as `purchase`")
    definition = {"name": name, "variants": []} | placement.model_dump(include=_ALWAYS_SHOWN)
    definition |= placement.model_dump(mode="json", exclude_unset=True, exclude={"name", "revision"})
    if len(json.dumps(definition)) > MAX_CHARACTERS:
        raise BadField("body", f"a placement has at most {MAX_CHARACTERS:,} characters as JSON")
    lock_state(connection)
    lock_sums(connection)
    stored = connection.execute(placements.select().filter_by(name=name)).first()
    if stored is None:
        _make_room(connection)
    else:
        _check_revision(stored.revision, placement.revision)
    _keep_versions(connection, name, versions_of(placement))
    running = stored.comparison if stored else None
    comparison, has_outcomes = _comparison_of(connection, name, running, placement)
    if has_outcomes:
        definition |= placement.model_dump(include=_JUDGING)
    row = {"definition": definition, "comparison": comparison, "updated_at": clock(connection)}
    if stored is None:
        connection.execute(placements.insert().values(name=name, **row))
        log_change(connection, "placement", name, None, definition | {"revision": 1})
    elif _as_text(stored.definition) != _as_text(definition):
        # It must rise even within one tick of the clock, since servers look for changes by it.
        row["updated_at"] = max(connection.scalar(sa.select(clock(connection))) or 0, stored.updated_at + 1)
        connection.execute(
            placements.update().filter_by(name=name).values(revision=stored.revision + 1, **row)
        )
        log_change(
            connection, "placement", name, _fields_in(stored), definition | {"revision": stored.revision + 1}
        )
    return read_placement(connection, name)


def roll_out(connection: sa.Connection, name: str, asked: Rollout) -> Placement:
    """Make a variant's settings the placement's own, so that later changes apply to everyone."""
    lock_state(connection)
    placement = read_placement(connection, name)
    _check_revision(placement.revision, asked.revision)
    winner = next((each for each in placement.variants if each.name == asked.variant), None)
    if winner is None:
        raise BadField("variant", "the placement has no variant of this name")
    fields = placement.model_dump(mode="json", exclude_unset=True, exclude={"variants"})
    fields |= winner.model_dump(mode="json", exclude_unset=True, include=set(Listing.model_fields))
    return write_placement(connection, name, Placement.model_validate(fields))


def read_placement(connection: sa.Connection, name: str) -> Placement:
    if (row := connection.execute(placements.select().filter_by(name=name)).first()) is None:
        raise no_such_placement(name)
    return _placement_in(row)


def list_placements(connection: sa.Connection) -> list[Placement]:
    return list(map(_placement_in, connection.execute(placements.select().order_by(placements.c.name))))


def read_comparison(connection: sa.Connection, name: str, number: int | None) -> sa.Row[*tuple[Any, ...]]:
    """With no number, the running one."""
    if (running := connection.scalar(sa.select(placements.c.comparison).filter_by(name=name))) is None:
        raise no_such_placement(name)
    found = connection.execute(comparisons.select().filter_by(placement=name, id=number or running)).first()
    if found is None:
        raise NotFound(f"The placement {name!r} has no such comparison.")
    return found


def delete_placement(connection: sa.Connection, name: str) -> None:
    lock_state(connection)
    if (
        row := connection.execute(placements.delete().filter_by(name=name).returning(placements)).first()
    ) is None:
        raise no_such_placement(name)
    log_change(connection, "placement", name, _fields_in(row), None)
    lock_sums(connection)
    own = sa.select(comparisons.c.id).filter_by(placement=name)
    for table in (comparison_days, outcome_cells):
        connection.execute(table.delete().where(table.c.comparison.in_(own)))
    for table in (comparisons, placed_versions):
        connection.execute(table.delete().filter_by(placement=name))


def no_such_placement(name: str) -> NotFound:
    return NotFound(f"There is no placement {name[:64]!r}.")


def _placement_in(row: sa.Row[*tuple[Any, ...]]) -> Placement:
    return Placement.model_validate(_fields_in(row))


def _fields_in(row: sa.Row[*tuple[Any, ...]]) -> dict[str, Any]:
    return {**row.definition, "revision": row.revision}


def _as_text(definition: object) -> str:
    """To compare by, since Python takes 1 and true for equal."""
    return json.dumps(definition, sort_keys=True)


def _check_revision(stored: int | None, sent: int | None) -> None:
    if sent not in (None, stored):
        raise Conflict(
            f"The placement was changed meanwhile: it is at revision {stored}, and not {sent}. Read it again."
        )


def _make_room(connection: sa.Connection) -> None:
    count = connection.execute(sa.select(sa.func.count()).select_from(placements)).scalar_one()
    if count >= MAX_PLACEMENTS:
        raise Conflict(f"There can be at most {MAX_PLACEMENTS} placements. Delete one first.")
    if not count:  # no earlier event can name a list
        connection.execute(crediting.update().values(arrival=NEWEST_ARRIVAL))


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


def _comparison_of(
    connection: sa.Connection, name: str, running: int | None, placement: Placement
) -> tuple[int, bool]:
    """The one that is to run from now on, and whether it keeps outcomes."""
    variants = [
        each.model_dump(mode="json", exclude_unset=True)
        | placement.listing(each).model_dump(include=_ESSENTIAL)
        for each in placement.all_variants()
    ]
    judging = placement.model_dump(include={"goal", "currency", *_JUDGING})
    if running is not None:
        old = connection.execute(comparisons.select().filter_by(id=running)).one()
        update = comparisons.update().filter_by(id=running)
        if old.variants == variants:
            if old.follow_up_days == placement.follow_up_days:
                connection.execute(update.values(judging))
                return running, True
            if old.follow_up_days is None and not placement.model_fields_set & _JUDGING:
                connection.execute(update.values(goal=placement.goal))
                return running, False
            if old.follow_up_days is not None and not old.has_expired:
                connection.execute(update.values(recount_from=0, **judging))
                return running, True
        connection.execute(update.values(ended_at=clock(connection)))
    start = comparisons.insert().values(
        placement=name,
        variants=variants,
        started_at=clock(connection),
        first_split_at=_first_split(connection, name, {each["name"] for each in variants}),
        roles=roles_of(read_known_types(connection)),
        **judging,
    )
    return connection.execute(start.returning(comparisons.c.id)).scalar_one(), True


def _first_split(connection: sa.Connection, name: str, names: set[str]) -> int | None:
    """When variants of these names first ran. The names decide who gets which."""
    earlier = sa.select(*comparisons.c["started_at", "variants"]).filter_by(placement=name)
    rows = connection.execute(earlier).all() if len(names) > 1 else ()
    return min((time for time, own in rows if {each["name"] for each in own} == names), default=None)
