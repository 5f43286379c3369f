"""The route that writes ratings."""

from fastapi import APIRouter

from app.core.access.roles import Role, allow
from app.core.http.parameters import AppWriter
from app.core.values import WriteCounts, to_microseconds
from app.ratings import service
from app.ratings.schemas import RatingsRequest

router = APIRouter(prefix="/v1", tags=["Ratings"])


@router.post("/ratings", summary="Add, change or delete ratings")
@allow(Role.SERVER)
def write_ratings(body: RatingsRequest, writer: AppWriter) -> WriteCounts:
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
    with writer.write() as connection:
        return service.write_ratings(connection, rows)
