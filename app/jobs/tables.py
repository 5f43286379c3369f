"""One row for each job and each worker. Times are microseconds since 1970 by the database's clock."""

import sqlalchemy as sa

from app.core.database import IdText, metadata

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("result", sa.JSON(none_as_null=True)),
    sa.Column("progress", sa.Double, nullable=False),
    # Rises with every claim. A write that carries an older number is ignored.
    sa.Column("attempt", sa.Integer, nullable=False),
    # How many leases ran out, as against being handed back.
    sa.Column("lapses", sa.Integer, nullable=False),
    sa.Column("lease_expires_at", sa.BigInteger),
    sa.Column("error_code", sa.Text),
    sa.Column("error_detail", sa.Text),
    sa.Column("created_at", sa.BigInteger, nullable=False, index=True),
    sa.Column("started_at", sa.BigInteger),
    sa.Column("finished_at", sa.BigInteger),
    sa.Column("asked_by", sa.JSON(none_as_null=True)),  # the author of the changes that it makes
)

workers = sa.Table(
    "workers",
    metadata,
    sa.Column("id", IdText, primary_key=True),
    sa.Column("seen_at", sa.BigInteger, nullable=False),
    sa.Column("retrain_every", sa.BigInteger),  # in seconds
)
