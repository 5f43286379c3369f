"""Routes of users."""

from fastapi import APIRouter

from app.core.http.parameters import AppDatabase, AppWriter, PathId
from app.core.values import from_microseconds
from app.ratings.picks import read_picks
from app.ratings.service import read_dont_knows, read_user_ratings
from app.users import service
from app.users.schemas import User, UserAnswer, UserPick, UserRating

router = APIRouter(prefix="/v1", tags=["Ratings"])


@router.get("/users/{id:id}", summary="Read what is stored about a user")
def read_user(user: PathId, database: AppDatabase) -> User:
    """An unknown user has empty lists."""
    with database.read() as connection:
        rows = read_user_ratings(connection, user)
        answers = [UserAnswer(item=item, rating=None) for item in read_dont_knows(connection, user)]
        told = read_picks(connection, user)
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
    return User(user=user, ratings=ratings, answers=answers, picks=picks, interests=list(told.interests))


@router.delete("/users/{id:id}", status_code=204, summary="Erase a user")
def erase_user(user: PathId, writer: AppWriter) -> None:
    """Takes the user's ratings, "don't know" answers, picks, interests and linked questionnaires."""
    with writer.write() as connection:
        service.erase_user(connection, user)
