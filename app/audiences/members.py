"""Reading the users of an audience, and following their merges and erasures."""

from time import sleep

import sqlalchemy as sa

from app.audiences.schemas import AUDIENCE, AudienceMember
from app.audiences.tables import audience_members
from app.core.database import Database
from app.core.errors import Conflict, NotFound
from app.events.removal import BATCH, PAUSE_SECONDS
from app.jobs.service import get_job
from app.jobs.tables import jobs

_MEMBER = audience_members.c


def check_found(database: Database, job_id: str) -> None:
    if (job := get_job(database, job_id)).kind != AUDIENCE:
        raise NotFound("This job is not for an audience.")
    if job.status != "succeeded":
        raise Conflict(f"The job's status is {job.status}. Its audience can be read once it has succeeded.")


def read_members(database: Database, job_id: str, n: int, after: int) -> list[AudienceMember]:
    """The first `n` members after this position."""
    query = audience_members.select().filter_by(job_id=job_id).where(_MEMBER.position > after)
    with database.read() as connection:
        rows = connection.execute(query.order_by(_MEMBER.position).limit(n))
        return [AudienceMember(user=row.user_id, position=row.position, score=row.score) for row in rows]


def merge_in_audiences(connection: sa.Connection, source: str, target: str) -> None:
    """Put `target` in the place of `source`, but never twice into one audience."""
    has_target = sa.select(_MEMBER.job_id).filter_by(user_id=target).correlate(None)
    connection.execute(
        audience_members.delete().filter_by(user_id=source).where(_MEMBER.job_id.in_(has_target))
    )
    connection.execute(audience_members.update().filter_by(user_id=source).values(user_id=target))


def erase_from_audiences(connection: sa.Connection, user: str) -> None:
    connection.execute(audience_members.delete().filter_by(user_id=user))


def delete_members(database: Database, job_id: str) -> None:
    first = (
        sa.select(sa.func.min(_MEMBER.position)).filter_by(job_id=job_id).correlate(None).scalar_subquery()
    )
    delete = audience_members.delete().filter_by(job_id=job_id).where(_MEMBER.position < first + BATCH)
    while True:
        with database.write() as connection:
            if not connection.execute(delete).rowcount:
                return
        sleep(PAUSE_SECONDS)


def prune_audiences(database: Database) -> None:
    """Delete those whose job is gone, or ended without succeeding."""
    following, job_id = sa.select(sa.func.min(_MEMBER.job_id)), ""
    while True:
        with database.read() as connection:
            if (found := connection.scalar(following.where(_MEMBER.job_id > job_id))) is None:
                return
            status = connection.scalar(sa.select(jobs.c.status).filter_by(id=(job_id := found)))
        if status in (None, "failed", "cancelled"):
            delete_members(database, job_id)
