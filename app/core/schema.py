"""Which revision of the schema a database has, and whether this process may write to it."""

import logging
import time

import sqlalchemy as sa

import migrations
from app.core.errors import SchemaTooNew

SELECT_REVISION = "SELECT version_num FROM alembic_version"
# On PostgreSQL a migration waits for the writes under way, and later ones wait for it. Writers do not wait
# for each other, and readers and backups for nobody. SQLite's one write lock does the same.
LOCK_FOR_WRITING = "LOCK TABLE alembic_version IN ROW SHARE MODE"
LOCK_FOR_MIGRATING = "LOCK TABLE alembic_version IN EXCLUSIVE MODE"

_WATCH_SECONDS = 1.0

logger = logging.getLogger(__name__)


class Schema:
    """What one process knows of its database's schema."""

    def __init__(self) -> None:
        self._known = migrations.revisions()  # now, since an upgrade may add files beneath a running process
        self._exists = False
        self._last_read: str | None = None
        self._watch_at = 0.0

    def exists(self, connection: sa.Connection) -> bool:
        self._exists = self._exists or sa.inspect(connection).has_table("alembic_version")
        return self._exists

    def is_up_to_date(self, connection: sa.Connection) -> bool:
        """Raises SchemaTooNew."""
        return self.known_revision(connection) == self._known[-1]

    def known_revision(self, connection: sa.Connection) -> str | None:
        """Raises SchemaTooNew."""
        found = self._revision(connection)
        self._require_known(found)
        return found

    def watch(self, connection: sa.Connection) -> None:
        """Look now and then, so that a process that only reads learns of a migration too."""
        if (now := time.monotonic()) > self._watch_at:
            self._watch_at = now + _WATCH_SECONDS
            self._note(self._revision(connection))

    def admit_write(self, found: str | None) -> None:
        """`found` is the revision as read under the write's lock. Raises SchemaTooNew."""
        self._note(found)
        self._require_known(found)

    def require_writable(self) -> None:
        """Raises SchemaTooNew, by what was last read. It does not ask the database."""
        self._require_known(self._last_read)

    def _revision(self, connection: sa.Connection) -> str | None:
        return connection.scalar(sa.text(SELECT_REVISION)) if self.exists(connection) else None

    def _note(self, found: str | None) -> None:
        before, self._last_read = self._last_read, found
        if found != before and (fault := self._fault(found)):
            logger.error("%s", fault)

    def _require_known(self, found: str | None) -> None:
        if fault := self._fault(found):
            raise SchemaTooNew(fault)

    def _fault(self, found: str | None) -> str | None:
        if found is None or found in self._known:
            return None
        return (
            f"The database has schema {found}, which is newer than this Foretaste knows ({self._known[-1]}), "
            "so it writes nothing. Upgrade Foretaste, or point it at another database."
        )
