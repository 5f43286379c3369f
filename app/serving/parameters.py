"""How routes reach what this process holds in memory."""

from typing import Annotated, cast

from fastapi import Depends, Request

from app.serving.live import Live


def live_of(request: Request) -> Live:
    return cast(Live, request.app.state.live)


async def _live(request: Request) -> Live:
    return live_of(request)


AppLive = Annotated[Live, Depends(_live)]
