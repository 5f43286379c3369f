"""The single row that says what is current. Every process polls it, and writers take turns on it."""

from dataclasses import dataclass

import sqlalchemy as sa

from app.core.database import advisory_key, metadata
from models.data.scale import Scale

state = sa.Table(
    "state",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("scale_min", sa.Double),
    sa.Column("scale_max", sa.Double),
    sa.Column("scale_step", sa.Double),
    sa.Column("active_version", sa.Integer),
    sa.Column("activations", sa.BigInteger, nullable=False),
    sa.Column("catalog_revision", sa.BigInteger, nullable=False),
    sa.Column("ratings_revision", sa.BigInteger, nullable=False),
    sa.Column("previous_version", sa.Integer),  # the one that was active before
    # Rises with what training reads besides ratings and events: the scale, texts, picks and traits.
    sa.Column("context_revision", sa.BigInteger, nullable=False, server_default="0"),
    # A narrower scale, while the ratings are checked against it. A rating that it would refuse clears it.
    sa.Column("proposed_scale", sa.Text),
    # Rises when stored events change their sense: by a merge, an erasure, or another meaning, role or group.
    sa.Column("history_revision", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("synonyms_revision", sa.BigInteger, nullable=False, server_default="0"),
)

_SELECT = sa.select(*(column for column in state.c if column.name != "id"))
# PostgreSQL's waiters for a row start over whenever it changes, so one can be passed for seconds.
# Those for an advisory lock are served in order.
_IN_TURN = sa.text(f"(SELECT pg_advisory_xact_lock({advisory_key(state.name)})) IS NOT NULL")
_LOCK = {"sqlite": _SELECT, "postgresql": _SELECT.where(_IN_TURN).with_for_update()}
_UPDATE = {"sqlite": state.update(), "postgresql": state.update().where(_IN_TURN)}


@dataclass(frozen=True)
class State:
    scale_min: float | None
    scale_max: float | None
    scale_step: float | None
    active_version: int | None
    activations: int
    catalog_revision: int
    ratings_revision: int
    previous_version: int | None
    context_revision: int
    proposed_scale: str | None
    history_revision: int
    synonyms_revision: int

    @property
    def scale(self) -> Scale | None:
        if self.scale_min is None or self.scale_max is None:
            return None
        return Scale(self.scale_min, self.scale_max, self.scale_step)


def read_state(connection: sa.Connection) -> State:
    return State(*connection.execute(_SELECT).one())


def lock_state(connection: sa.Connection) -> State:
    """Read the row and keep other writers out until the transaction ends.

    Take it before writing ratings, items, the scale or the active version.
    """
    return State(*connection.execute(_LOCK[connection.dialect.name]).one())


def update_state(connection: sa.Connection, **values: object) -> None:
    connection.execute(_UPDATE[connection.dialect.name].values(**values))


def note_new_context(connection: sa.Connection) -> None:
    update_state(connection, context_revision=state.c.context_revision + 1)


def note_changed_history(connection: sa.Connection) -> None:
    update_state(connection, history_revision=state.c.history_revision + 1)
