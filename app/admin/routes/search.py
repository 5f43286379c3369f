"""Tending the search: its synonyms, and what it did not find."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request

from app.catalog import synonyms
from app.catalog.synonyms import SynonymList
from app.core.access.roles import STAFF, Role, allow
from app.core.errors import DatabaseUnavailable
from app.core.http.parameters import AppDatabase, AppWriter, IsOwner
from app.placements.misses import MissedSearches, MissQuery, read_misses

router = APIRouter(prefix="/v1/admin", tags=["Search"])


@router.get("/synonyms", summary="Read the synonyms")
@allow(*STAFF)
def read_synonyms(database: AppDatabase) -> SynonymList:
    with database.read() as connection:
        return synonyms.read_synonyms(connection)


@router.put("/synonyms", summary="Replace the synonyms")
@allow(Role.MARKETER)
def put_synonyms(body: SynonymList, writer: AppWriter) -> SynonymList:
    """Every server uses them within seconds."""
    with writer.write() as connection:
        return synonyms.write_synonyms(connection, body)


@router.get("/missed-searches", summary="List the queries that found nothing")
@allow(*STAFF)
def list_missed_searches(
    query: Annotated[MissQuery, Query()], request: Request, database: AppDatabase, is_owner: IsOwner
) -> MissedSearches:
    """Of `POST /v1/search` and of placements. They are kept for 30 days at most.

    A query may be somebody's own name or address. So all but an owner see only those without an `@` that five
    people have sent. A search with no user counts as a person.
    """
    with suppress(DatabaseUnavailable):  # a full disk need not hide what is stored already
        request.app.state.recorder.flush()
    with database.read() as connection:
        return read_misses(connection, query, only_common=not is_owner)
