"""Erasing a user."""

from sqlalchemy import Connection, delete

from app.core.state import lock_state, note_new_context, update_state
from app.events.locks import stop_appends
from app.events.merges import forget_merges, merged_into, resolve_user
from app.events.removal import erase_events
from app.imports.erasures import erase_from_imports
from app.placements.erasure import erase_from_placements
from app.questionnaires.deletion import remove_where
from app.questionnaires.tables import questionnaires
from app.ratings.tables import dont_knows, ratings, user_picks


def erase_user(connection: Connection, user: str) -> None:
    """Remove all that is stored about a user, who may be named by any id that was merged into them."""
    state = lock_state(connection)
    user = resolve_user(connection, user)
    names = {user, *merged_into(connection, user)}
    for name in sorted(names):
        erase_from_imports(connection, name)
    stop_appends(connection)
    erase_from_placements(connection, names)
    forget_merges(connection, user)
    erase_events(connection, user)
    remove_where(connection, questionnaires.c.user_id == user)
    connection.execute(delete(dont_knows).where(dont_knows.c.user_id == user))
    if connection.execute(delete(user_picks).where(user_picks.c.user_id == user)).rowcount:
        note_new_context(connection)
    if connection.execute(delete(ratings).where(ratings.c.user_id == user)).rowcount:
        update_state(connection, ratings_revision=state.ratings_revision + 1)
