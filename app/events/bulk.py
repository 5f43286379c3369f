"""Many rows into the log through the driver itself, which requests and imports both need for speed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Lines may end before the last.
COLUMNS = (
    *("user_id", "item_id", "type", "timestamp", "value"),
    *("id", "recommendation", "natural_key", "order_id"),
)

_SQLITE_CACHE_KB = 65_536


def copy_lines(driver: Any, lines: bytes, import_id: int | None) -> bool:
    """PostgreSQL's COPY. False, with nothing stored, if another writer got one of the events in first."""
    from psycopg.errors import DeadlockDetected, UniqueViolation

    driver.execute("SAVEPOINT appending")
    try:
        names = ",".join(COLUMNS[: lines.count(b"\t", 0, lines.index(b"\n")) + 1])
        if import_id is not None:
            names, lines = f"{names},import_id", lines.replace(b"\n", b"\t%d\n" % import_id)
        statement = f"COPY events ({names}) FROM STDIN (NULL '')"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            copy.write(lines.replace(b"\\", b"\\\\"))
    except (UniqueViolation, DeadlockDetected):
        driver.execute("ROLLBACK TO SAVEPOINT appending")
        return False
    return True


@contextmanager
def large_cache(driver: Any) -> Iterator[None]:
    """A chunk changes pages all over an index, and SQLite writes one again each time it leaves the cache."""
    (usual,) = driver.execute("PRAGMA cache_size").fetchone()
    driver.execute(f"PRAGMA cache_size = -{_SQLITE_CACHE_KB}")
    try:
        yield
    finally:
        driver.execute(f"PRAGMA cache_size = {usual}")
