"""Reading a user's ratings, erasing a user, and ending their tokens."""

from sqlalchemy import Connection, delete

from app.audiences.members import erase_from_audiences
from app.core.database import Writer
from app.core.state import lock_state, note_new_context, update_state
from app.core.values import from_microseconds
from app.events.locks import stop_appends
from app.events.merges import forget_merges, names_of, resolve_user
from app.events.removal import erase_events, shorten_history
from app.events.tokens import end_token, end_tokens_of
from app.imports.erasures import erase_from_imports
from app.placements.erasure import erase_from_placements, shorten_records
from app.questionnaires.deletion import remove_where
from app.questionnaires.tables import questionnaires
from app.questionnaires.tokens import end_tokens_where
from app.ratings.service import read_user_ratings
from app.ratings.tables import dont_knows, rating_deletions, ratings, user_picks
from app.traits.service import write_traits
from app.users.schemas import UserRating


def ratings_of(connection: Connection, user: str) -> list[UserRating]:
    return [
        UserRating(
            item=item,
            rating=rating,
            timestamp=None if time is None else from_microseconds(time),
            source=source,
        )
        for item, rating, time, source in read_user_ratings(connection, user)
    ]


def end_tokens(connection: Connection, user: str) -> None:
    """End the tokens of all the user's ids, and of their questionnaires."""
    lock_state(connection)  # as every writer of a linked questionnaire does first
    user = resolve_user(connection, user)
    end_tokens_of(connection, names_of(connection, user))
    end_tokens_where(connection, questionnaires.c.user_id == user)


def end_own_token(connection: Connection, token_hash: str) -> None:
    """End a visitor's token, or a questionnaire's."""
    end_token(connection, token_hash)
    end_tokens_where(connection, questionnaires.c.token_hash == token_hash)


def erase_in_parts(writer: Writer, user: str) -> None:
    """Erase a user in short transactions, however much they have."""
    shorten_history(writer.database, user)
    with writer.database.read() as connection:
        names = names_of(connection, resolve_user(connection, user))
    shorten_records(writer.database, names)
    with writer.write() as connection:
        erase_user(connection, user)


def erase_user(connection: Connection, user: str) -> None:
    """Remove all that is stored about a user, who may be named by any id that was merged into them."""
    state = lock_state(connection)
    user = resolve_user(connection, user)
    names = names_of(connection, user)
    for name in sorted(names):
        erase_from_imports(connection, name)
    stop_appends(connection)
    end_tokens_of(connection, names)
    erase_from_placements(connection, names)
    erase_from_audiences(connection, user)
    forget_merges(connection, user)
    write_traits(connection, {user: {}}, "replace")
    erase_events(connection, user)
    remove_where(connection, questionnaires.c.user_id == user)
    for table in (dont_knows, rating_deletions):
        connection.execute(delete(table).where(table.c.user_id == user))
    if connection.execute(delete(user_picks).where(user_picks.c.user_id == user)).rowcount:
        note_new_context(connection)
    if connection.execute(delete(ratings).where(ratings.c.user_id == user)).rowcount:
        update_state(connection, ratings_revision=state.ratings_revision + 1)
