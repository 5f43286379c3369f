"""Exporting events, and each user's recommendations."""

import csv
import random
from contextlib import closing

import duckdb
import pytest
import sqlalchemy as sa

from app.core.database import Database
from app.core.errors import BadInput
from app.core.values import WriteCounts, id_problem
from app.events.service import EventRow, write_events
from app.events.tables import events
from app.exports import list_processes, stored_users
from app.exports.recommendations import export_recommendations
from app.exports.service import export
from app.exports.user_list import read_users
from app.imports.options import ImportOptions
from app.ratings.service import RatingRow, write_ratings
from app.ratings.tables import ratings
from tests.app.exports.test_exports import FIRST_TIME, FORMULAS, ID_PARTS, LAST_TIME, quiet
from tests.app.imports.support import import_events
from tests.app.support import invented_ratings, run_foretaste


def log_of(database):
    columns = events.c["user_id", "item_id", "type", "timestamp", "value", "id", "recommendation"]
    with database.read() as connection:
        return connection.execute(sa.select(*columns).order_by("timestamp", "arrival")).all()


@pytest.mark.parametrize("name", ["e.csv.gz", "e.parquet"])
def test_events_come_back_whole_and_add_nothing_to_their_own_database(database, tmp_path, name):
    draw = random.Random(name)
    texts = [*ID_PARTS, *("".join(draw.choices(ID_PARTS, k=3)) for _ in range(40))]
    ids = [text for text in texts if not id_problem(text)]
    rows = [EventRow("NA", "null", "NA")] * 3 + [
        EventRow(
            draw.choice(ids),
            draw.choice(ids),
            draw.choice(["view", "View", " view", "=1"]),
            draw.choice([None, 0, -1, FIRST_TIME, LAST_TIME, draw.randrange(2 * 10**15)]),
            draw.choice([None, 0.0, -2.0, 1e22, draw.random()]),
            draw.choice([None, draw.choice(ids)]),
            draw.choice([None, draw.choice(ids)]),
        )
        for _ in range(200)
    ]
    with database.write() as connection:
        added = write_events(connection, rows).added
    assert export(database, "events", tmp_path / name, quiet).rows == added
    assert import_events(database, tmp_path / name, ImportOptions(), quiet).counts == WriteCounts(
        unchanged=added
    )
    with closing(Database(f"sqlite:///{tmp_path / 'other.db'}")) as other:
        other.migrate()
        import_events(other, tmp_path / name, ImportOptions(), quiet)
        assert log_of(other) == log_of(database)


def test_no_text_of_an_event_is_a_formula(database, tmp_path):
    with database.write() as connection:
        write_events(connection, [EventRow(text, text, text, 0, -1, text, text) for text in FORMULAS])
    export(database, "events", tmp_path / "e.csv", quiet)
    with (tmp_path / "e.csv").open(newline="") as file:
        _, *rows = csv.reader(file)
    time = "1970-01-01T00:00:00.000000Z"
    assert rows == [[*[f"'{text}"] * 3, time, "-1", *[f"'{text}"] * 2] for text in FORMULAS]


@pytest.mark.processes
def test_each_stored_user_gets_the_list_that_the_api_gives(database, trained, admin, tmp_path, monkeypatch):
    monkeypatch.setattr(
        list_processes, "USERS_PER_PROCESS", 2
    )  # four users are shared out, and three are not
    monkeypatch.setattr(list_processes, "core_count", lambda: 2)
    monkeypatch.setattr(stored_users, "_IDS_PER_READ", 2)
    monkeypatch.setattr(stored_users, "_USERS_PER_BATCH", 2)
    item = invented_ratings()[0][1]
    with database.write() as connection:
        connection.execute(ratings.delete())
        write_ratings(connection, [RatingRow(user, item, 5, None) for user in "acé"])
        write_events(connection, [EventRow(user, item, "view") for user in ("=b", "c", "visit")])
    admin.post("/v1/user-merges", json={"from": "visit", "into": "a"}).raise_for_status()

    def lists(users):
        exported = export_recommendations(database, tmp_path / "r.parquet", 3, users, quiet)
        query = "SELECT user, position, item, score, rating FROM read_parquet(?)"
        with duckdb.connect() as scratch:
            return exported.unknown_users, scratch.execute(query, [str(tmp_path / "r.parquet")]).fetchall()

    def served(*users):
        replies = {user: admin.post("/v1/recommendations", json={"user": user, "n": 3}) for user in users}
        return [
            (user, position, entry["item"], pytest.approx(entry["score"]), pytest.approx(entry["rating"]))
            for user, reply in replies.items()
            for position, entry in enumerate(reply.json()["recommendations"], 1)
        ]

    assert lists(None) == (0, served("=b", "a", "c", "é"))
    assert lists(["visit", "nobody", "=b"]) == (1, served("visit", "nobody", "=b"))


@pytest.mark.parametrize(
    "content",
    ['Ann Lee\r\n\r\n\'=b\r\n"c,d"\r\nAnn Lee', "\ufeffemail;Customer ID\nx;Ann Lee \ny;=b\nz;c,d\n"],
)
def test_a_list_of_users_is_plain_or_has_a_header(tmp_path, content):
    (tmp_path / "users").write_bytes(content.encode())
    assert read_users(tmp_path / "users") == ["Ann Lee", "=b", "c,d"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"a\nb,c\n", "line 2"), (b"user\n", "no user"), (b"\xe9", "UTF-8"), (b"a\n..\n", "line 2: an id")],
)
def test_a_bad_list_of_users_is_refused(tmp_path, content, reason):
    (tmp_path / "users").write_bytes(content)
    with pytest.raises(BadInput, match=reason):
        read_users(tmp_path / "users")


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
@pytest.mark.processes
def test_the_commands_go_from_a_log_to_lists(database_url, tmp_path):
    def run(*arguments):
        return run_foretaste(*arguments, database_url=database_url, cwd=tmp_path).stdout

    (tmp_path / "log.csv").write_text("user,item\n=u,a\nv,b\nNA,a\n")
    said = run("import", "events", "log.csv", "--type", "purchase")
    assert "Types: purchase (2)" in said
    assert "having no user: 1.\n" in said
    assert said.endswith("\n2 events of 2 items by 2 users: 2 added, 0 unchanged.\n")
    assert "no model yet" in run("export", "recommendations", "r.csv", "--n", "1")
    lines = (tmp_path / "r.csv").read_text().splitlines()
    assert [line.split(",")[:2] for line in lines] == [["user", "position"], ["'=u", "1"], ["v", "1"]]
