"""Reading the log of changes."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field, JsonValue

from app.core.changes import Subject, Via, changes
from app.core.errors import Conflict, NotFound
from app.core.values import MAX_OFFSET, STORABLE, Request, from_microseconds
from app.placements.schemas import Placement
from app.placements.tables import placements

_FOR_OWNERS = "key", "feed"  # the other roles cannot read these themselves


class ChangeSearch(Request):
    subject: Subject | None = None
    name: Annotated[str, Field(max_length=256), STORABLE] | None = None
    n: int = Field(default=50, ge=1, le=200, description="The size of the page.")
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET)


class Change(BaseModel):
    id: int
    at: datetime
    who: str = Field(
        description="The name of a key or of the setting that holds it, or the account that ran a command. "
        "`Foretaste` for what the service did by itself."
    )
    via: Via = Field(description="With `worker`, a job made the change, and `who` asked for that job.")
    key_id: str | None = Field(description="Of the stored key that was used.")
    subject: Subject
    name: str | None = Field(description="Of the placement, type, feed, key or version.")
    action: Literal["created", "changed", "deleted"]
    before: dict[str, JsonValue] | None = Field(description="For synonyms, only the lists that went.")
    after: dict[str, JsonValue] | None = Field(description="For synonyms, only the lists that came.")

    @classmethod
    def of(cls, row: sa.Row[*tuple[Any, ...]]) -> Self:
        action = "created" if row.before is None else "deleted" if row.after is None else "changed"
        return cls(**row._asdict() | {"at": from_microseconds(row.at), "action": action})


class ChangePage(BaseModel):
    changes: list[Change] = Field(description="Newest first.")
    next_offset: int | None = Field(description="The `offset` of the next page; null on the last.")


class Reversal(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    revision: int | None = Field(
        default=None,
        ge=0,
        le=2**31 - 1,
        strict=True,
        description="The placement's, as you last read it, or 0 if it was gone. Any other gets 409.",
    )


def read_changes(connection: sa.Connection, search: ChangeSearch, *, is_owner: bool) -> ChangePage:
    query = changes.select().filter_by(**search.model_dump(include={"subject", "name"}, exclude_none=True))
    if not is_owner:
        query = query.where(changes.c.subject.not_in(_FOR_OWNERS))
    query = query.order_by(changes.c.id.desc()).offset(search.offset).limit(search.n + 1)
    rows = connection.execute(query).all()
    return ChangePage(
        changes=[Change.of(row) for row in rows[: search.n]],
        next_offset=search.offset + search.n if len(rows) > search.n else None,
    )


def placement_before(connection: sa.Connection, change: int, revision: int | None) -> tuple[str, Placement]:
    """Its name, and the definition to write in order to put it back."""
    if (row := connection.execute(changes.select().filter_by(id=change)).first()) is None:
        raise NotFound("There is no change with this id.")
    if row.subject != "placement":
        raise Conflict("Only a change to a placement can be reverted.")
    if row.before is None:
        raise Conflict("This change made the placement, so there is nothing to put back. Delete it instead.")
    if revision and not connection.scalar(sa.select(placements.c.name).filter_by(name=row.name)):
        raise Conflict("The placement was deleted meanwhile. Send no `revision` to bring it back.")
    return row.name, Placement.model_validate(row.before | {"revision": revision})
