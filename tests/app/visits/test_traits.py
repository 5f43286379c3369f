"""Where traits come from, what they do to lists, and where they go."""

import pytest
import sqlalchemy as sa

from app.core.database import metadata
from tests.app.visits.conftest import READERS, genres, ids

CRIME, POETRY = {"shelf": "crime"}, {"shelf": "poetry"}


def write(shop, method, user, body):
    return shop.client.request(method, f"/v1/users/{user}/traits", json=body)


def test_put_replaces_and_patch_changes(untrained):
    given = {"country": "DE", "age": 34, "member": True, "tags": ["a"], "categories": "x"}
    assert write(untrained, "PUT", "a%2Fb", given).json() == {"user": "a/b", "traits": given}
    write(
        untrained,
        "PATCH",
        "a%2Fb",
        {"traits": {"member": 1, "country": None, "tags": None, "categories": None}},
    )
    assert repr(untrained.traits("a%2Fb")) == repr({"age": 34, "member": 1})
    assert [write(untrained, "PUT", "a%2Fb", each).json()["traits"] for each in (CRIME, {})] == [CRIME, {}]


def test_a_write_beyond_the_limits_changes_nothing(untrained):
    full = {f"t{n}": n for n in range(100)}
    write(untrained, "PUT", "ann", full).raise_for_status()
    long = dict.fromkeys("abcdefghi", "x" * 2_000)
    for method, body in (("PATCH", {"more": 1}), ("PUT", long), ("PUT", {"a": {"b": 1}}), ("PUT", ["a"])):
        assert write(untrained, method, "ann", body).status_code == 422
    untrained.visitor("ann", traits={"more": 1})
    assert untrained.traits("ann") == full


def test_the_requests_traits_override_the_stored_ones(shop):
    write(shop, "PUT", "ann", CRIME)
    assert genres(shop.ids(user="ann", n=20)) == {"crime"}
    assert genres(shop.ids(user="ann", n=20, traits=POETRY)) == {"poetry"}
    assert shop.ids(user="ann", n=20, traits={"shelf": None}) == shop.ids(n=20)
    assert genres(shop.ids(traits=CRIME, n=3, where={"volume": 3, "categories": {"ne": "poetry"}})) == {
        "crime"
    }
    assert shop.traits("ann") == CRIME


@pytest.mark.parametrize("route", ["recommendations", "questions"])
def test_no_trait_fails_a_list(shop, route):
    odd = [None, [], "DE", {"shelf": {"a": {"b": 1}}}, {"shelf": [1, None]}, {"": 1, "$x": 2, "a\0": "\0"}]
    odd += [{"shelf": "x" * 50_000}, {"shelf": 10**400}, {f"t{n}": n for n in range(200)}]
    for traits in odd:
        assert shop.ids(route, traits=traits, n=20) == shop.ids(route, n=20)


def test_a_token_brings_traits_and_never_shows_them(shop):
    shop.place("home", public=True, n=20)
    headers = shop.visitor("ann", traits=CRIME | {"risk": {"level": "secret"}})
    assert shop.traits("ann") == CRIME | {"risk.level": "secret"}
    reply = shop.client.post("/v1/pages", json={"placements": ["home"]}, headers=headers)
    assert genres(ids(reply.json()["rows"][0])) == {"crime"}
    assert not any(word in reply.text for word in ("shelf", "risk", "secret"))
    for method, path in (("GET", "ann"), ("PATCH", "ann/traits"), ("PUT", "ann/traits")):
        assert shop.client.request(method, f"/v1/users/{path}", json={}, headers=headers).status_code == 403


def test_a_visitor_cannot_find_out_a_trait_by_trying_values(shop):
    shop.place("home", public=True, n=20)
    known, new = shop.visitor("ann", traits=CRIME), shop.visitor("bob")

    def listed(headers, **traits):
        return shop.client.post("/v1/placements/home", json={"traits": traits}, headers=headers).json()[
            "items"
        ]

    assert listed(known) == listed(known, Shelf="poetry") == listed(known, shelf=None) == listed(new, **CRIME)
    assert listed(new) != listed(known)


