"""Copies answers to their user, and takes them back without harming what the user has from elsewhere.

A copy bears its answer's time, which is how it is told from any other write.
"""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, select

from app.database import upsert
from app.questionnaires.store import StoredAnswer
from app.questionnaires.tables import answers, questionnaires
from app.ratings.scale import required_scale
from app.ratings.service import RatingRow, read_pairs, write_checked_ratings
from app.ratings.tables import dont_knows
from app.state import read_state


def hand_over(connection: Connection, user: str, given: Sequence[StoredAnswer]) -> None:
    """Make answers the user's, by the write order, and note in each the rating that it met."""
    if rated := [answer for answer in given if answer.rating is not None]:
        before = read_pairs(connection, [(user, answer.item_id) for answer in rated])
        for answer in rated:
            met = before.get((user, answer.item_id), (None, None))
            answer.replaced_rating, answer.replaced_timestamp = met
        rows = [RatingRow(user, answer.item_id, answer.rating, answer.answered_at) for answer in rated]
        write_checked_ratings(connection, rows)
    if unknown := [answer for answer in given if answer.rating is None]:
        connection.execute(
            upsert(connection, dont_knows).on_conflict_do_nothing(),
            [{"user_id": user, "item_id": each.item_id, "timestamp": each.answered_at} for each in unknown],
        )


def take_back(connection: Connection, user: str, answer: StoredAnswer) -> None:
    item, time = answer.item_id, answer.answered_at
    if answer.rating is None:
        connection.execute(delete(dont_knows).filter_by(user_id=user, item_id=item, timestamp=time))
    elif read_pairs(connection, [(user, item)]).get((user, item)) == (answer.rating, time):
        rows = [RatingRow(user, item, None)]
        earlier = answer.replaced_rating
        if earlier is not None and required_scale(read_state(connection)).holds(earlier):
            rows.append(RatingRow(user, item, earlier, answer.replaced_timestamp))
        write_checked_ratings(connection, rows)
    else:
        # If another questionnaire has replaced this rating, its undo must not bring it back.
        theirs = select(questionnaires.c.id).where(questionnaires.c.user_id == user)
        connection.execute(
            answers.update()
            .where(answers.c.questionnaire_id.in_(theirs))
            .filter_by(item_id=item, replaced_rating=answer.rating, replaced_timestamp=time)
            .values(replaced_rating=answer.replaced_rating, replaced_timestamp=answer.replaced_timestamp)
        )
