from contextlib import closing

from app.core import sqlite
from app.core.database import Database

MEGABYTE = 1 << 20


def test_a_long_log_gives_its_room_back_once_no_reader_needs_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite, "_LONG_LOG_BYTES", MEGABYTE)
    monkeypatch.setattr(sqlite, "_RESTART_EVERY_SECONDS", 0)
    log, count = tmp_path / "shop.db-wal", "SELECT count(*) FROM ballast"
    with closing(Database(f"sqlite:///{tmp_path}/shop.db")) as database:

        def write(statement):
            with database.write() as connection:
                connection.exec_driver_sql(statement)

        database.migrate()
        write("CREATE TABLE ballast (content)")
        with database.read() as reader:
            assert reader.exec_driver_sql(count).scalar() == 0
            for _ in range(4):
                write(f"INSERT INTO ballast VALUES (zeroblob({MEGABYTE}))")
            assert reader.exec_driver_sql(count).scalar() == 0
            assert log.stat().st_size > 4 * MEGABYTE

        write("INSERT INTO ballast VALUES (1)")

        assert log.stat().st_size <= MEGABYTE
        with database.read() as reader:
            assert reader.exec_driver_sql(count).scalar() == 5