def test_a_name_is_one_trait_in_any_letter_case(shop):
    write(shop, "PUT", "ann", {"Shelf": "travel"})
    write(shop, "PUT", "guest", {"SHELF": "poetry"})
    write(shop, "PATCH", "ann", CRIME)
    shop.merge("guest", "ann")
    assert shop.traits("ann") == CRIME
    assert shop.ids(user="ann", n=20, traits={"SHELF": None}) == shop.ids(n=20)


def test_a_questionnaires_traits_steer_it_and_become_its_users(shop):
    started = shop.post("questionnaires", traits=CRIME | {"from": "mail"}, steps=["grid"])
    covers = [each["item"] for each in started["questions"]]
    assert (
        covers
        == shop.ids("questions", traits=CRIME, format="grid", n=12)
        != shop.ids("questions", format="grid", n=12)
    )
    assert "mail" not in str(started)
    write(shop, "PUT", "ann", POETRY)
    shop.client.put(f"/v1/questionnaires/{started['id']}/user", json={"user": "ann"}).raise_for_status()
    assert shop.traits("ann") == POETRY | {"from": "mail"}
    shop.post("questionnaires", traits=CRIME, user="ann")
    assert shop.traits("ann") == CRIME | {"from": "mail"}


def test_a_merge_keeps_the_accounts_and_a_merged_token_gets_none(shop):
    shop.place("home", public=True, n=20)
    headers = shop.visitor("guest", traits=POETRY | {"campaign": "spring"})
    write(shop, "PUT", "ann", CRIME)
    assert [shop.merge("guest", "ann")["traits"] for _ in range(2)] == [1, 0]
    shop.visitor("guest", traits=POETRY)  # the next person at that computer
    assert shop.traits("guest") == shop.traits("ann") == CRIME | {"campaign": "spring"}
    assert ids(shop.client.post("/v1/placements/home", json={}, headers=headers).json()) == shop.ids(n=20)


def test_segments_identify_stores_traits(untrained):
    messages = [
        {"type": "identify", "anonymousId": "guest", "context": {"traits": {"device": "phone"}}},
        {
            "type": "identify",
            "anonymousId": "guest",
            "userId": "ann",
            "traits": {"address": {"country": "DE"}},
        },
        {"type": "identify", "userId": "bob", "traits": "none"},
    ]
    counts = untrained.client.post("/v1/sources/segment", json=messages).json()
    assert (counts["merged"], counts["ignored"], counts["invalid"]) == (1, 1, 0)
    assert untrained.traits("ann") == {"address.country": "DE", "device": "phone"}


def test_erasure_leaves_no_trait_anywhere(shop, database):
    def holders():
        with database.read() as connection:
            tables = metadata.tables.values()
            return {own.name for own in tables if "very-own" in str(connection.execute(sa.select(own)).all())}

    shop.post("questionnaires", traits={"mail": "very-own"}, user="guest")
    shop.merge("guest", "ann")
    assert holders() == {"user_traits", "questionnaires"}
    shop.erase("guest")
    assert holders() == set()


def test_training_reads_stored_traits_and_says_which_helped(untrained):
    readers = READERS[:120]
    untrained.send({"user": own.name, "item": item, "type": "view"} for own in readers for item in own.liked)
    messages = [
        {
            "type": "identify",
            "userId": own.name,
            "traits": {"Shelf": own.genre, "email": own.name, "coin": n // 6 % 2},
        }
        for n, own in enumerate(READERS[:150])
    ]
    untrained.client.post("/v1/sources/segment", json=messages).raise_for_status()
    untrained.train()
    found = untrained.admin.get("/v1/admin/models/1").json()["traits"]
    assert [(own["name"], own["people"], own["learnable"], own["helped"]) for own in found] == [
        ("shelf", 120, True, True),
        ("coin", 120, True, False),
        ("email", 120, False, False),
    ]
    assert genres(untrained.ids(user=READERS[121].name, n=15)) == {READERS[121].genre}
