"""Routes of users."""

from fastapi import APIRouter

from app.core.http.parameters import AppDatabase, AppWriter, PathId
from app.core.values import from_microseconds
from app.events.merges import resolve_user
from app.events.removal import shorten_history
from app.events.timeline import read_newest
from app.ratings.picks import read_picks
from app.ratings.service import read_dont_knows, read_user_ratings
from app.users import merging, service
from app.users.schemas import NEWEST_EVENTS, MergeCounts, MergeRequest, User, UserAnswer, UserPick, UserRating

router = APIRouter(prefix="/v1", tags=["Ratings"])


@router.get("/users/{id:id}", summary="Read what is stored about a user")
def read_user(user: PathId, database: AppDatabase) -> User:
    """An unknown user has empty lists."""
    with database.read() as connection:
        owner = resolve_user(connection, user)
        events = read_newest(connection, owner, NEWEST_EVENTS)
        rows = read_user_ratings(connection, owner)
        answers = [UserAnswer(item=item, rating=None) for item in read_dont_knows(connection, owner)]
        told = read_picks(connection, owner)
    picks = [UserPick(item=item, picked=is_picked) for item, is_picked in told.picks.items()]
    ratings = [
        UserRating(
            item=item,
            rating=rating,
            timestamp=None if time is None else from_microseconds(time),
            source=source,
        )
        for item, rating, time, source in rows
    ]
    return User(
        user=user,
        ratings=ratings,
        answers=answers,
        picks=picks,
        interests=list(told.interests),
        events=events,
        merged_into=None if owner == user else owner,
    )


@router.delete("/users/{id:id}", status_code=204, summary="Erase a user")
def erase_user(user: PathId, writer: AppWriter) -> None:
    """Takes the user's events, ratings, "don't know" answers, picks, interests and linked questionnaires,
    and their served lists and tokens.

    Merged ids are one user, so naming any of them erases all.
    """
    shorten_history(writer.database, user)
    with writer.write() as connection:
        service.erase_user(connection, user)


@router.post("/user-merges", summary="Merge a user into another")
def merge_users(body: MergeRequest, writer: AppWriter) -> MergeCounts:
    """All that `from` had becomes `into`'s, as do later writes that name it. Safe to repeat.

    If `from` was merged into somebody else before, it is 409 `already_merged`.
    """
    with writer.write() as connection:
        return merging.merge_users(connection, body.source, body.into)
