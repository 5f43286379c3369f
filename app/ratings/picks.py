"""Users' picks and interests. They are kept beside the ratings, and never become ratings."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, bindparam, select

from app.core.state import note_new_context
from app.core.values import now
from app.ratings.tables import user_picks
from models.data.profile import Profile

_MOST_FOR_TRAINING = 50_000  # questionnaires; the newest are read
_COLUMNS = user_picks.c["user_id", "picks", "interests"]
_OF_USER = select(*_COLUMNS).filter_by(user_id=bindparam("user")).order_by(user_picks.c.timestamp)


def write_picks(
    connection: Connection, user: str, questionnaire: str, picks: Mapping[str, bool], interests: Sequence[str]
) -> None:
    """Replace what this questionnaire told of the user. The caller must hold the state's lock."""
    key = {"user_id": user, "questionnaire_id": questionnaire}
    removed = connection.execute(user_picks.delete().filter_by(**key)).rowcount
    if picks or interests:
        connection.execute(
            user_picks.insert().values(**key, picks=picks, interests=interests, timestamp=now())
        )
    if removed or picks or interests:
        note_new_context(connection)


def read_picks(connection: Connection, user: str) -> Profile:
    return merged_picks(connection.execute(_OF_USER, {"user": user}).all())


def read_picks_for_training(connection: Connection) -> list[Profile]:
    newest = select(*_COLUMNS).order_by(user_picks.c.timestamp.desc()).limit(_MOST_FOR_TRAINING)
    rows = sorted(connection.execute(newest), key=itemgetter(0))
    return [merged_picks(own) for _, own in groupby(rows, itemgetter(0))]


def merged_picks(rows: Iterable[Sequence[Any]]) -> Profile:
    """One user's rows as a profile. A cover that was tapped in any questionnaire counts as picked."""
    picks: dict[str, bool] = {}
    interests: dict[str, None] = {}
    for _, own_picks, own_interests in rows:
        picks |= {item: is_picked or picks.get(item, False) for item, is_picked in own_picks.items()}
        interests |= dict.fromkeys(own_interests)
    return Profile(picks=picks, interests=tuple(interests))
