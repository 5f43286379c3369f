"""Reading and changing users' traits."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Literal

import sqlalchemy as sa

from app.catalog.attributes import same_values
from app.core.database import Database, upsert
from app.core.errors import BadField
from app.core.state import lock_state, note_new_context
from app.core.values import batches
from app.events.merges import follow_merges, merged_among
from app.traits.schemas import LIMITS, lacking, overridden, within_limits
from app.traits.tables import user_traits
from models.data.profile import Traits

# `patch` changes those that it names, and `fill` adds only those that the user lacks. `offer` patches a user,
# but fills for a merged id, which may be in the next person's browser by now.
Way = Literal["replace", "patch", "fill", "offer"]


def read_traits(connection: sa.Connection, users: Collection[str]) -> dict[str, Traits]:
    """The traits of those users who have any. None of the ids may be a merged one."""
    return {
        user: traits
        for some in batches(list(users))
        for user, traits in connection.execute(user_traits.select().where(user_traits.c.user_id.in_(some)))
    }


def write_traits(
    connection: sa.Connection, changes: Mapping[str, Traits], way: Way, *, dry_run: bool = False
) -> Counter[str]:
    """Counts the users as added, updated, unchanged or, where a limit left something out, stale."""
    if not dry_run:
        lock_state(connection)
    merged = (merged_among if dry_run else follow_merges)(connection, changes)
    stored = read_traits(connection, {merged.get(name, name) for name in changes})
    written, counts = dict[str, Traits](), Counter[str]()
    for name, given in changes.items():
        before = written.get(user := merged.get(name, name), stored.get(user, {}))
        if way == "fill" or (way == "offer" and name in merged):
            given = lacking(before, given)
        after = within_limits(wanted := overridden({} if way == "replace" else before, given))
        if is_changed := not same_values(before, after):
            written[user] = after
        outcome = "unchanged" if not is_changed else "updated" if before else "added"
        counts["stale" if len(after) < len(wanted) else outcome] += 1
    if written and not dry_run:
        _store(connection, written)
    return counts


def write_all_traits(connection: sa.Connection, user: str, traits: Traits, way: Way) -> None:
    if write_traits(connection, {user: traits}, way)["stale"]:
        raise BadField("body", f"with those that are stored, {LIMITS}")


def offer_traits(database: Database, changes: Mapping[str, Traits]) -> None:
    """Store traits that came with a request. A site repeats them, so only a change takes the lock."""
    if changes := {user: traits for user, traits in changes.items() if traits}:
        with database.read() as connection:
            if write_traits(connection, changes, "offer", dry_run=True).keys() == {"unchanged"}:
                return
        with database.write() as connection:
            write_traits(connection, changes, "offer")


def move_traits(connection: sa.Connection, source: str, target: str) -> int:
    """Give `target` the traits of `source` that it lacks, and count them."""
    before = read_traits(connection, (source, target))
    if source not in before:
        return 0
    write_traits(connection, {source: {}}, "replace")
    write_traits(connection, {target: before[source]}, "fill")
    return len(read_traits(connection, [target])[target]) - len(before.get(target, ()))


def _store(connection: sa.Connection, written: Mapping[str, Traits]) -> None:
    for some in batches([user for user, traits in written.items() if not traits]):
        connection.execute(user_traits.delete().where(user_traits.c.user_id.in_(some)))
    if rows := [{"user_id": user, "traits": traits} for user, traits in written.items() if traits]:
        insert = upsert(connection, user_traits)
        change = {"traits": insert.excluded.traits}
        connection.execute(insert.on_conflict_do_update(index_elements=["user_id"], set_=change), rows)
    note_new_context(connection)
