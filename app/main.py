"""Assembles the web application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import APIRouter, FastAPI
from starlette.concurrency import run_in_threadpool

from app.admin.metrics import Monitor
from app.admin.routes import (
    audiences,
    choices,
    event_types,
    feeds,
    health,
    imports,
    jobs,
    metrics,
    models,
    overview,
    scale,
    team,
)
from app.admin.routes import placements as defining
from app.admin.routes import search as tending
from app.catalog import routes as catalog
from app.checks import routes as checks
from app.core.access.guard import AccessGuard
from app.core.access.keyring import Keyring
from app.core.database import Database, Writer
from app.core.http.application import Application
from app.core.http.guards import InputGuard
from app.core.http.json_route import Shortcut
from app.core.http.limits import AddressGuard, RateLimits
from app.core.http.openapi import DESCRIPTION
from app.core.http.problems import answer_with_problems
from app.core.http.queues import LoadGuard, Queues
from app.core.monitoring.counters import RequestCounters
from app.core.monitoring.logs import RequestLog
from app.core.settings import Settings
from app.events import routes as events
from app.events.group_commit import GroupCommit
from app.events.tokens import visitor_of
from app.placements import routes as placements
from app.placements.assigning import VisitorReader
from app.placements.recording import Recorder
from app.placements.registry import Registry
from app.questionnaires import routes as questionnaires
from app.questionnaires.tokens import opened_by
from app.ratings import routes as ratings
from app.recommendations import routes as recommendations
from app.recommendations.answering import ProfileReader
from app.search import routes as search
from app.serving.live import Live
from app.serving.sharing import SharedVersions
from app.sources import routes as sources
from app.trending import routes as trending
from app.trending.service import Trending
from app.users import exporting
from app.users import routes as users
from app.users.links import ListedUsers
from app.web.routes import serve_pages

_FEATURES = (
    recommendations,  # first, because routes are tried in order
    placements,
    search,
    events,
    trending,
    questionnaires,
    ratings,
    exporting,  # before `users`, whose ids take the rest of the path
    users,
    scale,
    event_types,
    defining,
    tending,
    choices,
    catalog,
    imports,
    feeds,
    sources,
    models,
    audiences,
    jobs,
    overview,
    checks,
    team,
    health,
    metrics,
)

# One for all applications of a process, since building the routes' validators is most of the cost of one.
_API = APIRouter(generate_unique_id_function=lambda route: route.name, redirect_slashes=False)
for _feature in _FEATURES:
    _API.include_router(_feature.router)


def create_app(
    settings: Settings | None = None,
    counters: RequestCounters | None = None,
    shared: SharedVersions | None = None,
) -> FastAPI:
    """The application, for a database whose schema is up to date."""
    settings = settings or Settings()
    settings.check_serving()
    counters = counters or RequestCounters()
    log = RequestLog(everything=settings.log_requests)
    app = Application(
        settings,
        counters,
        log,
        title="Foretaste",
        version=version("foretaste"),
        description=DESCRIPTION,
        servers=[{"url": "."}],  # where the description was fetched from, which may be under a proxy's prefix
        docs_url=None,  # `serve_pages` has it
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # or each request looks for it
        lifespan=_lifespan,
    )
    app.state.database = Database(settings.database_url)
    app.state.live = Live(app.state.database, settings.new_item_share, shared, settings.search_language)
    app.state.placements = Registry(app.state.database, app.state.live)
    app.state.writer = Writer(app.state.database, app.state.placements.follow_write)
    app.state.event_log = GroupCommit(app.state.writer)
    app.state.trending = Trending(app.state.live.windows)
    app.state.recorder = Recorder(app.state.database)
    app.state.listed_users = ListedUsers(app.state.database)
    app.state.keyring = Keyring(settings, app.state.database)
    app.state.limits = RateLimits(settings, app.state.keyring)
    app.state.queues = Queues()
    app.state.profile_reader = ProfileReader(app.state.database, app.state.queues)
    app.state.visitor_reader = VisitorReader(app.state.database, app.state.queues)
    app.state.monitor = Monitor(app.state.database, app.state.live, counters, log)
    app.state.questionnaire_days = settings.questionnaire_days
    app.state.public_attributes = settings.public_attributes
    app.router.routes.extend(_API.routes)
    serve_pages(app, with_shop=settings.demo)
    answer_with_problems(app)

    # The last one added sees a request first.
    from_memory = (
        recommendations.PATHS
        | trending.PATHS
        | choices.PATHS
        | {
            events.PATH,
            search.PATH,
            sources.PATH,
            placements.PREFIX,
            placements.PAGES_PATH,
            defining.PREVIEW_PATH,
        }
    )
    app.add_middleware(Shortcut, routes=app.routes)
    app.add_middleware(LoadGuard, queues=app.state.queues, from_memory=from_memory)
    app.add_middleware(InputGuard)
    app.add_middleware(
        AccessGuard,
        routes=app.route_table,
        keyring=app.state.keyring,
        opened_by=partial(opened_by, app.state.database),
        visitor_of=partial(visitor_of, app.state.database),
        is_public=app.state.placements.is_public,
        admits_keyless=settings.public_questionnaires or settings.demo,
        limits=app.state.limits,
        queues=app.state.queues,
    )
    app.add_middleware(AddressGuard, limits=app.state.limits)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    await run_in_threadpool(app.state.keyring.start)
    await run_in_threadpool(app.state.live.start)
    await run_in_threadpool(app.state.placements.start)
    app.state.recorder.start()
    app.state.monitor.start()
    noting = asyncio.create_task(app.state.listed_users.keep_storing())
    try:
        yield
    finally:
        noting.cancel()
        app.state.keyring.stop()
        app.state.event_log.stop()
        parts = app.state.recorder, app.state.placements, app.state.live
        await asyncio.gather(*(asyncio.to_thread(each.stop) for each in parts))
        app.state.monitor.stop()
        app.state.database.close()
