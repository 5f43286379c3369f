"""Erasing a user."""

from sqlalchemy import Connection, delete

from app.core.state import lock_state, note_new_context, update_state
from app.imports.erasures import erase_from_imports
from app.questionnaires.deletion import remove_where
from app.questionnaires.tables import questionnaires
from app.ratings.tables import dont_knows, ratings, user_picks


def erase_user(connection: Connection, user: str) -> None:
    """Remove the user's ratings, "don't know" answers, picks, interests and questionnaires."""
    state = lock_state(connection)
    erase_from_imports(connection, user)
    remove_where(connection, questionnaires.c.user_id == user)
    connection.execute(delete(dont_knows).where(dont_knows.c.user_id == user))
    if connection.execute(delete(user_picks).where(user_picks.c.user_id == user)).rowcount:
        note_new_context(connection)
    if connection.execute(delete(ratings).where(ratings.c.user_id == user)).rowcount:
        update_state(connection, ratings_revision=state.ratings_revision + 1)
