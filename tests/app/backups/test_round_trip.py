"""What a backup carries, from either database to either."""

import json
import random
import tracemalloc
from contextlib import closing
from threading import Event

import pytest
import sqlalchemy as sa

import migrations
from app.backups import copying
from app.backups.service import back_up, restore
from app.cli.main import run
from app.cli.maintenance import running_maintenance
from app.core.database import Database, metadata
from app.events.locks import settled_arrival
from app.events.tables import events
from app.imports.options import ImportOptions
from app.imports.tables import imports
from app.jobs import presence
from app.jobs.service import claim, enqueue
from app.placements.tables import list_batches
from app.ratings.tables import ratings
from app.training.tables import model_chunks, model_versions, schedule
from tests.app.backups.support import back_up_release, contents, serving
from tests.app.imports.support import import_ratings, interrupt_at
from tests.app.releases.make_fixture import FOLDER
from tests.app.releases.test_fixtures import NAMES, assert_holds
from tests.app.support import bearer, store_ratings, wait_until, write_csv

EVENT = {"timestamp": 1, "user_id": "u", "item_id": "a", "type": "view"}
VERSION = {"record": {}, "size": 0, "created_at": 0}
TEXTS = ["", "\\N", 'a\tb\nc\r\\.\n\\"', "Zoë \u2028 🎬", "007"]
AWKWARD = {
    sa.JSON: [sa.JSON.NULL, {"z": 0.1 + 0.2, "a": [2**70, "\0\\\t"]}, [], "text", 5],
    sa.Boolean: [True, False, True, False, True],
    sa.BigInteger: [0, 2**53 + 1, -(2**62), 3, 4],
    sa.Integer: [1, 2, 3, 4, 5],
    sa.Float: [0.1 + 0.2, 5e-324, 1.7976931348623157e308, float("-inf"), 3.0],
    sa.LargeBinary: [b"", bytes(range(256)), b"\\x00", b"\0", b"\n"],
    sa.String: TEXTS,
}


def fill_every_table(database):
    """Five rows of awkward values in each, and NULL in the last wherever it is allowed."""

    def cell(column, row):
        if row == 4 and column.nullable:
            return sa.null()
        return next(values[row] for kind, values in AWKWARD.items() if isinstance(column.type, kind))

    with database.write() as connection:
        found = sa.MetaData()
        found.reflect(connection)
        for table in found.sorted_tables:
            if table.name != "alembic_version":
                connection.execute(table.delete())
                for row in range(5):
                    connection.execute(table.insert().values({each: cell(each, row) for each in table.c}))
        connection.execute(found.tables["census"].update().values(due_at=0))


def test_every_cell_of_every_table_is_carried(database, target, file):
    fill_every_table(database)
    before = contents(database)
    assert before.keys() >= metadata.tables.keys()
    assert back_up(database, file) == restore(target, file) == 5 * (len(before) - 1)
    assert contents(target) == before | {"workers": []}


def test_the_tables_and_columns_of_a_later_release_are_carried(add_migration, database_url, target, file):
    add_migration(
        "op.add_column('events', sa.Column('Select', sa.Boolean)); op.create_table('order', "
        "sa.Column('id', sa.Integer, primary_key=True), sa.Column('as', sa.JSON), sqlite_autoincrement=True)"
    )
    with closing(Database(database_url)) as later, closing(Database(target.portable_url)) as target:
        later.migrate()
        fill_every_table(later)
        back_up(later, file)
        restore(target, file)
        assert contents(target) == contents(later) | {"workers": []}
        assert len(contents(target)["order"]) == 5


def test_the_restored_service_answers_the_same(database, target, file):
    back_up_release(NAMES[-1], file)
    restore(database, file)
    paths = json.loads((FOLDER / f"{NAMES[-1]}.json").read_text())["stored"]

    def answers(client):
        replies = [client.get(path) for path in paths]
        replies += [client.post("/v1/recommendations", json={"user": user}) for user in ("u3", "v7", "v8")]
        return [each.raise_for_status().json() for each in replies]

    with serving(database) as client:
        token = client.post("/v1/visitor-tokens", json={"user": "v3"}).raise_for_status().json()["token"]
        before = answers(client)
        back_up(database, file)
    restore(target, file)
    with serving(target) as client:
        assert answers(client) == before
        assert client.post("/v1/placements/home", json={}, headers=bearer(token)).status_code == 200
        assert client.post("/v1/placements/home", json={}, headers=bearer(token[::-1])).status_code == 401


@pytest.mark.parametrize("name", NAMES)
def test_a_backup_of_an_earlier_schema_is_restored_and_migrated(name, target, file):
    with closing(back_up_release(name, file)) as source:
        assert source.revision() == name.split("-")[1]  # the backup did not migrate it
        restore(target, file)
        source.migrate()
        found, expected = contents(target), contents(source)
    assert found["alembic_version"] == [repr((migrations.revisions()[-1],))]
    for each in (found, expected):  # these hold the times of the migration and of the last count
        each["user_merges"], each["census"] = len(each["user_merges"]), len(each["census"])
    assert found == expected


