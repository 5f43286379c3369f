"""What earlier releases stored must still open, and predict the same. Never edit a fixture to pass."""

import json
import lzma
from contextlib import closing
from itertools import groupby
from operator import eq, itemgetter

import pytest
import sqlalchemy as sa

from app.cli.maintenance import keep_schedule
from app.core.database import Database, metadata
from tests.app.releases.make_fixture import FOLDER, activate
from tests.app.support import ITEMS

NAMES = sorted(path.stem for path in FOLDER.glob("*.json"))
ROUNDING = 1e-4
# Earlier lists had scores on other scales, and chose the reasons for a weak entry in another way.
FIRST_OF_FORMAT_3 = "schema-0015"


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
    answers = json.loads((FOLDER / f"{request.param}.json").read_text())
    if request.param < FIRST_OF_FORMAT_3:
        for case in answers.get("lists", []):
            first, second = case["reply"]["recommendations"]
            del first["score"], second["score"], second["because"]
    return answers


def copy_rows(source, url):
    with closing(Database(url)) as target:
        target.migrate()
        with source.read() as reading, target.write() as writing:
            for table in reversed(metadata.sorted_tables):
                writing.execute(table.delete())
            for table in metadata.sorted_tables:
                if rows := reading.execute(table.select()).mappings().all():
                    writing.execute(table.insert(), [dict(row) for row in rows])
                    if (serial := table.autoincrement_column) is not None:  # or its numbers come again
                        sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                        writing.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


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


def listed(admin, request):
    return admin.post("/v1/recommendations", json=request).raise_for_status().json()["recommendations"]


def ids(entries):
    return [each["item"] for each in entries]


@pytest.mark.parametrize("expected", ["schema-0006"], indirect=True)
def test_versions_of_format_1_rank_much_as_they_did(expected, admin):
    """The lists are those of the release that made the versions, which also gave far-fetched reasons."""
    cases, same_places, reasons = json.loads((FOLDER / "lists" / "schema-0006.json").read_text()), 0, []
    for version, own in groupby(cases, itemgetter("version")):
        activate(admin, version)
        for case in own:
            found = listed(admin, case["request"])
            released = {each["item"]: ids(each["because"]) for each in case["entries"]}
            assert len(released.keys() & ids(found)) >= 3, case
            same_places += sum(map(eq, ids(found), released))
            for each in found:
                if each["because"] and each["item"] in released:
                    reasons.append(each["because"][0]["item"] in released[each["item"]])
    assert same_places >= 0.8 * 4 * len(cases)
    assert set(reasons) == {True}


def test_every_version_follows_ratings_picks_and_views(expected, admin):
    """Raters like the even items or the odd ones, so one list for both suits half of them at most.

    In the events, which only version 5 has learned from, people go from each item to the next.
    """
    for model in expected["stored"]["/v1/admin/models"]["models"]:
        activate(admin, model["version"])
        for taste in (0, 1):
            own, other = ITEMS[taste::2], ITEMS[1 - taste :: 2]
            profiles = {
                "ratings": [{"item": own[0], "rating": 5}, {"item": other[0], "rating": 2}],
                "picks": [{"item": item, "picked": item in own} for item in (own[2], own[5], other[4])],
                "events": [{"item": own[2]}],
            }
            for kind, rows in profiles.items():
                found = ids(listed(admin, {kind: rows, "n": 4, "exclude": ["newcomer"]}))
                if kind == "events" and model.get("events"):
                    assert found[0] == ITEMS[ITEMS.index(own[2]) + 1], (model["version"], rows)
                else:
                    least = 3 if model.get("events") else 4  # a next item is of the other taste
                    assert len(set(found) & set(own)) >= least, (model["version"], rows)


def test_blend_shows_the_same_weights_under_the_same_names(expected, admin):
    found, released = (
        {each["version"]: each["blend"] for each in reply["models"]}
        for reply in (admin.get("/v1/admin/models").json(), expected["stored"]["/v1/admin/models"])
    )
    assert found == released
    assert "knows" in found[1]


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


@pytest.mark.parametrize("expected", ["schema-0012"], indirect=True)
def test_a_released_comparison_says_how_it_is_judged_and_runs_on_until_it_is_restarted(expected, admin):
    path = "/v1/admin/placements/home"
    old = admin.get(f"{path}/report?comparison=1&goal=purchase").json()
    assert (old["judged_by"], old["follow_up_days"], old["variants"][0]["outcomes"]) == ("events", None, {})
    assert "attribution and not effect" in old["method"]
    for changes, comparison, judged_by in (({"n": 3}, 2, "events"), ({"measure": "rate"}, 3, "outcomes")):
        admin.put(path, json=admin.get(path).json() | changes).raise_for_status()
        admin.post("/v1/placements/home", json={"user": "u1"}).raise_for_status()
        report = admin.get(f"{path}/report?goal=purchase").json()
        assert (report["comparison"], report["judged_by"]) == (comparison, judged_by)
        assert report["variants"][0]["total_users"] == 1
    admin.put(path, json=admin.get(path).json() | {"goal": "signup"}).raise_for_status()
    assert admin.get(f"{path}/report?comparison=1").json()["goal"] == "click"
