"""Reading and setting the rating scale."""

from fastapi import APIRouter

from app.core.access.roles import STAFF, Role, allow
from app.core.errors import BadField
from app.core.http.parameters import AppDatabase, AppWriter
from app.core.state import read_state
from app.ratings.rescaling import propose_scale, set_scale
from app.ratings.scale import required_scale
from app.ratings.schemas import ScaleReply, ScaleRequest
from models.compute.errors import ModelError
from models.data.scale import Scale

router = APIRouter(prefix="/v1", tags=["Ratings"])


@router.get("/admin/scale", summary="Read the rating scale")
@allow(*STAFF)
def read_scale(database: AppDatabase) -> ScaleReply:
    with database.read() as connection:
        return ScaleReply.of(required_scale(read_state(connection)))


@router.put("/admin/scale", summary="Set the rating scale")
@allow(Role.OWNER)
def put_scale(body: ScaleRequest, database: AppDatabase, writer: AppWriter) -> ScaleReply:
    """Refused if a stored rating would not fit. While an import is storing ratings, it can only widen.

    Until the next training, a new value counts as the nearest one that the model knows.
    """
    try:
        scale = Scale(body.min, body.max, body.step)
    except ModelError as error:
        raise BadField("scale", str(error)) from None
    proposal = propose_scale(database, scale)
    with writer.write() as connection:
        set_scale(connection, scale, proposal)
    return ScaleReply.of(scale)
