"""Taking an erased user, or deleted events, out of all that placements keep.

The sums of lists and of what came through them name nobody, and stay.
"""

from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from time import sleep

import sqlalchemy as sa

from app.core.database import Database, upsert
from app.core.values import batches, now
from app.events.lookups import ask_each
from app.events.removal import BATCH, PAUSE_SECONDS
from app.events.tables import events
from app.events.tokens import ended_among
from app.placements import tables
from app.placements.batches import Record, stored_batches, time_of
from app.placements.outcomes.membership import erase_people
from app.placements.outcomes.tallying import mark_owners
from app.placements.sums import lock_sums, writing_sums

_RECORDS = tables.served_lists, tables.list_responses, tables.impressions, tables.missed_searches
_ERASED_AT = "SELECT erased_at FROM list_erasures WHERE user_hash = member.value"


def forget_events(connection: sa.Connection, arrivals: Sequence[int]) -> None:
    """Take events that are about to be deleted out of the outcomes and the responses."""
    lock_sums(connection)
    mark_owners(connection, events.c.arrival.in_(arrivals))
    connection.execute(tables.list_responses.delete().where(tables.list_responses.c.arrival.in_(arrivals)))


def shorten_records(database: Database, names: Collection[str]) -> None:
    """Delete lists and responses until few are left, so that the transaction of `forget_records` is short."""
    for table in _RECORDS:
        (key,) = table.primary_key
        for some in batches(list(names)):
            while True:
                with database.read() as connection:
                    found = connection.scalars(
                        sa.select(key).where(table.c.user_id.in_(some)).limit(BATCH)
                    ).all()
                if len(found) < BATCH:
                    break
                with writing_sums(database) as connection:
                    connection.execute(table.delete().where(key.in_(found)))
                sleep(PAUSE_SECONDS)


def forget_records(connection: sa.Connection, names: Collection[str]) -> None:
    """Delete these ids' lists, responses, impressions and searches. The caller must have stopped appends."""
    for table in (*_RECORDS, tables.comparison_users):
        for some in batches(list(names)):
            connection.execute(table.delete().where(table.c.user_id.in_(some)))


def erase_from_placements(connection: sa.Connection, names: Collection[str]) -> None:
    """Remove a user, by all their ids. The caller must have stopped appends."""
    erase_people(connection, names)
    forget_records(connection, names)
    for key, batch in stored_batches(connection):
        if any(record[3] in names for record in batch.lists):
            lists = [_anonymous(record) if record[3] in names else record for record in batch.lists]
            content = batch._replace(lists=lists).as_text()
            connection.execute(tables.list_batches.update().filter_by(id=key).values(content=content))
    insert = upsert(connection, tables.list_erasures)
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=["user_hash"], set_={"erased_at": insert.excluded.erased_at}
        ),
        [{"user_hash": _hash(name), "erased_at": now()} for name in sorted(names)],
    )


def erased_meanwhile(
    connection: sa.Connection, users: Mapping[str, str | None], tokens: Mapping[str, str]
) -> set[str]:
    """Of these lists, those whose user was erased while they were made, or waited in a buffer.

    `tokens` has the token's hash for each list of a visitor. Such a request was let in before the erasure if
    its token is gone, however late its list was made.
    """
    if connection.scalar(sa.select(tables.list_erasures.c.erased_at).limit(1)) is None:
        return set()
    erased_at = ask_each(connection, {_hash(each) for each in users.values() if each}, _ERASED_AT)
    ended = ended_among(connection, set(tokens.values())) if erased_at else set()
    return {
        list_id
        for list_id, user in users.items()
        if user and (time := erased_at.get(_hash(user))) is not None
        if time_of(list_id) <= time or tokens.get(list_id) in ended
    }


def without_erased(
    connection: sa.Connection, records: list[Record], tokens: Mapping[str, str]
) -> list[Record]:
    erased = erased_meanwhile(connection, {each[0]: each[3] for each in records}, tokens)
    return [_anonymous(each) if each[0] in erased else each for each in records]


def _anonymous(record: Record) -> Record:
    """A list without its user, and without its items, which were the user's own."""
    return record[0], record[1], record[2], None, None


def _hash(user: str) -> str:
    return sha256(user.encode()).hexdigest()
