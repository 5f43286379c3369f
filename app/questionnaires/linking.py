"""Copies answers to their user, and takes them back without harming what the user has from elsewhere.

A copy bears its answer's time, which is how it is told from any other write.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, select

from app.core.database import upsert
from app.core.state import read_state
from app.questionnaires.store import StoredAnswer
from app.questionnaires.tables import answers, questionnaires
from app.ratings.scale import required_scale
from app.ratings.service import RatingRow, read_pairs, write_checked_ratings
from app.ratings.tables import dont_knows


def copy_to_user(
    connection: Connection, user: str, given: Sequence[StoredAnswer], *, replacing: bool = True
) -> None:
    """Copy answers to the user by the write order, and note in each the rating that was there before.

    Without `replacing`, the user's ratings stay as they are.
    """
    if rated := [answer for answer in given if answer.rating is not None]:
        before = read_pairs(connection, [(user, answer.item_id) for answer in rated])
        for answer in rated:
            earlier = before.get((user, answer.item_id), (None, None, None))
            answer.replaced_rating, answer.replaced_timestamp, answer.replaced_source = earlier
        copied = (each for each in rated if replacing or each.replaced_rating is None)
        rows = [RatingRow(user, each.item_id, each.rating, each.answered_at, each.source) for each in copied]
        write_checked_ratings(connection, rows)
    if unknown := [answer for answer in given if answer.rating is None]:
        connection.execute(
            upsert(connection, dont_knows).on_conflict_do_nothing(),
            [{"user_id": user, "item_id": each.item_id, "timestamp": each.answered_at} for each in unknown],
        )


def remove_from_user(connection: Connection, user: str, given: Sequence[StoredAnswer]) -> None:
    if unknown := [{"item": each.item_id, "time": each.answered_at} for each in given if each.rating is None]:
        copies = delete(dont_knows).filter_by(
            user_id=user, item_id=bindparam("item"), timestamp=bindparam("time")
        )
        connection.execute(copies, unknown)
    if rated := [answer for answer in given if answer.rating is not None]:
        stored = read_pairs(connection, [(user, answer.item_id) for answer in rated])
        copied = {(item, rating, time) for (_, item), (rating, time, _) in stored.items()}
        _restore_replaced(connection, user, [each for each in rated if _stamp(each) in copied])
        _pass_on_replaced(connection, user, [each for each in rated if _stamp(each) not in copied])


def _stamp(answer: StoredAnswer) -> tuple[str, float | None, int]:
    return answer.item_id, answer.rating, answer.answered_at


def _restore_replaced(connection: Connection, user: str, standing: Sequence[StoredAnswer]) -> None:
    scale = required_scale(read_state(connection))
    rows = [RatingRow(user, answer.item_id, None) for answer in standing]
    rows += [
        RatingRow(user, each.item_id, each.replaced_rating, each.replaced_timestamp, each.replaced_source)
        for each in standing
        if each.replaced_rating is not None and scale.holds(each.replaced_rating)
    ]
    write_checked_ratings(connection, rows, is_undo=True)


def _pass_on_replaced(connection: Connection, user: str, overwritten: Sequence[StoredAnswer]) -> None:
    """If another questionnaire overwrote one of these answers, its undo now restores the rating before."""
    if not overwritten:
        return
    gone = {_stamp(answer): answer for answer in overwritten}
    later = (
        select(*answers.c["questionnaire_id", "item_id", "replaced_rating", "replaced_timestamp"])
        .join(questionnaires)
        .where(questionnaires.c.user_id == user)
        .where(answers.c.replaced_timestamp.in_([answer.answered_at for answer in overwritten]))
    )
    changes = [
        {
            "key": key,
            "item": item,
            "replaced_rating": answer.replaced_rating,
            "replaced_timestamp": answer.replaced_timestamp,
            "replaced_source": answer.replaced_source,
        }
        for key, item, rating, time in connection.execute(later).all()
        if (answer := gone.get((item, rating, time)))
    ]
    if changes:
        update = answers.update().filter_by(questionnaire_id=bindparam("key"), item_id=bindparam("item"))
        connection.execute(update, changes)
        changed = questionnaires.update().where(questionnaires.c.id.in_({each["key"] for each in changes}))
        connection.execute(changed.values(revision=questionnaires.c.revision + 1))
