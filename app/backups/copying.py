"""Moving a table's rows and its counter out of either database, and into either.

Cells bypass SQLAlchemy's types, so JSON stays the text that was stored, and its null stays apart from NULL.
"""

from base64 import b64decode
from collections.abc import Generator, Sequence
from typing import Any

import sqlalchemy as sa

# PostgreSQL's binary COPY needs exact types. The rest, which is text and JSON, is read as text.
_COPIED_AS = {int: "int8", float: "float8", bool: "bool", bytes: "bytea"}


def column_names(table: sa.Table) -> list[str]:
    return sorted(table.c.keys())


def read_rows(connection: sa.Connection, table: sa.Table) -> Generator[Sequence[Any], None, None]:
    """One at a time, as the database sends them."""
    name, columns = _quoted(connection, table)
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        yield from driver.execute(f"SELECT {', '.join(columns)} FROM {name}")
        return
    types = [_COPIED_AS.get(table.c[each].type.python_type, "text") for each in column_names(table)]
    cells = ", ".join(f"{column}::{kind}" for column, kind in zip(columns, types, strict=True))
    with driver.cursor().copy(f"COPY (SELECT {cells} FROM {name}) TO STDOUT (FORMAT binary)") as copy:
        copy.set_types(types)
        yield from copy.rows()


def write_rows(connection: sa.Connection, table: sa.Table, rows: list[list[Any]]) -> None:
    for position, column in enumerate(column_names(table)):
        if table.c[column].type.python_type is bytes:
            for row in rows:
                row[position] = None if row[position] is None else b64decode(row[position])
    name, columns = _quoted(connection, table)
    into = f"{name} ({', '.join(columns)})"
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        driver.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(columns))})", rows)
        return
    with driver.cursor().copy(f"COPY {into} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def read_counter(connection: sa.Connection, table: sa.Table) -> int:
    """The last number that the table gave out, or 0.

    A sequence is outside the snapshot, so it also covers numbers that were drawn and not yet committed.
    """
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = ?"
        return connection.exec_driver_sql(query, (table.name,)).scalar() or 0
    sequence = _sequence(connection, table)
    return connection.scalar(sa.select(sa.func.pg_sequence_last_value(sequence))) or 0 if sequence else 0


def write_counter(connection: sa.Connection, table: sa.Table, last: int) -> None:
    """Call it once the rows are in."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        if last:  # a table without AUTOINCREMENT ignores it
            connection.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last))
    elif sequence := _sequence(connection, table):
        # This makes `setval` part of the transaction. A server that saw the new number before the rows
        # would take those arrivals as settled, and skip them.
        connection.exec_driver_sql(f"ALTER SEQUENCE {sequence} RESTART")
        # SQLite keeps no counter for a table that may use a number again.
        if last := max(last, connection.scalar(sa.select(sa.func.max(*table.primary_key))) or 0):
            connection.execute(sa.select(sa.func.setval(sequence, last)))


def _sequence(connection: sa.Connection, table: sa.Table) -> str | None:
    if len(key := table.primary_key.columns.keys()) != 1:
        return None
    name, _ = _quoted(connection, table)
    sequence: str | None = connection.scalar(sa.select(sa.func.pg_get_serial_sequence(name, key[0])))
    return sequence


def _quoted(connection: sa.Connection, table: sa.Table) -> tuple[str, list[str]]:
    quote = connection.dialect.identifier_preparer.quote_identifier
    return quote(table.name), [quote(each) for each in column_names(table)]
