"""The route that Prometheus scrapes."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.core.access.roles import Role, allow

router = APIRouter(tags=["Health"])


@router.head("/metrics", include_in_schema=False)
@router.get("/metrics", summary="Read the metrics", response_class=PlainTextResponse)
@allow(Role.METRICS, Role.VIEWER)
async def read_metrics(request: Request) -> PlainTextResponse:
    """In Prometheus's text format, for all the server's processes."""
    return PlainTextResponse(await request.app.state.monitor.scrape(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
