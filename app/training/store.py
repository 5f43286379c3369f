"""Model versions in the database, and which of them is active."""

from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial

import sqlalchemy as sa

from app.core.changes import log_change
from app.core.database import Database, clock
from app.core.errors import Conflict, NotFound
from app.core.state import lock_state, read_state, update_state
from app.events import totals
from app.training.schedule import pause, update_schedule
from app.training.tables import model_chunks, model_versions, placed_versions, trial_chunks
from models.compute.arrays import Progress, no_progress
from models.compute.errors import DamagedModel
from models.compute.threads import both
from models.version.recommender import Recommender
from models.version.record import Record
from models.version.storage import from_bytes, from_chunks, to_bytes

CHUNK_BYTES = 8 * 1024 * 1024
KEPT_VERSIONS = 10
_LARGEST_VERSION = 2**31 - 1


class ModelDamaged(Conflict):
    code = "damaged_model"


@dataclass(frozen=True)
class PackedModel:
    """A model as bytes that are known to load."""

    record: Record
    data: bytes
    trial: bytes = b""


@dataclass(frozen=True)
class StoredVersion:
    version: int
    active: bool
    record: Record
    size: int
    created_at: int
    data_revision: int | None


def pack(recommender: Recommender, trial: Recommender | None = None) -> PackedModel:
    def checked(_progress: Progress) -> bytes:
        from_bytes(data := to_bytes(recommender))
        return data

    try:
        data, of_trial = both(checked, lambda _: b"" if trial is None else to_bytes(trial), no_progress)
    except DamagedModel as error:
        raise ModelDamaged(f"The new model is not usable, and was not stored: {error}") from error
    scale = Record(scale=asdict(recommender.scale)) if recommender.scale else Record()
    return PackedModel(recommender.record | scale, data, of_trial)


def add_version(connection: sa.Connection, model: PackedModel, data_revision: int | None = None) -> int:
    """Store a model and return its version. `data_revision` defaults to the current one."""
    if data_revision is None:
        data_revision = totals.data_revision(connection)
    version: int = connection.execute(
        model_versions.insert()
        .values(
            record=model.record,
            size=len(model.data),
            created_at=clock(connection),
            data_revision=data_revision,
        )
        .returning(model_versions.c.version)
    ).scalar_one()
    for table, data in ((model_chunks, model.data), (trial_chunks, model.trial)):
        for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
            connection.execute(
                table.insert(),
                {"version": version, "position": position, "data": data[start : start + CHUNK_BYTES]},
            )
    log_change(connection, "version", str(version), None, {"version": version})
    return version


def make_active(connection: sa.Connection, version: int) -> None:
    """Point every process at a version that the caller knows to be sound."""
    state = lock_state(connection)
    previous = state.previous_version if version == state.active_version else state.active_version
    update_state(
        connection, active_version=version, previous_version=previous, activations=state.activations + 1
    )
    if version != state.active_version:
        before, after = ({"active_version": each} for each in (state.active_version, version))
        log_change(connection, "version", str(version), before, after)


def activate_version(database: Database, version: int) -> StoredVersion:
    """Make a stored version the active one, if it still loads. Going back pauses the schedule."""
    load_version(database, version)
    with database.write() as connection:
        active = lock_state(connection).active_version
        if active is not None and version < active:
            pause(connection, f"Version {active} was rolled back to version {version}.")
            update_schedule(connection, declined_revision=describe_version(connection, active).data_revision)
        make_active(connection, version)
        return describe_version(connection, version)  # undoes it all if the version was pruned meanwhile


def prune_versions(database: Database) -> None:
    """Delete all but the newest versions, the active one, the one before it and those of placements.

    A trial is as large as its version. Only the newest, the active one's and the one's before it are kept.
    """
    numbers = sa.select(model_versions.c.version).order_by(model_versions.c.version.desc())
    with database.read() as connection:
        old = connection.scalars(numbers.offset(KEPT_VERSIONS)).all()
        tried = connection.scalars(
            numbers.where(model_versions.c.version.in_(sa.select(trial_chunks.c.version)))
        ).all()
    for version in tried[1:]:
        with database.write() as connection:
            state = lock_state(connection)
            if version not in (state.active_version, state.previous_version):
                connection.execute(trial_chunks.delete().filter_by(version=version))
    for version in old:
        with database.write() as connection:
            state = lock_state(connection)
            placed = connection.scalars(sa.select(placed_versions.c.version)).all()
            if version not in (state.active_version, state.previous_version, *placed):
                _delete_version(connection, version)


def _delete_version(connection: sa.Connection, version: int) -> None:
    if connection.execute(model_versions.delete().filter_by(version=version)).rowcount:
        log_change(connection, "version", str(version), {"version": version}, None)


def load_version(database: Database, version: int, table: sa.Table = model_chunks) -> Recommender:
    """Load a stored version. Raise `NotFound`, or `ModelDamaged` if its bytes fail their checks."""
    query = sa.select(table.c.data).filter_by(version=version).order_by(table.c.position)
    with database.read() as connection:
        describe_version(connection, version)
        try:
            with ExitStack() as results:
                chunks = partial(connection.scalars, query.execution_options(yield_per=1))
                return from_chunks(lambda: results.enter_context(closing(chunks())))
        except DamagedModel as error:
            raise ModelDamaged(f"Model version {version} cannot be used: {error}") from error
        finally:
            if connection.dialect.name == "postgresql" and not connection.invalidated:
                connection.detach()  # in the pool, it would keep a buffer of twice the largest chunk


def load_active_trial(database: Database) -> Recommender | None:
    """None if the active version has none that can be used."""
    with database.read() as connection:
        version = read_state(connection).active_version
    try:
        return None if version is None else load_version(database, version, trial_chunks)
    except (ModelDamaged, NotFound):
        return None


def describe_version(connection: sa.Connection, version: int) -> StoredVersion:
    if 0 < version <= _LARGEST_VERSION and (
        found := _select(connection, model_versions.c.version == version)
    ):
        return found[0]
    raise NotFound(f"There is no model version {version}.")


def active_record(connection: sa.Connection) -> Record:
    """Return the active version's record, which is empty if no version is active."""
    version = read_state(connection).active_version
    return {} if version is None else describe_version(connection, version).record


def list_versions(database: Database) -> list[StoredVersion]:
    """Return the stored versions, newest first."""
    with database.read() as connection:
        return _select(connection)


def _select(connection: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[StoredVersion]:
    active = read_state(connection).active_version
    rows = connection.execute(
        model_versions.select().where(*conditions).order_by(model_versions.c.version.desc())
    )
    return [StoredVersion(**row._mapping, active=row.version == active) for row in rows]
