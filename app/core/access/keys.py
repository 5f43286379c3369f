"""The keys in the database. Only a key's digest is stored, so the key itself is shown once."""

import secrets
from datetime import datetime
from typing import Annotated, Any, Self

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.core.access.roles import KeyRole
from app.core.access.tokens import hash_token
from app.core.changes import changes, log_change
from app.core.database import IdText, metadata
from app.core.errors import Conflict, NotFound
from app.core.state import lock_state
from app.core.values import Request, from_microseconds, now
from models.data.profile import DAY

KEY_PREFIX = "ftk_"
MAX_KEYS = 500  # each process reads them all, twice a second

_LOGGED = {"id", "name", "role", "expires_at"}

api_keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("digest", IdText, nullable=False),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("expires_at", sa.BigInteger),
    sa.Column("last_used_at", sa.BigInteger),
)


def _check_name(name: str) -> str:
    if not (name := " ".join(name.split())) or not name.isprintable():
        raise ValueError("a name is printable text, and not empty")
    if KEY_PREFIX in name:
        raise ValueError("that looks like a key, and names are shown in the log of changes")
    return name


class KeyRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "Mia", "role": "marketer"}]})

    name: Annotated[str, Field(max_length=64), AfterValidator(_check_name)] = Field(
        description="Who or what will use it. The log of changes shows it."
    )
    role: KeyRole
    days: int | None = Field(
        default=None, ge=1, le=3650, strict=True, description="Until it expires. Without this it never does."
    )


class Key(BaseModel):
    id: str
    name: str
    role: KeyRole
    created_at: datetime
    expires_at: datetime | None
    expired: bool
    last_used_at: datetime | None = Field(description="To within a minute. Null if it was never used.")

    @classmethod
    def of(cls, row: sa.Row[*tuple[Any, ...]], **more: str) -> Self:
        times = {
            name: (time := getattr(row, name)) and from_microseconds(time)
            for name in ("created_at", "expires_at", "last_used_at")
        }
        expired = row.expires_at is not None and row.expires_at <= now()
        return cls(id=row.id, name=row.name, role=row.role, expired=expired, **times, **more)


class NewKey(Key):
    key: str = Field(description="It is shown this once.")


def add_key(connection: sa.Connection, asked: KeyRequest) -> NewKey:
    lock_state(connection)
    if len(list_keys(connection)) >= MAX_KEYS:
        raise Conflict(f"There can be at most {MAX_KEYS} keys. Remove one first.")
    secret, created_at = KEY_PREFIX + secrets.token_hex(32), now()
    insert = api_keys.insert().values(
        id=secrets.token_hex(6),
        name=asked.name,
        role=asked.role,
        digest=hash_token(secret),
        created_at=created_at,
        expires_at=asked.days and created_at + asked.days * DAY,
    )
    key = NewKey.of(connection.execute(insert.returning(api_keys)).one(), key=secret)
    log_change(connection, "key", key.name, None, key.model_dump(mode="json", include=_LOGGED))
    return key


def list_keys(connection: sa.Connection) -> list[Key]:
    """Oldest first, with those that have expired."""
    return [Key.of(row) for row in connection.execute(api_keys.select().order_by("created_at", "id"))]


def remove_key(connection: sa.Connection, key_id: str) -> None:
    lock_state(connection)
    if (key := next((each for each in list_keys(connection) if each.id == key_id), None)) is None:
        raise NotFound("There is no key with this id.")
    connection.execute(api_keys.delete().filter_by(id=key_id))
    log_change(connection, "key", key.name, key.model_dump(mode="json", include=_LOGGED), None)


def roles_ever_given(connection: sa.Connection) -> set[KeyRole]:
    """To keys that have been removed too."""
    made = connection.scalars(sa.select(changes.c.after).filter_by(subject="key"))
    return {key["role"] for key in made if key}
