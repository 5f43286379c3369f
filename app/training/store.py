"""Model versions in the database, and which of them is active."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from app.database import Database, clock
from app.errors import Conflict, NotFound
from app.state import lock_state, read_state, update_state
from app.training.tables import model_chunks, model_versions
from models.errors import DamagedModel
from models.recommender import Recommender
from models.storage import from_bytes, to_bytes

CHUNK_BYTES = 8 * 1024 * 1024
_LARGEST_VERSION = 2**31 - 1


class ModelDamaged(Conflict):
    code = "damaged_model"


@dataclass(frozen=True)
class PackedModel:
    """A model as bytes that are known to load."""

    record: dict[str, Any]
    data: bytes


@dataclass(frozen=True)
class StoredVersion:
    version: int
    active: bool
    record: dict[str, Any]
    size: int
    created_at: int


def pack(recommender: Recommender) -> PackedModel:
    try:
        data = to_bytes(recommender)
        from_bytes(data)
    except DamagedModel as error:
        raise ModelDamaged(f"The new model is not usable, and was not stored: {error}") from error
    return PackedModel(dict(recommender.record), data)


def add_version(connection: sa.Connection, model: PackedModel) -> int:
    version: int = connection.execute(
        model_versions.insert()
        .values(record=model.record, size=len(model.data), created_at=clock(connection))
        .returning(model_versions.c.version)
    ).scalar_one()
    for position, start in enumerate(range(0, len(model.data), CHUNK_BYTES)):
        chunk = model.data[start : start + CHUNK_BYTES]
        connection.execute(model_chunks.insert(), {"version": version, "position": position, "data": chunk})
    return version


def make_active(connection: sa.Connection, version: int) -> None:
    """Point every process at a version that the caller knows to be sound."""
    update_state(connection, active_version=version, activations=lock_state(connection).activations + 1)


def activate_version(database: Database, version: int) -> StoredVersion:
    """Make a stored version the active one, if it still loads."""
    load_version(database, version)
    with database.write() as connection:
        make_active(connection, version)
        return describe_version(connection, version)


def load_version(database: Database, version: int) -> Recommender:
    """Raises `NotFound`, or `ModelDamaged` if the stored bytes fail their checks."""
    with database.read() as connection:
        describe_version(connection, version)
        chunks = connection.scalars(
            sa.select(model_chunks.c.data)
            .where(model_chunks.c.version == version)
            .order_by(model_chunks.c.position)
            .execution_options(yield_per=1)
        )
        data = b"".join(chunks)
    try:
        return from_bytes(data)
    except DamagedModel as error:
        raise ModelDamaged(f"Model version {version} cannot be used: {error}") from error


def describe_version(connection: sa.Connection, version: int) -> StoredVersion:
    if 0 < version <= _LARGEST_VERSION and (
        found := _select(connection, model_versions.c.version == version)
    ):
        return found[0]
    raise NotFound(f"There is no model version {version}.")


def active_record(database: Database) -> dict[str, Any]:
    """Empty if no version is active."""
    with database.read() as connection:
        version = read_state(connection).active_version
        return {} if version is None else describe_version(connection, version).record


def list_versions(database: Database) -> list[StoredVersion]:
    """Newest first."""
    with database.read() as connection:
        return _select(connection)


def _select(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[StoredVersion]:
    active = read_state(connection).active_version
    rows = connection.execute(
        model_versions.select().where(*conditions).order_by(model_versions.c.version.desc())
    )
    return [StoredVersion(**row._mapping, active=row.version == active) for row in rows]
