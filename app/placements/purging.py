"""Deleting the records and tokens that have expired, in short transactions."""

from threading import Event

import sqlalchemy as sa

from app.core.database import Database
from app.core.values import now
from app.events.removal import PAUSE_SECONDS
from app.events.tables import events, visitor_tokens
from app.placements import tables
from app.placements.batches import LONGEST_WAIT, first_id_at
from app.placements.sums import writing_sums
from models.data.profile import DAY

LIST_DAYS = 30
USER_DAYS = 400  # longer than a report reaches back

_BATCH = 2_000


def purge_placements(database: Database, stop: Event, event_days: int | None = None) -> None:
    """Delete expired lists, tokens and members of comparisons.

    Lists and their responses say what a user did, so they are kept no longer than events are. A comparison
    needs its people while it runs, to count each once. An experiment keeps them for an audit.
    """
    present, comparisons, users = now(), tables.comparisons.c, tables.comparison_users.c
    oldest = present - min(LIST_DAYS, event_days or LIST_DAYS) * DAY
    known = sa.select(comparisons.id)
    audited_since = present - min(USER_DAYS, event_days or USER_DAYS) * DAY
    is_experiment = sa.func.json_array_length(comparisons.variants) > 1
    kept = known.where(
        comparisons.ended_at.is_(None)
        | (comparisons.ended_at > oldest - DAY)
        | (comparisons.follow_up_days.is_not(None) & is_experiment & (comparisons.ended_at > audited_since))
    )
    person = tables.participants.c
    has_come = sa.exists().where(users.user_id == person.user_id, users.comparison == person.comparison)
    for table, is_expired in (
        (tables.served_lists, tables.served_lists.c.id < first_id_at(oldest)),
        (tables.impressions, tables.impressions.c.list_id < first_id_at(oldest)),
        (tables.missed_searches, tables.missed_searches.c.list_id < first_id_at(oldest)),
        (tables.list_responses, tables.list_responses.c.list_id < first_id_at(oldest)),
        (tables.early_responses, tables.early_responses.c.list_id < first_id_at(present - 2 * LONGEST_WAIT)),
        (tables.list_erasures, tables.list_erasures.c.erased_at < present - 2 * LONGEST_WAIT),
        (tables.settled_returns, ~sa.exists().where(events.c.arrival == tables.settled_returns.c.arrival)),
        (visitor_tokens, visitor_tokens.c.expires_at <= present),
        (tables.comparison_users, users.comparison.not_in(kept) | (users.day < present // DAY - USER_DAYS)),
        (
            tables.participants,
            person.comparison.not_in(kept) | ((person.first_list < present - USER_DAYS * DAY) & ~has_come),
        ),
        *(
            (table, table.c.comparison.not_in(known))
            for table in (tables.comparison_days, tables.outcome_cells)
        ),
    ):
        _delete(database, table, is_expired, stop)


def _delete(database: Database, table: sa.Table, is_expired: sa.ColumnElement[bool], stop: Event) -> None:
    """Delete in batches. A read finds each batch first, so that no writer waits for a scan."""
    key = next(iter(table.primary_key))
    wanted = query = sa.select(key).where(is_expired).order_by(key).limit(_BATCH)
    while not stop.is_set():
        with database.read() as connection:
            found = connection.scalars(query).all()
        if not found:
            return
        with writing_sums(database) as connection:
            connection.execute(table.delete().where(key.in_(set(found)), is_expired))
        query = wanted.where(key > found[-1])
        stop.wait(PAUSE_SECONDS)
