"""What routes take from the path and from the application."""

from typing import Annotated, cast

from fastapi import Depends, Path, Request
from starlette.convertors import PathConvertor, register_url_convertor

from app.core.access.keyring import caller_of
from app.core.access.roles import Role
from app.core.database import Database, Writer
from app.core.values import Id


class _IdConvertor(PathConvertor):
    """The rest of the path, line breaks too, so that a bad id is refused as one and not as a bad route."""

    regex = "(?s:.*)"


register_url_convertor("id", _IdConvertor())


async def _database(request: Request) -> Database:
    return cast(Database, request.app.state.database)


async def _writer(request: Request) -> Writer:
    return cast(Writer, request.app.state.writer)


async def _is_owner(request: Request) -> bool:
    return caller_of(request.scope).role is Role.OWNER


PathId = Annotated[Id, Path(alias="id", description="Percent-encoded; it may hold `/`.", examples=["42"])]
AppDatabase = Annotated[Database, Depends(_database)]
AppWriter = Annotated[Writer, Depends(_writer)]
IsOwner = Annotated[bool, Depends(_is_owner)]
