import importlib
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import app
import migrations
from app.core.database import Database, clock, metadata
from app.core.errors import BadSettings, DatabaseUnavailable, ForetasteError, SchemaTooNew
from app.core.state import lock_state, read_state, update_state
from app.core.values import now
from tests.app.support import free_port

MIGRATE_ON_CUE = """
import sys, alembic.command
from app.core.database import Database
database = Database(sys.argv[1])
print("ready", flush=True)
sys.stdin.read()
database.migrate()
"""


def activations(database):
    with database.read() as connection:
        return read_state(connection).activations


@pytest.mark.filterwarnings("ignore:autogenerate skipping")  # PostgreSQL's own index, on SQLite
def test_the_migrations_build_the_declared_tables(database):
    for path in Path(app.__file__).parent.glob("*/tables.py"):
        importlib.import_module(f"app.{path.parent.name}.tables")
    with database.read() as connection:

        def is_for_this_database(declared, *_):
            condition = getattr(declared, "_ddl_if", None)
            return condition is None or condition.dialect == connection.dialect.name

        options = {"compare_type": True, "include_object": is_for_this_database}
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []
        for table in metadata.tables.values():
            key = sa.inspect(connection).get_pk_constraint(table.name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_file_names_give_the_order_of_revisions():
    history = [script.revision for script in ScriptDirectory(migrations.FOLDER).walk_revisions()]
    assert migrations.revisions() == history[::-1]


@pytest.mark.processes
def test_processes_that_start_together_all_migrate(database_url):
    command = [sys.executable, "-c", MIGRATE_ON_CUE, database_url]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            for _ in range(4)
        ]
        for process in processes:
            process.stdout.readline()
        for process in processes:
            process.stdin.close()
        assert [process.wait(60) for process in processes] == [0, 0, 0, 0]
    with closing(Database(database_url)) as database:
        assert activations(database) == 0


def test_a_failed_migration_leaves_no_tables_behind(database_url):
    with closing(Database(database_url)) as database:
        with database.write() as connection:
            connection.exec_driver_sql("CREATE TABLE items (name TEXT)")
        with pytest.raises(DatabaseUnavailable, match="already exists"):
            database.migrate()
        assert sa.inspect(database.engine).get_table_names() == ["items"]


def test_a_newer_schema_is_refused(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SchemaTooNew, match="newer"):
        database.migrate()


def test_concurrent_updates_are_all_kept(database):
    def count(_):
        with database.write() as connection:
            update_state(connection, activations=lock_state(connection).activations + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, range(60)))
    assert activations(database) == 60


def test_an_exception_undoes_the_write(database):
    def write_then_fail():
        with database.write() as connection:
            update_state(connection, activations=7)
            raise KeyError

    with pytest.raises(KeyError):
        write_then_fail()
    assert activations(database) == 0


def test_a_read_sees_one_snapshot_and_blocks_no_writer(database):
    with database.read() as reader:
        before = read_state(reader)
        with database.write() as writer:
            update_state(writer, activations=7)
        assert read_state(reader) == before
    assert activations(database) == 7


def test_the_clock_counts_microseconds_since_1970(database):
    with database.read() as connection:
        assert connection.scalar(sa.select(clock(connection))) == pytest.approx(now(), abs=600e6)


@pytest.mark.parametrize(
    "url",
    [
        "hunter2",
        "mysql://me:hunter2@127.0.0.1/shop",
        "postgresql://me:hunter2@127.0.0.1:port/shop",
        "postgresql://me:my@hunter2@127.0.0.1/shop",
        "postgresql://me:my@hunter2,x@127.0.0.1/shop",
        "postgresql://me:hunter2@127.0.0.1:port,127.0.0.1:1/shop",
        "postgresql://me:hunter2@%2Ftmp%zz/shop",
        "sqlite://",
        "sqlite://me:hunter2@127.0.0.1/shop",
    ],
)
def test_a_bad_url_is_refused_without_being_shown(url):
    with pytest.raises(BadSettings, match="FORETASTE_DATABASE_URL") as refusal:
        Database(url)
    assert "hunter2" not in refusal.value.detail


@pytest.mark.parametrize("scheme", ["postgres", "postgresql"])
def test_an_unreachable_server_is_named_in_one_line_without_the_password(scheme):
    port = free_port()
    database = Database(f"{scheme}://me:hunter2@127.0.0.1:{port}/shop?password=hunter2")
    with pytest.raises(DatabaseUnavailable, match=str(port)) as refusal:
        database.migrate()
    assert "hunter2" not in refusal.value.detail
    assert "\n" not in refusal.value.detail


def test_unreachable_hosts_are_all_named():
    ports = free_port(), free_port()
    database = Database("postgresql://me:hunter2@127.0.0.1:{},127.0.0.1:{}/shop".format(*ports))
    with pytest.raises(DatabaseUnavailable) as refusal:
        database.migrate()
    assert all(str(port) in refusal.value.detail for port in ports)
    assert "hunter2" not in refusal.value.detail


def test_an_old_sqlite_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(BadSettings, match=r"3\.35.*3\.34\.1"):
        Database(f"sqlite:///{tmp_path / 'new.db'}").migrate()
    assert list(tmp_path.iterdir()) == []


def test_a_failure_that_will_not_pass_is_not_called_an_outage(database):
    # Both drivers raise these as an OperationalError, like a lost connection.
    too_wide = "SELECT " + ", ".join(["1"] * 40_000)
    with pytest.raises(ForetasteError, match="refused") as refusal, database.read() as connection:
        connection.exec_driver_sql(too_wide)
    assert refusal.value.status == 500
    assert "shortly" not in refusal.value.detail


def test_a_read_only_database_is_named_as_the_cause(database):
    is_sqlite = database.engine.name == "sqlite"

    def write():
        with database.write() as connection:
            connection.exec_driver_sql("PRAGMA query_only = ON" if is_sqlite else "SET TRANSACTION READ ONLY")
            update_state(connection, activations=7)

    with pytest.raises(DatabaseUnavailable, match="read-only") as refusal:
        write()
    assert "shortly" not in refusal.value.detail


def test_callers_of_the_api_are_not_told_the_address():
    with pytest.raises(DatabaseUnavailable) as refusal:
        activations(Database(f"postgresql://me@127.0.0.1:{free_port()}/shop"))
    assert "127.0.0.1" not in refusal.value.detail


def test_a_file_that_is_not_a_database_is_left_alone(tmp_path):
    path = tmp_path / "ratings.csv"
    path.write_text("user,item,rating\n" * 100)
    with (
        closing(Database(f"sqlite:///{path}")) as database,
        pytest.raises(DatabaseUnavailable, match="not a"),
    ):
        database.migrate()
    assert path.read_text() == "user,item,rating\n" * 100


def test_sqlite_files_use_the_write_ahead_log(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'new.db'}")) as database:
        database.migrate()
    with closing(sqlite3.connect(tmp_path / "new.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
