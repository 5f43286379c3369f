from concurrent.futures import ThreadPoolExecutor

import pytest

from app.core.values import MAX_LIST_LENGTH
from app.ratings import rescaling as scale

STARS = {"min": 1, "max": 5, "step": 1}


@pytest.fixture
def stars(admin):
    assert admin.put("/v1/admin/scale", json=STARS).json() == STARS | {"values": [1, 2, 3, 4, 5]}


def write(client, *ratings):
    reply = client.post("/v1/ratings", json={"ratings": ratings})
    assert reply.status_code == 200, reply.text
    return {outcome: count for outcome, count in reply.json().items() if count}


def rating(value, day=None, user="u", item="a"):
    return {"user": user, "item": item, "rating": value, "timestamp": day and f"2025-01-{day:02}T00:00:00Z"}


def stored(client, user="u"):
    return {row["item"]: row["rating"] for row in client.get(f"/v1/users/{user}").json()["ratings"]}


def test_ratings_need_a_scale(client, admin):
    for reply in (client.post("/v1/ratings", json={"ratings": [rating(4)]}), admin.get("/v1/admin/scale")):
        assert (reply.status_code, reply.json()["code"]) == (409, "no_scale")


def test_write_order(client, stars):
    for row, outcome, kept in [
        (rating(3, day=5), "added", 3),
        (rating(3, day=5), "unchanged", 3),
        (rating(1, day=4), "stale", 3),
        (rating(None, day=4), "stale", 3),
        (rating(4, day=5), "updated", 4),
        (rating(4, day=9), "updated", 4),
        (rating(5, day=8), "stale", 4),
        (rating(2), "updated", 2),
        (rating(1, day=1), "updated", 1),
        (rating(None), "deleted", None),
        (rating(None), "unchanged", None),
    ]:
        assert write(client, row) == {outcome: 1}, row
        assert stored(client).get("a") == kept


def test_a_time_in_the_future_does_not_freeze_a_rating(client, stars):
    write(client, rating(1) | {"timestamp": "2999-01-02T00:00:00Z"})
    assert write(client, rating(2) | {"timestamp": "2999-01-01T00:00:00Z"}) == {"stale": 1}
    assert write(client, rating(3, day=1)) == {"updated": 1}


def test_a_repeated_write_keeps_the_source_and_a_new_rating_is_volunteered(client, stars):
    for row, source in (
        (rating(3) | {"source": "asked"}, "asked"),
        (rating(3), "asked"),
        (rating(4), "volunteered"),
    ):
        write(client, row)
        assert client.get("/v1/users/u").json()["ratings"][0]["source"] == source


def test_one_request_follows_the_same_order(client, stars):
    assert write(client, rating(1, 2), rating(2, 3), rating(3, 1)) == {"added": 1, "updated": 1, "stale": 1}
    assert stored(client) == {"a": 2}


def test_a_user_is_read_and_erased(client, stars):
    odd = 'a "b"\\ é😀'
    row = {"user": "a/b", "item": odd, "rating": 4, "timestamp": "2025-01-31T10:30:00.000001+01:00"}
    write(client, row, rating(2, user=7, item=7))
    assert write(client, row, rating(2, user="7", item="7")) == {"unchanged": 2}
    assert client.get("/v1/users/a%2Fb").json() == {
        "user": "a/b",
        "ratings": [
            {"item": odd, "rating": 4, "timestamp": "2025-01-31T09:30:00.000001Z", "source": "volunteered"}
        ],
        "answers": [],
        "picks": [],
        "interests": [],
        "traits": {},
        "events": [],
        "merged_into": None,
    }
    assert [client.delete("/v1/users/a/b").status_code for _ in range(2)] == [204, 204]
    assert (stored(client, "a/b"), stored(client, "7")) == ({}, {"7": 2})
    assert client.get("/v1/items/7").json()["title"] is None


def test_the_longest_request_is_safe_to_repeat(client, stars):
    rows = [rating(3, user=number % 100, item=number) for number in range(MAX_LIST_LENGTH)]
    assert write(client, *rows) == {"added": len(rows)}
    assert write(client, *rows) == {"unchanged": len(rows)}


def test_writers_take_turns(client, stars):
    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(lambda k: write(client, rating(3), rating(4, item=k)), range(24)))
    assert sum(each["added"] for each in counts) == len(stored(client)) == 25


def test_the_scale_changes_only_on_request_and_if_all_ratings_fit(client, admin, stars):
    refused = client.post("/v1/ratings", json={"ratings": [rating(4.5)]}).json()
    assert refused["code"] == "off_scale"
    assert "PUT /v1/admin/scale" in refused["detail"]

    halves = admin.put("/v1/admin/scale", json=STARS | {"step": 0.5}).json()
    assert write(client, rating(4.5)) == {"added": 1}
    assert admin.put("/v1/admin/scale", json=STARS).json()["code"] == "scale_conflict"
    assert admin.put("/v1/admin/scale", json={"min": 5, "max": 1, "step": 1}).status_code == 422
    assert admin.get("/v1/admin/scale").json() == halves == admin.put("/v1/admin/scale", json=halves).json()
    assert len(admin.put("/v1/admin/scale", json=STARS | {"step": None}).json()["values"]) == 21


@pytest.mark.parametrize(("meanwhile", "status"), [(4, 200), (4.5, 409)])
def test_writers_go_on_while_a_narrower_scale_is_checked(client, admin, monkeypatch, meanwhile, status):
    admin.put("/v1/admin/scale", json=STARS | {"step": 0.5})
    check = scale.check_stored_ratings_fit

    def check_and_write(*arguments):
        check(*arguments)
        assert write(client, rating(meanwhile)) == {"added": 1}
        monkeypatch.undo()
        assert admin.put("/v1/admin/scale", json=STARS).status_code == status  # as after a double click

    monkeypatch.setattr(scale, "check_stored_ratings_fit", check_and_write)
    assert admin.put("/v1/admin/scale", json=STARS).status_code == status
    assert meanwhile in admin.get("/v1/admin/scale").json()["values"]
