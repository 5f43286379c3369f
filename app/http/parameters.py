"""What routes take from the path and from the application."""

from typing import Annotated, cast

from fastapi import Depends, Path, Request
from starlette.convertors import PathConvertor, register_url_convertor

from app.database import Database
from app.inference.live import Live
from app.values import Id


class _IdConvertor(PathConvertor):
    """The rest of the path, line breaks too, so that a bad id is refused as one and not as a bad route."""

    regex = "(?s:.*)"


register_url_convertor("id", _IdConvertor())


def live_of(request: Request) -> Live:
    return cast(Live, request.app.state.live)


async def _live(request: Request) -> Live:
    return live_of(request)


async def _database(request: Request) -> Database:
    return cast(Database, request.app.state.database)


PathId = Annotated[Id, Path(alias="id", description="Percent-encoded; it may hold `/`.", examples=["42"])]
AppDatabase = Annotated[Database, Depends(_database)]
AppLive = Annotated[Live, Depends(_live)]
