"""What `backup` and `restore` refuse: in one line, and with nothing changed."""

import errno
import gzip
import os
from contextlib import closing
from threading import Thread

import pytest

import migrations
from app.backups import archive, copying, service
from app.backups.service import back_up, restore
from app.cli.main import run
from app.core.database import Database
from app.core.errors import BadInput, Conflict
from app.events.locks import settled_arrival
from tests.app.backups.support import back_up_release, contents
from tests.app.cli.test_commands import error_of
from tests.app.support import invented_ratings, store_ratings


@pytest.fixture
def use(monkeypatch):
    return lambda database: monkeypatch.setenv("FORETASTE_DATABASE_URL", database.portable_url)


@pytest.fixture
def backup(file):
    back_up_release("schema-0012", file)
    return file


def rewrite(file, change):
    """With a checksum that matches. `change` is given the header and the list of batches."""
    with archive.read(file) as (header, batches):
        batches = list(batches)
    change(header, batches)
    archive.write(file, header, batches)


def test_the_commands_say_what_they_did_and_only_the_owner_can_read_the_file(
    database, target, file, use, capsys
):
    store_ratings(database, invented_ratings())
    file.write_text("an earlier backup")
    file.chmod(0o644)
    use(database)
    assert run(["backup", str(file)]) == 0
    assert (file.stat().st_mode & 0o777, list(file.parent.iterdir())) == (0o600, [file])
    use(target)
    os.mkfifo(pipe := file.with_name("pipe"))
    Thread(target=pipe.write_bytes, args=[file.read_bytes()], daemon=True).start()
    assert run(["restore", str(pipe)]) == 0
    wrote, restored, _ = capsys.readouterr().out.splitlines()
    assert (wrote[:17], restored[:8]) == ("Wrote a backup of", "Restored")
    assert contents(target) == contents(database)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "/v1/admin/scale", {"min": 0, "max": 1, "step": 1}),
        ("PUT", "/v1/items/a", {"title": "A"}),
        ("POST", "/v1/events", {"events": [{"user": "u", "item": "a", "type": "view"}]}),
        ("PUT", "/v1/admin/placements/home", {}),
        ("POST", "/v1/visitor-tokens", {"user": "u"}),
    ],
)
def test_a_database_with_any_data_is_refused(database, admin, backup, use, capsys, method, path, body):
    admin.request(method, path, json=body).raise_for_status()
    before = contents(database)
    use(database)
    assert "already has data" in error_of(capsys, "restore", str(backup))
    assert contents(database) == before


def test_data_that_arrives_just_before_the_lock_is_kept(database, backup, monkeypatch):
    def write_alone(real=database.write_alone):
        store_ratings(database, [("u", "a", 1)])
        return real()

    monkeypatch.setattr(database, "write_alone", write_alone)
    with pytest.raises(Conflict, match="already has data"):
        restore(database, backup)
    assert len(contents(database)["ratings"]) == 1


def test_any_cut_or_flipped_bit_is_found_before_the_database_is_opened(backup, tmp_path):
    whole, target = backup.read_bytes(), Database(f"sqlite:///{tmp_path / 'new.db'}")
    for at in [*range(80), *range(80, len(whole), len(whole) // 20), *range(len(whole) - 10, len(whole))]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], whole + b"\0"):
            backup.write_bytes(damaged)
            with pytest.raises(BadInput, match=r"checksum does not match|not a Foretaste backup"):
                restore(target, backup)
    assert not target.file.exists()


def test_a_file_that_is_no_backup_is_refused(database, file, use, capsys):
    use(database)
    assert "No such file" in error_of(capsys, "restore", str(file))
    assert "Is a directory" in error_of(capsys, "restore", str(file.parent))
    for content in (b"", b"user,item\n", gzip.compress(b"{}"), b"SQLite format 3\0"):
        file.write_bytes(content)
        assert "is not a Foretaste backup" in error_of(capsys, "restore", str(file))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda header, _: setattr(header, "revision", "9999"), "newer Foretaste"),
        (lambda header, _: setattr(header, "format", 2), "newer Foretaste"),
        (lambda header, _: setattr(header, "revision", "0000"), "damaged"),
        (lambda header, _: header.columns["items"].append('x"; --'), "damaged"),
        (lambda header, _: header.counters.clear(), "damaged"),
        (lambda _, batches: batches.append(("alembic_version", [["0001"]])), "damaged"),
        (lambda _, batches: batches.append(("ratings", [["short"]])), "refused"),
        (lambda _, batches: batches.append(batches[-1]), "refused"),
    ],
)
def test_wrong_content_under_a_right_checksum_changes_nothing(database, backup, use, capsys, change, words):
    rewrite(backup, change)
    before = contents(database)
    use(database)
    assert words in error_of(capsys, "restore", str(backup))
    assert contents(database) == before


