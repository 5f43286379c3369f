"""The owner's synonyms, as they are written and stored."""

import re
from typing import Annotated

import sqlalchemy as sa
from pydantic import AfterValidator, ConfigDict, Field

from app.catalog.tables import synonyms
from app.core.changes import log_change
from app.core.errors import Conflict
from app.core.state import lock_state, read_state, update_state
from app.core.values import STORABLE, Request
from models.scorers.text.analysis import phrase_of
from models.scorers.text.synonyms import MOST_TOKENS

MAX_GROUPS, MAX_MEMBERS, MAX_LENGTH = 5_000, 50, 100

_SEPARATOR = re.compile(r";|(?<!\d),|,(?!\d)")


def _check_phrase(text: str) -> str:
    if not 1 <= len(phrase_of(text)) <= MOST_TOKENS:
        raise ValueError(f"a synonym has 1 to {MOST_TOKENS} words or numbers")
    if _SEPARATOR.search(text):
        raise ValueError("write each synonym by itself, with no comma or semicolon in it")
    return " ".join(text.split())


_Phrase = Annotated[str, Field(max_length=MAX_LENGTH), STORABLE, AfterValidator(_check_phrase)]
_Group = Annotated[list[_Phrase], Field(min_length=2, max_length=MAX_MEMBERS, fail_fast=True)]


class SynonymList(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"synonyms": [["sofa", "couch", "settee"]]}]})

    synonyms: list[_Group] = Field(
        max_length=MAX_GROUPS,
        fail_fast=True,
        description="Each word or phrase finds the others of its list. A phrase has up to eight words.",
    )
    revision: int | None = Field(
        default=None,
        ge=0,
        le=2**31 - 1,
        strict=True,
        description="Rises with each change. A write that sends another than the stored one gets 409.",
    )


def read_synonyms(connection: sa.Connection) -> SynonymList:
    groups = list(connection.scalars(sa.select(synonyms.c.words).order_by(synonyms.c.position)))
    return SynonymList.model_construct(synonyms=groups, revision=read_state(connection).synonyms_revision)


def write_synonyms(connection: sa.Connection, given: SynonymList) -> SynonymList:
    revision = lock_state(connection).synonyms_revision
    if given.revision not in (None, revision):
        raise Conflict("The synonyms were changed meanwhile. Read them again.")
    if given.synonyms != (stored := read_synonyms(connection).synonyms):
        connection.execute(synonyms.delete())
        if rows := [{"position": place, "words": words} for place, words in enumerate(given.synonyms)]:
            connection.execute(synonyms.insert(), rows)
        update_state(connection, synonyms_revision=revision + 1)
        went, came = _missing_from(given.synonyms, stored), _missing_from(stored, given.synonyms)
        log_change(connection, "synonyms", None, {"synonyms": went}, {"synonyms": came})
    return read_synonyms(connection)


def _missing_from(others: list[list[str]], groups: list[list[str]]) -> list[list[str]]:
    """The log keeps only these, since one edit of thousands of lists would store them all twice."""
    known = set(map(tuple, others))
    return [each for each in groups if tuple(each) not in known]
