"""Merging and erasing users, with events and all else that they have."""

from tests.app.events.support import TIME, counts, event, items_of, send
from tests.app.imports.test_uploads import finished, upload

LATER = "2025-02-01T00:00:00Z"
NOTHING = {"events": 0, "ratings": 0, "answers": 0, "picks": 0, "traits": 0, "questionnaires": 0}


def merge(client, source, target):
    return client.post("/v1/user-merges", json={"from": source, "into": target})


def rate(client, *rows):
    rows = [dict(zip(("user", "item", "rating", "timestamp"), row, strict=False)) for row in rows]
    client.post("/v1/ratings", json={"ratings": rows}).raise_for_status()


def ratings_of(client, user):
    return {each["item"]: each["rating"] for each in client.get(f"/v1/users/{user}").json()["ratings"]}


def test_all_that_a_user_had_moves_and_later_writes_follow(client, admin):
    admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1})
    send(
        client,
        event("ann", "a", timestamp=TIME),
        *(event("visit", item, timestamp=TIME) for item in "abcdef"),
    )
    rate(
        client,
        ("ann", "a", 1, LATER),
        ("visit", "a", 2, TIME),
        ("ann", "b", 1, TIME),
        ("visit", "b", 2, LATER),
    )
    rate(client, ("ann", "c", 3, TIME))
    path = f"/v1/questionnaires/{client.post('/v1/questionnaires', json={'user': 'visit'}).json()['id']}"
    answers = [{"item": "c", "rating": 5}, {"item": "d", "rating": None}]
    client.post(f"{path}/answers", json={"answers": answers, "picks": [{"item": "e", "picked": True}]})

    moved = {"events": 5, "ratings": 2, "answers": 1, "picks": 1, "traits": 0, "questionnaires": 1}
    assert merge(client, "visit", "ann").json() == {"user": "ann", **moved}
    assert merge(client, "visit", "ann").json() == {"user": "ann", **NOTHING}
    ann = client.get("/v1/users/ann").json()
    assert client.get("/v1/users/visit").json() == ann | {"user": "visit", "merged_into": "ann"}
    assert (ann["answers"], ann["picks"]) == ([answers[1]], [{"item": "e", "picked": True}])
    assert ratings_of(client, "ann") == {"a": 1, "b": 2, "c": 5}
    assert (items_of(client, "ann"), counts(admin)) == ("abcdef", {"view": 6})
    listed = client.post("/v1/recommendations", json={"user": "visit"}).json()["recommendations"]
    assert not {"a", "b", "c"} & {each["item"] for each in listed}

    client.delete(f"{path}/answers/c").raise_for_status()
    assert send(client, event("visit", "b", timestamp=TIME), event("visit", "g")) == (1, 1)
    rate(client, ("visit", "g", 4))
    client.put(f"{path}/user", json={"user": "visit"}).raise_for_status()
    started = client.post("/v1/questionnaires", json={"user": "visit", "interests": ["Horror"]}).json()
    client.post(f"/v1/questionnaires/{started['id']}/answers", json={"answers": [{"item": "f", "rating": 2}]})
    assert items_of(client, "ann") == "abcdefg"
    assert ratings_of(client, "ann") == {"a": 1, "b": 2, "c": 3, "f": 2, "g": 4}
    assert client.get("/v1/users/ann").json()["interests"] == ["Horror"]


def test_chains_follow_and_no_merge_joins_two_accounts_by_accident(client):
    send(client, *(event(user, user) for user in "abcd"))
    merge(client, "a", "b")
    merge(client, "b", "c")
    assert merge(client, "c", "a").json() == merge(client, "a", "b").json() == {"user": "c", **NOTHING}
    refused = merge(client, "a", "d")
    assert (refused.status_code, refused.json()["code"]) == (409, "already_merged")
    assert merge(client, "d", "d").json()["errors"][0]["field"] == "into"
    assert merge(client, "", "d").json()["errors"][0]["field"] == "from"
    assert merge(client, "d", "a").json() == NOTHING | {"user": "c", "events": 1}
    send(client, event("a", "e"))
    assert [items_of(client, user) for user in "abcd"] == ["abcde"] * 4


def test_erasing_any_id_of_a_merged_user_erases_all_and_frees_the_ids(client, admin):
    for erased in ("ann", "visit"):
        send(client, event("ann"), event("visit", id="1"), event("bob"))
        merge(client, "visit", "ann")
        assert client.delete(f"/v1/users/{erased}").status_code == 204
        assert items_of(client, "ann") == items_of(client, "visit") == ""
        send(client, event("visit", "b"))
        assert (items_of(client, "ann"), items_of(client, "visit")) == ("", "b")
    assert counts(admin) == {"view": 3}


def test_imports_follow_a_merge_and_cannot_bring_an_erased_id_back(admin, database):
    ratings, events = (
        "user,item,rating\nbob,a,1\nann,b,2\nvisit,a,5\nvisit,b,3\n",
        "user,item\nvisit,a\nbob,b\n",
    )
    merge(admin, "visit", "ann")
    finished(admin, database, upload(admin, ratings))
    finished(admin, database, upload(admin, events, kind="events"))
    assert (ratings_of(admin, "ann"), ratings_of(admin, "bob")) == ({"a": 5, "b": 3}, {"a": 1})
    assert items_of(admin, "ann") == "a"

    waiting = upload(admin, events, kind="events")
    admin.delete("/v1/users/ann")
    assert finished(admin, database, waiting)["status"] == "succeeded"
    assert items_of(admin, "visit") == ""
