"""Assembles the web application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool

from app import health
from app.admin import routes as admin
from app.auth import STATIC_PATH, AccessGuard
from app.catalog import routes as catalog
from app.database import Database
from app.http.edge import surround
from app.http.guards import InputGuard
from app.http.keys import Keys
from app.http.limits import AddressGuard, RateLimits
from app.http.openapi import DESCRIPTION, describe_guards
from app.http.problems import answer_with_problems
from app.http.queues import LoadGuard, Queues
from app.http.shortcut import Shortcut
from app.imports import routes as imports
from app.inference import routes as inference
from app.inference.live import Live
from app.jobs import routes as jobs
from app.monitoring import routes as monitoring
from app.monitoring.logs import RequestLog
from app.monitoring.service import Monitor
from app.monitoring.tally import Tally
from app.questionnaires import routes as questionnaires
from app.ratings import routes as ratings
from app.settings import Settings
from app.training import routes as training
from app.web.routes import serve_pages


def create_app(settings: Settings | None = None, tally: Tally | None = None) -> FastAPI:
    """The application, for a database whose schema is up to date."""
    settings = settings or Settings()
    settings.check_serving()
    app = FastAPIOffline(
        title="Foretaste",
        version=version("foretaste"),
        description=DESCRIPTION,
        servers=[{"url": "."}],  # where the description was fetched from, which may be under a proxy's prefix
        docs_url=None,  # `serve_pages` has it
        redoc_url=None,
        static_url=STATIC_PATH,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # or each request looks for it
        lifespan=_lifespan,
    )
    app.state.database = Database(settings.database_url)
    app.state.live = Live(app.state.database, settings.new_item_share)
    keys = Keys(settings)
    app.state.limits = RateLimits(settings, keys)
    app.state.queues = Queues()
    log = RequestLog(everything=settings.log_requests)
    app.state.monitor = Monitor(app.state.database, app.state.live, tally or Tally(), log)
    app.state.questionnaire_days = settings.questionnaire_days
    for feature in (
        inference,
        questionnaires,
        ratings,
        catalog,
        imports,
        training,
        jobs,
        admin,
        health,
        monitoring,
    ):
        app.include_router(feature.router)
    serve_pages(app)
    answer_with_problems(app)
    describe_guards(app)

    # The last one added sees a request first.
    app.add_middleware(Shortcut, routes=inference.ROUTES)
    app.add_middleware(LoadGuard, queues=app.state.queues, from_memory=inference.PATHS)
    app.add_middleware(InputGuard)
    app.add_middleware(
        AccessGuard,
        settings=settings,
        database=app.state.database,
        limits=app.state.limits,
        keys=keys,
        queues=app.state.queues,
    )
    app.add_middleware(AddressGuard, limits=app.state.limits)
    surround(app, settings, app.state.monitor)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    await run_in_threadpool(app.state.live.start)
    app.state.monitor.start()
    try:
        yield
    finally:
        await asyncio.to_thread(app.state.live.stop)
        app.state.monitor.stop()
        app.state.database.close()
