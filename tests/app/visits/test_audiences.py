"""Who most wants some items, as a file and as a job."""

import csv
from threading import Event

import pytest

from app.audiences.members import prune_audiences
from app.audiences.schemas import AudienceRequest
from app.audiences.tables import audience_members
from app.cli.working import HANDLERS
from app.exports import audience, list_processes
from app.exports.audience import find_audience
from app.jobs.tables import jobs
from app.jobs.worker import run_next_job
from tests.app.imports.support import rows_of
from tests.app.support import run_foretaste
from tests.app.visits.conftest import READERS
from tests.models.shops import series_of, text_of

PATH, STORED = "/v1/admin/audiences", {each.name: each for each in READERS[:90]}


@pytest.fixture
def readers(shop):
    shop.send(
        {"user": name, "item": item, "type": "view"} for name, own in STORED.items() for item in own.liked
    )
    return shop


def found(database, *items, **fields):
    return dict(find_audience(database, AudienceRequest(items=items, **fields), None, lambda _: None).members)


def finished(shop, **body):
    job = shop.admin.post(PATH, json=body).raise_for_status().json()
    assert shop.admin.get(f"{PATH}/{job['id']}").status_code == 409
    run_next_job(shop.database, HANDLERS, Event())
    return shop.admin.get(f"/v1/admin/jobs/{job['id']}").json()


def test_a_score_is_the_items_share_of_the_users_own_list(readers, database):
    readers.live.refresh_live_data()
    members = found(database, item := "crime-01-0", n=8)
    assert sum(STORED[user].genre == "crime" for user in members) >= 6
    assert list(members.values()) == sorted(members.values(), reverse=True)
    everyone = found(database, item)
    assert everyone.keys() == {user for user, own in STORED.items() if item not in own.liked}
    assert list(everyone)[:8] == list(members)
    for user, score in members.items():  # tastes move entries among the scores, so a place is looked for
        assert any(own["score"] == pytest.approx(score, rel=0.01) for own in readers.entries(user=user, n=99))


def test_whoever_had_any_member_of_any_product_is_left_out(readers, database):
    readers.stock({"large": {"group": "g"}})
    readers.change("crime-01-0", group="g")
    readers.view("buyer", "large", kind="purchase")
    readers.view("looker", "crime-02-0")
    readers.client.put("/v1/users/newcomer/traits", json={"shelf": "crime"}).raise_for_status()
    named = {"buyer", "looker", "newcomer"}
    assert named & found(database, "crime-01-0", "crime-02-0").keys() == {"newcomer"}
    assert named & found(
        database, "crime-01-0", "crime-02-0", exclude_events=["purchase"]
    ).keys() == named - {"buyer"}


def test_a_book_that_was_just_added_and_is_still_hidden_finds_its_authors_readers(readers, database):
    title = text_of("poetry-00-0").title.split()[0] + " returns"
    readers.stock({"new": {"title": title, "hidden": True}})
    fans = {user for user, own in STORED.items() if "poetry-00" in map(series_of, own.liked)}
    assert len(fans & found(database, "new", n=len(fans)).keys()) > 0.7 * len(fans) > 3


def test_a_next_volume_goes_to_those_who_have_come_so_far(readers, database):
    for volume in range(3):
        readers.change(f"travel-09-{volume}", series="s", volume=volume, hidden=volume == 2)
    readers.view("ready", "cooking-00-0", "travel-09-1", kind="purchase")
    readers.view("behind", "travel-09-0", kind="purchase")
    members = found(database, "travel-09-2")
    assert next(iter(members)) == "ready"
    assert members["behind"] < 0.02


def test_a_job_keeps_its_audience_through_merges_and_erasure(readers, database):
    job = finished(readers, items=["crime-01-0"], n=6)
    assert (job["status"], job["audience"]) == (
        "succeeded",
        {"items": ["crime-01-0"], "users": 6, "considered": 90},
    )

    def read(**query):
        return readers.admin.get(f"{PATH}/{job['id']}", params=query).json()

    users = [each["user"] for each in read()["users"]]
    assert users == list(found(database, "crime-01-0", n=6))
    readers.merge(users[5], "=cmd")
    users[5] = "=cmd"
    file = readers.admin.get(f"{PATH}/{job['id']}/file").text
    assert [row["user"] for row in csv.DictReader(file.splitlines())] == [
        user.replace("=", "'=") for user in users
    ]
    readers.erase(users[0])
    readers.merge(users[1], users[2])
    readers.merge(users[3], "account")
    first = read(n=2)
    rest = read(offset=first["next_offset"])
    assert [each["user"] for each in first["users"] + rest["users"]] == [users[2], "account", *users[4:]]
    for left in (4, 0):
        prune_audiences(database)
        assert len(rows_of(database, audience_members)) == left
        with database.write() as connection:
            connection.execute(jobs.delete())


def test_someone_who_is_erased_during_the_search_is_not_written(readers, database, monkeypatch):
    best, pages_of_lists = next(iter(found(database, "crime-01-0"))), audience.pages_of_lists

    def erasing(*given):
        yield from pages_of_lists(*given)
        readers.erase(best)

    monkeypatch.setattr(audience, "pages_of_lists", erasing)
    assert best not in found(database, "crime-01-0")


def test_what_cannot_have_an_audience_says_why(readers):
    for body in (
        {"items": ["unheard-of"]},
        {"items": []},
        {"items": ["crime-01-0"], "exclude_events": ["bye"]},
    ):
        assert readers.admin.post(PATH, json=body).status_code == 422
    readers.post("items", items=[{"item": "blank"}])
    assert (
        "nothing says who would want 'blank'"
        in finished(readers, items=["crime-01-0", "blank"])["error"]["detail"]
    )


def test_it_needs_a_model(untrained):
    assert untrained.admin.post(PATH, json={"items": ["crime-01-0"]}).status_code == 409


@pytest.mark.processes
def test_the_command_and_several_processes_find_the_same(
    readers, database, database_url, tmp_path, monkeypatch
):
    path, items = tmp_path / "mail.csv", ["crime-01-0", "poetry-00-0"]
    done = run_foretaste(
        "export", "audience", path, "--items", ", ".join(items), "--n", 5, database_url=database_url
    )
    assert done.stdout == f"Wrote the keenest 5 of 90 users to {path}.\n"
    monkeypatch.setattr(list_processes, "USERS_PER_PROCESS", 2)
    monkeypatch.setattr(list_processes, "core_count", lambda: 2)
    members = found(database, *items, n=5)
    assert list(csv.reader(path.read_text().splitlines())) == [
        ["user", "position", "score"],
        *([user, str(n), repr(members[user])] for n, user in enumerate(members, 1)),
    ]
