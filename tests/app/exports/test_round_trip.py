"""An export of events, imported into an empty store, gives the same events and meanings."""

import random
from collections import Counter
from contextlib import closing, suppress

import pytest

from app.core.database import Database
from app.core.values import WriteCounts
from app.events.service import EventRow, write_events
from app.events.tables import MAX_TYPES, events
from app.events.types import define_type, read_meanings
from app.exports.service import export
from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from app.users.merging import AlreadyMerged, merge_users
from tests.app.exports.test_event_exports import log_of
from tests.app.imports.support import import_events, quiet


@pytest.fixture
def source(tmp_path, migrated_file):
    (path := tmp_path / "source.db").write_bytes(migrated_file.read_bytes())
    with closing(Database(f"sqlite:///{path}")) as source:
        yield source


def move(source, target, path):
    export(source, "events", path, lambda _: None)
    return import_events(target, path, ImportOptions(), quiet)


def meanings_of(database):
    with database.read() as connection:
        return read_meanings(connection)


@pytest.mark.parametrize("name", ["e.csv", "e.parquet"])
def test_whatever_writes_and_merges_have_left(source, database, tmp_path, name, monkeypatch):
    """Each shop of three users has so few items, times and ids that all ways of coinciding occur."""
    monkeypatch.setattr("app.imports.kinds.event_chunks.PER_CHUNK", 60)
    draw = random.Random(name)
    with source.write() as connection:
        for shop in range(40):
            users = [f"{shop}-{each}" for each in "uvw"]
            for _ in range(12):
                if draw.random() < 0.15:
                    with suppress(AlreadyMerged):
                        merge_users(connection, *draw.sample(users, 2))
                choices = users, "ab", ["view"], [None, 1, 1, 2], [None, 1.5], [None, None, "x", "y"]
                rows = [EventRow(*map(draw.choice, choices)) for _ in range(draw.randrange(1, 4))]
                write_events(connection, rows)
    log = log_of(source)
    assert move(source, database, tmp_path / name).counts == WriteCounts(added=len(log))
    assert Counter(log_of(database)) == Counter(log)
    assert move(database, source, tmp_path / name).counts == WriteCounts(unchanged=len(log))


@pytest.mark.parametrize("name", ["e.csv", "e.parquet"])
def test_an_event_that_is_stored_in_two_forms(source, database, tmp_path, name):
    row = {"user_id": "ann", "item_id": "a", "type": "view", "timestamp": 1}
    with source.write() as connection:
        write_events(connection, [EventRow("ann", "a", "view", 1, id="x")])
        connection.execute(events.insert(), row | {"natural_key": True, "value": 2})
    assert move(source, database, tmp_path / name).counts == WriteCounts(added=2)
    assert Counter(log_of(database)) == Counter(log_of(source))


@pytest.mark.parametrize("name", ["e.csv", "e.parquet"])
def test_types_keep_their_meanings_however_many_are_ignored(source, database, tmp_path, name):
    with source.write() as connection:
        for number in range(MAX_TYPES + 30):
            meaning = "ignored" if number < 30 else "dislike" if number == 30 else "interest"
            define_type(connection, f"t{number}", meaning, public=False)
            write_events(connection, [EventRow("ann", "a", f"t{number}")])
    move(source, database, tmp_path / name)
    assert (log_of(database), meanings_of(database)) == (log_of(source), meanings_of(source))
    with database.write() as connection:
        define_type(connection, "t30", "ignored", public=False)
    assert "keep their stored meaning" in " ".join(move(source, database, tmp_path / name).assumptions)
    assert meanings_of(database)["t30"] == "ignored"


def test_an_export_without_meanings_opens_whole_but_another_file_does_not(database, tmp_path):
    def load(time):
        lines = [f"ann,a,t{number},{time},,," for number in range(MAX_TYPES + 2)]
        lines += [f"bo,a,t{number},{time},,," for number in range(2, MAX_TYPES + 2)]
        (path := tmp_path / "e.csv").write_text("\n".join([header, *lines]))
        return import_events(database, path, ImportOptions(), quiet)

    header = "user,item,type,timestamp,value,id,recommendation"
    with pytest.raises(BadFile, match="at most 100 types"):
        load("2025-01-31")
    summary = load("2025-01-31T09:30:00.000000Z")
    assert summary.counts == WriteCounts(added=202)
    assert "the 2 rarest are stored as `ignored`" in " ".join(summary.assumptions)
    assert {name for name, meaning in meanings_of(database).items() if meaning == "ignored"} == {"t0", "t1"}


def test_a_column_called_meaning_in_another_file_is_left_alone(database, tmp_path):
    (path := tmp_path / "e.csv").write_text("user,item,type,meaning\nann,a,view,dislike\nbo,a,view,a look\n")
    assert import_events(database, path, ImportOptions(), quiet).counts == WriteCounts(added=2)
    assert meanings_of(database) == {"view": "interest"}
