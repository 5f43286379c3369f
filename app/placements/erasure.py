"""Taking an erased user out of all that placements keep. The sums name nobody, and stay."""

from collections.abc import Collection
from hashlib import sha256

import sqlalchemy as sa

from app.core.database import upsert
from app.core.values import batches, now
from app.placements import tables
from app.placements.batches import Batch, Record, time_of


def erase_from_placements(connection: sa.Connection, names: Collection[str]) -> None:
    """`names` are all the user's ids. The caller must have stopped appends."""
    for table in (tables.served_lists, tables.list_responses, tables.comparison_users, tables.visitor_tokens):
        for some in batches(list(names)):
            connection.execute(table.delete().where(table.c.user_id.in_(some)))
    waiting = tables.list_batches
    for key in connection.scalars(sa.select(waiting.c.id)).all():
        batch = Batch.of_text(connection.execute(sa.select(waiting.c.content).filter_by(id=key)).scalar_one())
        if any(record[3] in names for record in batch.lists):
            lists = [_anonymous(record) if record[3] in names else record for record in batch.lists]
            content = batch._replace(lists=lists).as_text()
            connection.execute(waiting.update().filter_by(id=key).values(content=content))
    if connection.scalar(sa.select(tables.placements.c.name).limit(1)) is not None:
        insert = upsert(connection, tables.list_erasures)
        connection.execute(
            insert.on_conflict_do_update(
                index_elements=["user_hash"], set_={"erased_at": insert.excluded.erased_at}
            ),
            [{"user_hash": _hash(name), "erased_at": now()} for name in sorted(names)],
        )


def without_erased(connection: sa.Connection, records: list[Record]) -> list[Record]:
    """Make those lists anonymous whose user was erased while they waited in a buffer."""
    oldest = time_of(min((record[0] for record in records), default=""))
    found = connection.execute(
        tables.list_erasures.select().where(tables.list_erasures.c.erased_at >= oldest)
    )
    erased: dict[str, int] = dict(found.all())
    if not erased:
        return records
    return [
        _anonymous(each) if each[3] and time_of(each[0]) <= erased.get(_hash(each[3]), -1) else each
        for each in records
    ]


def _anonymous(record: Record) -> Record:
    """Without its items too, which were the user's own."""
    return record[0], record[1], record[2], None, []


def _hash(user: str) -> str:
    return sha256(user.encode()).hexdigest()
