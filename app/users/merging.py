"""Merging one user into another, as when a visitor signs in."""

from sqlalchemy import Connection, bindparam, delete, literal, select

from app.core.database import ADMIN_SECONDS, limit_time, upsert
from app.core.errors import BadField, Conflict
from app.core.state import lock_state, note_new_context, update_state
from app.events.locks import stop_appends
from app.events.merges import record_merge, resolve_user
from app.events.removal import move_events
from app.placements.tables import list_responses
from app.questionnaires.tables import answers, questionnaires
from app.ratings.service import RatingRow, read_pairs, read_user_ratings, write_checked_ratings
from app.ratings.tables import dont_knows, ratings, user_picks
from app.users.schemas import MergeCounts


class AlreadyMerged(Conflict):
    code = "already_merged"


def merge_users(connection: Connection, source: str, target: str) -> MergeCounts:
    """Give `target` all that `source` has, and let the id of `source` stand for it from now on."""
    if source == target:
        raise BadField("into", "a user cannot be merged into itself")
    lock_state(connection)
    stands_for, target = resolve_user(connection, source), resolve_user(connection, target)
    counts = MergeCounts(user=target)
    if stands_for == target:
        return counts
    if stands_for != source:  # two people on one computer, whose accounts must stay apart
        raise AlreadyMerged("`from` was merged into another user before. Give each visit an id of its own.")
    limit_time(connection, ADMIN_SECONDS, writing=True)  # a long history must not fail at every try
    counts.ratings = _move_ratings(connection, source, target)
    counts.answers = _move_dont_knows(connection, source, target)
    counts.picks = _move_picks(connection, source, target)
    stop_appends(connection)  # as late as can be, since all events wait from here on
    counts.events = move_events(connection, source, target)
    connection.execute(list_responses.update().filter_by(user_id=source).values(user_id=target))
    relink = questionnaires.update().filter_by(user_id=source)
    counts.questionnaires = connection.execute(
        relink.values(user_id=target, revision=questionnaires.c.revision + 1)
    ).rowcount
    record_merge(connection, source, target)
    return counts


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
