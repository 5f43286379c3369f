"""Merging one user into another, as when a visitor signs in."""

from time import sleep

from sqlalchemy import Connection, bindparam, delete, literal, select

from app.audiences.members import merge_in_audiences
from app.core.database import ADMIN_SECONDS, Writer, limit_time, upsert
from app.core.errors import BadField, Conflict
from app.core.state import lock_state, note_new_context, update_state
from app.events.locks import stop_appends
from app.events.merges import follow_merges, record_merge, resolve_user
from app.events.removal import PAUSE_SECONDS, has_long_history, move_oldest_events
from app.placements.outcomes.membership import merge_people
from app.placements.summing import settle_users
from app.placements.tables import impressions, list_responses, missed_searches
from app.questionnaires.tables import answers, questionnaires
from app.ratings.deletions import move_deletions
from app.ratings.service import RatingRow, read_pairs, read_user_ratings, write_checked_ratings
from app.ratings.tables import dont_knows, ratings, user_picks
from app.traits.service import move_traits
from app.users.schemas import MergeCounts


class AlreadyMerged(Conflict):
    code = "already_merged"


def merge_in_parts(writer: Writer, source: str, target: str) -> MergeCounts:
    """Merge two users. Other writers wait for a merge, so a long history moves first, in batches."""
    settle_users(writer.database, (source, target))
    moved = 0
    while True:
        with writer.write() as connection:
            account = _account(connection, source, target)
            if account == source or not has_long_history(connection, source):
                counts = merge_users(connection, source, target)
                counts.events += moved
                return counts
            stop_appends(connection)
            moved += _move_events(connection, source, account) or 0
        sleep(PAUSE_SECONDS)


def merge_users(connection: Connection, source: str, target: str) -> MergeCounts:
    """Give `target` all that `source` has, and let the id of `source` stand for it from now on."""
    target = _account(connection, source, target)
    counts = MergeCounts(user=target)
    if resolve_user(connection, source) == target:
        return counts
    limit_time(connection, ADMIN_SECONDS, writing=True)  # many ratings must not fail at every try
    counts.ratings = _move_ratings(connection, source, target)
    move_deletions(connection, source, target)
    counts.answers = _move_dont_knows(connection, source, target)
    counts.picks = _move_picks(connection, source, target)
    counts.traits = move_traits(connection, source, target)
    stop_appends(connection)  # as late as can be, since all events wait from here on
    while (gained := _move_events(connection, source, target)) is not None:
        counts.events += gained
    for table in (list_responses, impressions, missed_searches):
        connection.execute(table.update().filter_by(user_id=source).values(user_id=target))
    merge_in_audiences(connection, source, target)
    relink = questionnaires.update().filter_by(user_id=source)
    counts.questionnaires = connection.execute(
        relink.values(user_id=target, token_is_merged=True, revision=questionnaires.c.revision + 1)
    ).rowcount
    merge_people(connection, source, target)
    record_merge(connection, source, target)
    return counts


def _account(connection: Connection, source: str, target: str) -> str:
    """Who is to get what `source` has. This takes the state's lock."""
    if source == target:
        raise BadField("into", "a user cannot be merged into itself")
    lock_state(connection)
    merged = follow_merges(connection, (source, target))
    account = merged.get(target, target)
    if merged.get(source, account) != account:  # two people on one computer, whose accounts must stay apart
        raise AlreadyMerged("`from` was merged into another user before. Give each visit an id of its own.")
    return account


def _move_events(connection: Connection, source: str, target: str) -> int | None:
    """Move a batch, and count what `target` gained. None if there is none left."""
    arrivals, gained = move_oldest_events(connection, source, target)
    if not arrivals:
        return None
    connection.execute(
        list_responses.update().where(list_responses.c.arrival.in_(arrivals)).values(user_id=target)
    )
    return gained


def _move_ratings(connection: Connection, source: str, target: str) -> int:
    """Write the ratings like any others, so that where both users rated an item, the write order decides."""
    rows = [RatingRow(target, *rating) for rating in read_user_ratings(connection, source)]
    if not rows:
        return 0
    _note_replaced(connection, source, target)
    connection.execute(delete(ratings).filter_by(user_id=source))
    update_state(connection, ratings_revision=lock_state(connection).ratings_revision + 1)
    written = write_checked_ratings(connection, rows)
    return written.added + written.updated


def _note_replaced(connection: Connection, source: str, target: str) -> None:
    """Let an undo in a questionnaire of `source` bring back the rating that `target` had."""
    first_ratings = connection.execute(
        select(answers.c.questionnaire_id, answers.c.item_id)
        .join(questionnaires)
        .where(
            questionnaires.c.user_id == source,
            answers.c.rating.is_not(None),
            answers.c.replaced_rating.is_(None),
        )
    ).all()
    before = read_pairs(connection, {(target, item) for _, item in first_ratings})
    names = "replaced_rating", "replaced_timestamp", "replaced_source"
    changes = [
        {"key": key, "item": item, **dict(zip(names, before[target, item], strict=True))}
        for key, item in first_ratings
        if (target, item) in before
    ]
    if changes:
        update = answers.update().filter_by(questionnaire_id=bindparam("key"), item_id=bindparam("item"))
        connection.execute(update, changes)


def _move_dont_knows(connection: Connection, source: str, target: str) -> int:
    own = select(literal(target), *dont_knows.c["item_id", "timestamp"]).where(dont_knows.c.user_id == source)
    copy = upsert(connection, dont_knows).from_select(dont_knows.c.keys(), own).on_conflict_do_nothing()
    moved = len(connection.execute(copy.returning(dont_knows.c.item_id)).all())
    connection.execute(delete(dont_knows).filter_by(user_id=source))
    return moved


def _move_picks(connection: Connection, source: str, target: str) -> int:
    move = user_picks.update().filter_by(user_id=source).values(user_id=target)
    moved = connection.scalars(move.returning(user_picks.c.picks)).all()
    if moved:
        note_new_context(connection)
    return len({item for picks in moved for item in picks})
