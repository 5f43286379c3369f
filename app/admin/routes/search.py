"""Tending the search: its synonyms, and what it did not find."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Query, Request

from app.catalog import synonyms
from app.catalog.synonyms import SynonymList
from app.core.errors import DatabaseUnavailable
from app.core.http.parameters import AppDatabase, AppWriter
from app.placements.misses import MissedSearches, MissQuery, read_misses

router = APIRouter(prefix="/v1/admin", tags=["Search"])


@router.get("/synonyms", summary="Read the synonyms")
def read_synonyms(database: AppDatabase) -> SynonymList:
    with database.read() as connection:
        return synonyms.read_synonyms(connection)


@router.put("/synonyms", summary="Replace the synonyms")
def put_synonyms(body: SynonymList, writer: AppWriter) -> SynonymList:
    """Every server uses them within seconds."""
    with writer.write() as connection:
        return synonyms.write_synonyms(connection, body)


@router.get("/missed-searches", summary="List the queries that found nothing")
def list_missed_searches(
    query: Annotated[MissQuery, Query()], request: Request, database: AppDatabase
) -> MissedSearches:
    """Of `POST /v1/search` and of placements. They are kept for 30 days at most."""
    with suppress(DatabaseUnavailable):  # a full disk need not hide what is stored already
        request.app.state.recorder.flush()
    with database.read() as connection:
        return read_misses(connection, query)
