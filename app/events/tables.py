"""The log of events, their types and totals, the users who were merged into others, and visitors' tokens.

A row of `events` is never changed, but for its `user_id` and `import_id`. A deletion, an erasure,
retention and a merge of two equal events delete rows. `user_id` is never a merged id, and the item and the
type always have their rows. Events of an `ignored` type, and those dated in the future, are stored like any
other: leaving them out is the reader's job.

A user's events are in order by (timestamp, arrival). `arrival` rises, has gaps and is never used twice. On
PostgreSQL a lower one can be committed after a higher one, so follow the log up to `settled_arrival` only.
"""

from typing import Literal

import sqlalchemy as sa

from app.core.database import IdText, metadata

Meaning = Literal["interest", "dislike", "ignored"]
Role = Literal["purchase", "return"]

MAX_TYPES = 100  # that are not ignored
MAX_TYPE_LENGTH = 64
VIEW, CLICK = "view", "click"

_HAS_ID = sa.text("id IS NOT NULL")
IS_NO_VIEW = sa.text(f"type <> '{VIEW}'")  # a query must say so in these words to get `ix_events_user_type`

# There are no foreign keys, because each would slow every import.
events = sa.Table(
    "events",
    metadata,
    sa.Column("arrival", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("timestamp", sa.BigInteger, nullable=False, index=True),  # microseconds since 1970, UTC
    sa.Column("value", sa.Double),
    sa.Column("user_id", IdText, nullable=False),
    sa.Column("item_id", IdText, nullable=False),
    sa.Column("type", IdText, nullable=False),
    sa.Column("id", IdText),  # the client's own, unique for a user, an item and a type
    sa.Column("recommendation", IdText),
    # True if the event has no id, so that user, time, item and type identify it.
    # Otherwise null, which a unique index takes as different from every other null.
    sa.Column("natural_key", sa.Boolean),
    sa.Column("order_id", IdText),
    sa.Column("import_id", sa.Integer),  # of the import that added it, unless it has come another way too
    sa.Index("ix_events_user", "user_id", "timestamp", "item_id", "type", "natural_key", unique=True),
    sa.Index("ix_events_id", "id", "user_id", "type", "item_id", unique=True, sqlite_where=_HAS_ID).ddl_if(
        dialect="sqlite"
    ),
    # Three ids of the greatest length would not fit into an entry of PostgreSQL's index.
    sa.Index(
        "ix_events_id_digest",
        *("id", "user_id", "type", sa.text("md5(item_id)")),
        unique=True,
        postgresql_where=_HAS_ID,
    ).ddl_if(dialect="postgresql"),
    # Finds a purchase behind any number of views. Those are most of a log, and are spared its cost.
    sa.Index(
        "ix_events_user_type",
        "user_id",
        "type",
        "timestamp",
        sqlite_where=IS_NO_VIEW,
        postgresql_where=IS_NO_VIEW,
    ),
    sqlite_autoincrement=True,
)

NEWEST_ARRIVAL = sa.select(sa.func.coalesce(sa.func.max(events.c.arrival), 0)).scalar_subquery()

# Written under the state's lock. A row is never deleted.
event_types = sa.Table(
    "event_types",
    metadata,
    sa.Column("type", IdText, primary_key=True),
    sa.Column("meaning", sa.Text, nullable=False, server_default="interest"),
    sa.Column("public", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("role", sa.Text),
)

# How many events of a type were ever added and removed is the sum over its slots. Writers at work together
# use different slots, so that none waits for another.
event_totals = sa.Table(
    "event_totals",
    metadata,
    sa.Column("type", IdText, primary_key=True),
    sa.Column("slot", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("added", sa.BigInteger, nullable=False),
    sa.Column("removed", sa.BigInteger, nullable=False),
)

# Written under the state's lock. There are no chains: an `into_id` is never a `user_id` here.
user_merges = sa.Table(
    "user_merges",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("into_id", IdText, nullable=False, index=True),
    sa.Column("used_at", sa.BigInteger, nullable=False, server_default="0", index=True),
    sa.Column("merged_at", sa.BigInteger, nullable=False, server_default="0"),
    sqlite_with_rowid=False,
)

visitor_tokens = sa.Table(
    "visitor_tokens",
    metadata,
    sa.Column("token_hash", IdText, primary_key=True),
    sa.Column("user_id", IdText, nullable=False, index=True),  # as it was named; a merge leaves it
    sa.Column("expires_at", sa.BigInteger, nullable=False, index=True),
    # The last day on which it sent events, in days since 1970, and how many.
    sa.Column("day", sa.Integer, nullable=False, server_default="0"),
    sa.Column("events", sa.Integer, nullable=False, server_default="0"),
)
