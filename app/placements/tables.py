"""Placements, the lists that they served, and the sums that reports are made of.

There are no foreign keys: rows whose comparison is gone count nowhere, and are purged in batches.
A `day` counts days since 1970 in UTC, and is always that of the list.
"""

import sqlalchemy as sa

from app.core.database import IdText, metadata

placements = sa.Table(
    "placements",
    metadata,
    sa.Column("name", IdText, primary_key=True),
    sa.Column("definition", sa.JSON, nullable=False),
    sa.Column("comparison", sa.Integer, nullable=False),  # the running one
    sa.Column("updated_at", sa.BigInteger, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False, server_default="1"),
)

# A period in which a placement's variants stayed the same.
comparisons = sa.Table(
    "comparisons",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("placement", IdText, nullable=False, index=True),
    sa.Column("variants", sa.JSON, nullable=False),
    sa.Column("started_at", sa.BigInteger, nullable=False),
    sa.Column("ended_at", sa.BigInteger),
    # The placement's, for as long as it runs. One that keeps no outcomes has only a goal.
    sa.Column("goal", IdText),
    sa.Column("measure", sa.Text),
    sa.Column("follow_up_days", sa.Integer),
    sa.Column("currency", sa.Text),
    sa.Column("first_split_at", sa.BigInteger),  # the start of an earlier one with the same groups of users
    sa.Column("roles", sa.Text),  # the purchases' and returns' types by which its people are counted
    sa.Column("recount_from", sa.BigInteger),  # those with a first list from then on are yet to be marked
    sa.Column("has_expired", sa.Boolean, nullable=False, server_default=sa.false()),  # some of its events
    sqlite_autoincrement=True,  # a number is never used twice
)

