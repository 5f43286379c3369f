"""Routes of ratings, users and the scale."""

from fastapi import APIRouter

from app.errors import BadField
from app.http.parameters import AppDatabase, AppLive, PathId
from app.ratings import service
from app.ratings.scale import propose_scale, required_scale, set_scale
from app.ratings.schemas import RatingsRequest, ScaleReply, ScaleRequest, User, UserAnswer, UserRating
from app.state import read_state
from app.values import WriteCounts, from_microseconds, to_microseconds
from models.data.scale import Scale
from models.errors import ModelError

router = APIRouter(prefix="/v1", tags=["Ratings"])


@router.post("/ratings", summary="Add, change or delete ratings")
def write_ratings(body: RatingsRequest, live: AppLive) -> WriteCounts:
    """All or nothing, and safe to repeat. An item that the catalogue lacks is added to it."""
    rows = [
        service.RatingRow(
            row.user,
            row.item,
            row.rating,
            to_microseconds(row.timestamp) if row.timestamp else None,
            row.source,
        )
        for row in body.ratings
    ]
    with live.write() as connection:
        return service.write_ratings(connection, rows)


@router.get("/users/{id:id}", summary="Read what is stored about a user")
def read_user(user: PathId, database: AppDatabase) -> User:
    """An unknown user has empty lists."""
    with database.read() as connection:
        rows = service.read_user_ratings(connection, user)
        answers = [UserAnswer(item=item, rating=None) for item in service.read_dont_knows(connection, user)]
    ratings = [
        UserRating(
            item=item,
            rating=rating,
            timestamp=None if time is None else from_microseconds(time),
            source=source,
        )
        for item, rating, time, source in rows
    ]
    return User(user=user, ratings=ratings, answers=answers)


@router.delete("/users/{id:id}", status_code=204, summary="Erase a user")
def erase_user(user: PathId, live: AppLive) -> None:
    """Takes the user's ratings, "don't know" answers and linked questionnaires."""
    with live.write() as connection:
        service.erase_user(connection, user)


@router.get("/admin/scale", summary="Read the rating scale")
def read_scale(database: AppDatabase) -> ScaleReply:
    with database.read() as connection:
        return ScaleReply.of(required_scale(read_state(connection)))


@router.put("/admin/scale", summary="Set the rating scale")
def put_scale(body: ScaleRequest, database: AppDatabase, live: AppLive) -> ScaleReply:
    """Refused if a stored rating would not fit. While an import is storing ratings, it can only widen."""
    try:
        scale = Scale(body.min, body.max, body.step)
    except ModelError as error:
        raise BadField("scale", str(error)) from None
    proposal = propose_scale(database, scale)
    with live.write() as connection:
        set_scale(connection, scale, proposal)
    return ScaleReply.of(scale)