@pytest.mark.parametrize("is_migrated", [False, True])
def test_a_migration_that_fails_undoes_the_restore(target, backup, add_migration, use, capsys, is_migrated):
    if is_migrated:
        target.migrate()
    before = contents(target)
    add_migration("op.execute('SELECT * FROM missing')")
    use(target)
    assert "refused" in error_of(capsys, "restore", str(backup))
    assert contents(target) == before


def test_a_server_sees_no_arrival_before_its_event(database, file, monkeypatch):
    with closing(back_up_release("schema-0012", file)) as source:
        source.migrate()
        back_up(source, file)
    seen = []
    monkeypatch.setattr(service, "_forget_processes", lambda _: seen.append(settled_arrival(database)))
    restore(database, file)
    assert (seen, settled_arrival(database) > 2_000) == ([0], True)


def test_a_reader_that_stays_keeps_an_older_schema_out_of_postgresql(database, backup, monkeypatch):
    if database.file:
        pytest.skip("SQLite's readers hold up nobody")
    monkeypatch.setattr(service, "_LOCK_TRIES", 2)
    with database.read() as connection:
        connection.exec_driver_sql("SELECT * FROM items")
        with pytest.raises(Conflict, match="keeps reading"):
            restore(database, backup)
    assert restore(database, backup)


def test_there_is_no_backup_of_nothing(target, file, use, capsys):
    use(target)
    assert "no Foretaste database" in error_of(capsys, "backup", str(file))
    assert not file.exists()
    assert not (target.file and target.file.exists())


def test_a_backup_never_replaces_the_database(tmp_path, use, capsys):
    with closing(Database(f"sqlite:///{tmp_path / 'own.db'}")) as database:
        database.migrate()
        use(database)
        (tmp_path / "link").symlink_to("own.db")
        for name in ("own.db", "own.db-wal", "own.db-shm", "link"):
            assert "database's own file" in error_of(capsys, "backup", str(tmp_path / name))
        assert "not a regular file" in error_of(capsys, "backup", str(tmp_path))
        assert "No such file" in error_of(capsys, "backup", str(tmp_path / "no" / "folder"))


def test_a_full_disk_leaves_the_earlier_backup(database, file, use, capsys, monkeypatch):
    def write(body, data, real=gzip.GzipFile.write):
        if data.startswith(b'["ratings"'):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(body, data)

    store_ratings(database, invented_ratings())
    file.write_text("earlier")
    monkeypatch.setattr(archive, "_LINE_LENGTH", 100)  # so that it fails within a table
    monkeypatch.setattr(gzip.GzipFile, "write", write)
    use(database)
    assert "No space left" in error_of(capsys, "backup", str(file))
    assert [each.read_text() for each in file.parent.iterdir()] == ["earlier"]


def test_a_migration_during_the_backup_spoils_it(target, file, monkeypatch):
    def read_counter(connection, table):
        target.migrate()
        return 0

    with target.write_alone() as connection:
        migrations.upgrade(connection, "0016")
    monkeypatch.setattr(copying, "read_counter", read_counter)
    with pytest.raises(Conflict, match="migrated during"):
        back_up(target, file)
    assert not file.exists()