# A server stores half a second's lists as one row, and leaves the rest of the work to a worker.
list_batches = sa.Table(
    "list_batches",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("created_at", sa.BigInteger, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
    sa.Column("arrival", sa.BigInteger, nullable=False, server_default="0"),  # the newest event's, by then
)

served_lists = sa.Table(
    "served_lists",
    metadata,
    sa.Column("id", IdText, primary_key=True),  # begins with its time
    sa.Column("comparison", sa.Integer, nullable=False),
    sa.Column("variant", IdText, nullable=False),
    sa.Column("user_id", IdText, index=True),  # as the request named them
    sa.Column("item_ids", sa.JSON, nullable=False),
)

# What placements with a rotation have shown. `user_id` is never a merged id.
impressions = sa.Table(
    "impressions",
    metadata,
    sa.Column("list_id", IdText, primary_key=True),  # begins with its time
    sa.Column("user_id", IdText, nullable=False),
    sa.Column("placement", IdText, nullable=False),
    sa.Column("visit", IdText, nullable=False),
    sa.Column("item_ids", sa.JSON, nullable=False),
    sa.Index("ix_impressions_user", "user_id", "placement", "list_id"),
)

# `user_id` is never a merged id.
missed_searches = sa.Table(
    "missed_searches",
    metadata,
    sa.Column("list_id", IdText, primary_key=True),  # begins with its time
    sa.Column("user_id", IdText),
    sa.Column("query", IdText, nullable=False),
    sa.Column("found_part", sa.Boolean, nullable=False),  # it found items with some of its words
    sa.Index("ix_missed_searches_user", "user_id", "list_id"),
)

# The events that named a list. Later ones of that user on that product count for it too.
list_responses = sa.Table(
    "list_responses",
    metadata,
    sa.Column("arrival", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("list_id", IdText, nullable=False),
    sa.Column("user_id", IdText, nullable=False),
    sa.Column("item_id", IdText, nullable=False),  # or the key of its group
    sa.Column("timestamp", sa.BigInteger, nullable=False),
    sa.Index("ix_list_responses_user", "user_id", "item_id", "timestamp", "arrival"),
)

# The events that named a list before it was stored. They are credited once it is.
early_responses = sa.Table(
    "early_responses",
    metadata,
    sa.Column("arrival", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("list_id", IdText, nullable=False),
    sa.Column("is_ready", sa.Boolean, nullable=False, server_default=sa.false()),  # the list is stored now
    sa.Index("ix_early_responses_ready", "is_ready", "list_id"),
)

# One row: the events up to this arrival are in the sums. Whoever adds to those locks it.
crediting = sa.Table(
    "crediting",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("arrival", sa.BigInteger, nullable=False),
)

# When each user was last served, which has the empty `type`, and last had an event of each type.
comparison_users = sa.Table(
    "comparison_users",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("comparison", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("type", IdText, primary_key=True),
    sa.Column("day", sa.Integer, nullable=False),
    sqlite_with_rowid=False,
)

# The sums. With the empty `type` they are of lists, and otherwise of events.
comparison_days = sa.Table(
    "comparison_days",
    metadata,
    sa.Column("comparison", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("day", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("variant", IdText, primary_key=True),
    sa.Column("type", IdText, primary_key=True),
    sa.Column("count", sa.BigInteger, nullable=False),
    sa.Column("value", sa.Double, nullable=False),
    sa.Column("users", sa.BigInteger, nullable=False),
    # Those whose last day this is. Summed from any day on, it counts each user once.
    sa.Column("last_users", sa.BigInteger, nullable=False),
    sa.Column("anonymous", sa.BigInteger, nullable=False),
    sa.Column("dropped", sa.BigInteger, nullable=False),
    sa.Column("empty", sa.BigInteger, nullable=False, server_default="0"),
)

_IS_DUE = sa.text("due IS NOT NULL")

# The people of each comparison. `user_id` is never a merged id.
participants = sa.Table(
    "participants",
    metadata,
    sa.Column("user_id", IdText, primary_key=True),
    sa.Column("comparison", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("variant", IdText, nullable=False),
    sa.Column("first_list", sa.BigInteger, nullable=False),
    sa.Column("arrival", sa.BigInteger, nullable=False),  # the newest event's at that list
    # The midnight before that list, or later: events before this time are in `expired`.
    sa.Column("counted_from", sa.BigInteger, nullable=False),
    sa.Column("earlier", sa.Double),  # their spending before that list. It is set once, by the first tally
    sa.Column("totals", sa.Text, nullable=False),  # JSON: the count and the value of each type
    sa.Column("expired", sa.Text, nullable=False),  # the part of `totals` that the log no longer has
    sa.Column("is_mixed", sa.Boolean, nullable=False),  # they also got a list of another variant
    sa.Column("is_judged", sa.Boolean, nullable=False),
    sa.Column("due", sa.BigInteger),  # when to tally them next
    sa.Column("revision", sa.BigInteger, nullable=False),
    sa.Index("ix_participants_due", "due", sqlite_where=_IS_DUE, postgresql_where=_IS_DUE),
    sa.Index("ix_participants_order", "comparison", "first_list", "user_id"),
    sqlite_with_rowid=False,
)

# The sums of `participants`, as `models.evaluation.spending` takes them.
outcome_cells = sa.Table(
    "outcome_cells",
    metadata,
    sa.Column("comparison", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("variant", IdText, primary_key=True),
    sa.Column("type", IdText, primary_key=True),
    *(sa.Column(name, sa.Boolean, primary_key=True) for name in ("is_judged", "reached")),
    *(
        sa.Column(name, sa.Integer, primary_key=True, autoincrement=False)
        for name in ("band", "earlier_band")
    ),
    *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("count", "users")),
    *(sa.Column(name, sa.Double, nullable=False) for name in ("y", "yy", "x", "xx", "xy")),
)

# The returns whose purchase has expired, so that they do not go to another.
settled_returns = sa.Table(
    "settled_returns", metadata, sa.Column("arrival", sa.BigInteger, primary_key=True, autoincrement=False)
)

# Hashes, kept for a short while, so that lists still in a server's buffer lose the erased user's id.
list_erasures = sa.Table(
    "list_erasures",
    metadata,
    sa.Column("user_hash", IdText, primary_key=True),
    sa.Column("erased_at", sa.BigInteger, nullable=False, index=True),
)