@pytest.mark.parametrize("name", ["schema-0012", NAMES[-1]])
def test_an_idle_server_and_worker_leave_it_empty_and_then_serve_what_was_restored(name, target, file):
    back_up_release(name, file)
    stored = json.loads((FOLDER / f"{name}.json").read_text())["stored"]
    target.migrate()

    def has_begun():
        with target.read() as connection:
            return (
                presence.count_workers(connection) and connection.scalar(sa.select(schedule.c.queued_at)) == 0
            )

    def lists(client):
        trending = client.post("/v1/trending", json={}).raise_for_status().json()
        personal = client.post("/v1/recommendations", json={"user": "v3"}).json()
        return trending, personal

    with serving(target) as client, running_maintenance(target, 86_400, Event()):
        empty = lists(client)
        wait_until(has_begun)
        with closing(Database(target.portable_url)) as own:
            restore(own, file)
        with serving(target) as fresh:
            assert all(old != new for old, new in zip(empty, lists(fresh), strict=True))
            wait_until(lambda: lists(client) == lists(fresh))
        wait_until(lambda: client.post("/v1/placements/home", json={"user": "u1"}).is_success)
        for path in ("/v1/items/i0", "/v1/users/u0"):
            assert_holds(client.get(path).json(), stored[path], path)


def test_numbers_go_on_where_they_were_though_the_highest_rows_are_gone(database, target, file):
    batch = {"created_at": 0, "content": ""}
    with database.write() as connection:
        for table, row in ((events, EVENT), (model_versions, VERSION), (list_batches, batch)):
            connection.execute(table.insert(), [row] * 3)
        connection.execute(events.delete().where(events.c.arrival > 1))
        connection.execute(model_versions.delete())
    back_up(database, file)
    restore(target, file)
    assert settled_arrival(target) == 3
    with target.write() as connection:
        for table, row in ((events, EVENT), (model_versions, VERSION), (list_batches, batch)):
            assert connection.execute(table.insert(), row).inserted_primary_key == (4,)


def test_a_write_under_way_is_left_out_and_its_arrival_is_not_used_again(database, target, file):
    with database.write() as connection:
        connection.execute(events.insert(), EVENT)
        back_up(database, file)
    restore(target, file)
    assert contents(target)["events"] == []
    assert settled_arrival(target) == (0 if database.file else 1)  # SQLite shows nobody an uncommitted one


def test_it_is_one_snapshot_and_blocks_no_writer(database, admin, target, file, monkeypatch):
    def write(name):
        event = {"user": name, "item": name, "type": "view"}
        admin.post("/v1/events", json={"events": [event]}).raise_for_status()

    def read_rows(connection, table, real=copying.read_rows):
        write(f"before {table.name}")
        for number, row in enumerate(real(connection, table)):
            write(f"within {table.name} {number}")
            yield row

    write("first")
    before = contents(database)
    monkeypatch.setattr(copying, "read_rows", read_rows)
    back_up(database, file)
    restore(target, file)
    assert len(contents(database)["events"]) > len(before)
    assert contents(target) == before


def test_a_running_job_goes_to_the_next_worker_at_once(database, target, file):
    presence.announce(database, "elsewhere", 60)
    with database.write() as connection:
        job = enqueue(connection, "retrain", {})
    claim(database, ["retrain"], lease_seconds=3_600)
    back_up(database, file)
    restore(target, file)
    with target.read() as connection:
        assert presence.count_workers(connection) == 0
    taken = claim(target, ["retrain"])
    assert (taken.id, taken.attempt, taken.lapses) == (job.id, 2, 0)


def test_a_half_merged_import_is_finished(database, target, file, tmp_path, monkeypatch):
    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 2)
    rows = [(user, item, 1 + n) for n, user in enumerate("uvw") for item in "ab"]
    with pytest.raises(KeyboardInterrupt):
        import_ratings(
            database, write_csv(tmp_path / "r.csv", rows), ImportOptions(), interrupt_at("Storing")
        )
    with database.write() as connection:
        connection.execute(imports.update().values(touched_at=0))  # so that nobody waits for its owner
    back_up(database, file)
    restore(target, file)
    assert 0 < len(contents(target)["ratings"]) < len(rows)
    monkeypatch.setenv("FORETASTE_DATABASE_URL", target.portable_url)
    assert run(["migrate"]) == 0
    with target.read() as connection:
        assert sorted(connection.execute(sa.select(*ratings.c["user_id", "item_id", "rating"]))) == rows


def test_others_tables_are_neither_carried_nor_touched(database, target, file):
    for each, name in ((database, "theirs"), (target, "others")):
        each.migrate()
        with each.write() as connection:
            connection.exec_driver_sql(f"CREATE TABLE {name} AS SELECT 1 AS one")
    store_ratings(database, [("u", "a", 1)])
    back_up(database, file)
    restore(target, file)
    found = contents(target)
    assert (found["others"], len(found["ratings"]), "theirs" in found) == (["(1,)"], 1, False)


def test_memory_does_not_grow_with_a_model(database, target, file):
    chunk, chunks = random.Random(0).randbytes(100_000), 200
    with database.write() as connection:
        connection.execute(model_versions.insert(), VERSION)
        rows = [{"version": 1, "position": position, "data": chunk} for position in range(chunks)]
        connection.execute(model_chunks.insert(), rows)
    tracemalloc.start()
    try:
        back_up(database, file)
        restore(target, file)
        assert tracemalloc.get_traced_memory()[1] < len(chunk) * chunks * 0.75
    finally:
        tracemalloc.stop()
