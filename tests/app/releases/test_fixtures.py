"""What earlier releases stored must still open, and predict the same. Never edit a fixture to pass."""

import json
import lzma
from contextlib import closing

import pytest
import sqlalchemy as sa

from app.cli.maintenance import keep_schedule
from app.core.database import Database, metadata
from tests.app.releases.make_fixture import FOLDER, activate

NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))
ROUNDING = 1e-4


@pytest.fixture(params=NAMES)
def expected(request, database_url, tmp_path):
    """Puts a migrated copy of the fixture into the test's database, and gives the answers of its day."""
    is_sqlite = database_url.startswith("sqlite")
    copy = tmp_path / "test.db"
    copy.write_bytes(lzma.decompress((FOLDER / f"{request.param}.db.xz").read_bytes()))
    with closing(Database(f"sqlite:///{copy}")) as source:
        source.migrate()
        if not is_sqlite:
            copy_rows(source, database_url)
    return json.loads((FOLDER / f"{request.param}.json").read_text())


def copy_rows(source, url):
    with closing(Database(url)) as target:
        target.migrate()
        with source.read() as reading, target.write() as writing:
            for table in reversed(metadata.sorted_tables):
                writing.execute(table.delete())
            for table in metadata.sorted_tables:
                if rows := reading.execute(table.select()).mappings().all():
                    writing.execute(table.insert(), [dict(row) for row in rows])


def assert_holds(found, expected, where):
    """A reply may have gained fields since."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_holds(found[name], value, f"{where}.{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), where
        for position, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}[{position}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, abs=ROUNDING), where
    else:
        assert found == expected, where


def test_the_first_fixture_is_kept():
    assert "schema-0006" in NAMES


@pytest.mark.parametrize("expected", ["schema-0006"], indirect=True)
def test_versions_of_format_1_rank_as_they_did(expected, admin):
    """The lists are those of the release that made the versions, which also gave far-fetched reasons."""
    kept = 0
    for case in json.loads((FOLDER / "lists" / "schema-0006.json").read_text()):
        activate(admin, case["version"])
        reply = admin.post("/v1/recommendations", json=case["request"]).raise_for_status().json()
        for found, entry in zip(reply["recommendations"], case["entries"], strict=True):
            reasons, released = ([each["item"] for each in own.pop("because")] for own in (found, entry))
            assert reasons == [item for item in released if item in reasons], case
            assert_holds(found, entry, str(case))
            kept += len(reasons)
    assert kept


def test_a_released_rollback_keeps_the_schedule_paused(expected, database, admin):
    admin.post("/v1/events", json={"events": [{"user": "u", "item": "a", "type": "view"}]}).raise_for_status()
    assert keep_schedule(database, 0) is None
    assert "rolled back" in admin.get("/v1/admin/schedule").json()["pause_reason"]
    admin.post("/v1/admin/schedule/resume")
    assert keep_schedule(database, 0)


def test_everything_is_there_and_every_version_predicts_the_same(expected, database, admin):
    with database.read() as connection:
        for table, count in expected["counts"].items():
            assert connection.scalar(sa.select(sa.func.count()).select_from(sa.table(table))) == count
    for path, reply in expected["stored"].items():
        assert_holds(admin.get(path).raise_for_status().json(), reply, path)
    for version, cases in expected["predictions"].items():
        activate(admin, int(version))
        for case in cases:
            reply = admin.post("/v1/predictions", json=case["request"]).raise_for_status().json()
            assert_holds(reply, case["reply"], f"version {version}, {case['request']}")
    for case in expected.get("lists", []):
        activate(admin, case["version"])
        reply = admin.post("/v1/recommendations", json=case["request"] | {"n": 2}).raise_for_status().json()
        assert_holds(reply, case["reply"], str(case["request"]))
