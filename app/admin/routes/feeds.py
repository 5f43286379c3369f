"""Defining feeds, reading how they fare, and running one now."""

from fastapi import APIRouter, Request, Response

from app.admin.feed_schemas import Feed, FeedRequest, Feeds
from app.admin.job_schemas import JobReply
from app.admin.routes.jobs import accepted
from app.core.access.roles import Role, allow
from app.core.http.parameters import AppDatabase
from app.imports import feeds
from app.placements.schemas import Name

router = APIRouter(prefix="/v1/admin/feeds", tags=["Importing"])


@router.get("", summary="List the feeds")
@allow(Role.OWNER)
def list_feeds(database: AppDatabase) -> Feeds:
    with database.read() as connection:
        return Feeds(feeds=[Feed.of(feed) for feed in feeds.read_feeds(connection)])


@router.put("/{name}", summary="Define a feed")
@allow(Role.OWNER)
def put_feed(name: Name, body: FeedRequest, database: AppDatabase) -> Feed:
    """Replaces it whole. A worker fetches it within seconds, and then `every` so often."""
    body.check_for("items")
    with database.write() as connection:
        feeds.put_feed(connection, name, body.url, int(body.every), body.options)
        return Feed.of(feeds.read_feeds(connection, name)[0])


@router.get("/{name}", summary="Read a feed")
@allow(Role.OWNER)
def read_feed(name: Name, database: AppDatabase) -> Feed:
    with database.read() as connection:
        return Feed.of(feeds.read_feeds(connection, name)[0])


@router.delete("/{name}", status_code=204, summary="Delete a feed")
@allow(Role.OWNER)
def delete_feed(name: Name, database: AppDatabase) -> None:
    """Its items stay as they are."""
    with database.write() as connection:
        feeds.delete_feed(connection, name)


@router.post("/{name}/run", status_code=202, summary="Fetch a feed now")
@allow(Role.OWNER)
def run_feed(name: Name, request: Request, response: Response, database: AppDatabase) -> JobReply:
    """Gives the run that is under way, if there is one."""
    with database.write() as connection:
        job = feeds.request_run(connection, name)
    return accepted(request, response, job)
