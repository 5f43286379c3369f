"""Synonyms, and the searches that found nothing."""

from threading import Event

import pytest
import sqlalchemy as sa

from app.core.values import now
from app.placements.batches import new_list_id
from app.placements.misses import Miss, write_misses
from app.placements.purging import purge_placements
from app.placements.tables import missed_searches
from app.serving.live import Live
from models.data.profile import DAY
from tests.app.search.support import ids

SYNONYMS = "/v1/admin/synonyms"


def missed(admin, **query):
    found = admin.get("/v1/admin/missed-searches", params=query).raise_for_status().json()["queries"]
    return [(each["query"], each["searches"], each["users"]) for each in found]


def stored(database):
    with database.read() as connection:
        return connection.scalars(sa.select(missed_searches.c.query).order_by(missed_searches.c.query)).all()


def test_synonyms_apply_at_once_and_in_other_processes(shop, admin, client, search, database):
    other = Live(database, language="english")
    other.refresh()
    assert (admin.get(SYNONYMS).json(), search("couch")["total"]) == ({"synonyms": [], "revision": 0}, 0)
    written = admin.put(SYNONYMS, json={"synonyms": [[" Couch ", "sofa"], ["1,5 l", "large"]]}).json()
    assert (
        written
        == admin.get(SYNONYMS).json()
        == {"synonyms": [["Couch", "sofa"], ["1,5 l", "large"]], "revision": 1}
    )
    assert (search("couches")["total"], ids(search("large milk"))) == (2, ["milk"])
    other.refresh()
    assert other.snapshot.synonyms.of(["sofa"]) == [("couch",), ("sofa",)]
    assert admin.put(SYNONYMS, json={"synonyms": [], "revision": 0}).status_code == 409
    assert client.put(SYNONYMS, json={"synonyms": []}).status_code == 403
    admin.put(SYNONYMS, json={"synonyms": [], "revision": 1}).raise_for_status()
    assert search("couch")["total"] == 0


@pytest.mark.parametrize(
    "group", [["alone"], ["a", ""], ["a", "?!"], ["a, b", "c"], ["a", "b " * 9], ["a"] * 51, "a"]
)
def test_a_bad_group_is_refused_by_its_place(admin, group):
    reply = admin.put(SYNONYMS, json={"synonyms": [["tv", "telly"], group]})
    assert (reply.status_code, reply.json()["errors"][0]["field"][:11]) == (422, "synonyms[1]")


def test_the_commonest_missed_searches_come_first(shop, admin, search, box):
    ask = box()
    for user in ("u1", "u2", None):
        search("Garden  GNOME", user=user)
    for query in ("tram", "tramp", "trampoline", "trampol"):  # typed, and partly taken back
        ask(query)
    for query, more in (
        ("sofa", {}),
        ("sfoa", {}),
        ("", {"candidates": []}),
        ("sofa", {"offset": 5}),
        ("leather sofa", {}),
    ):
        search(query, **more)
    admin.post(
        "/v1/admin/placement-previews", json={"placement": {"kind": "search"}, "request": {"query": "trial"}}
    )
    assert missed(admin) == [("garden gnome", 3, 2), ("trampoline", 1, 1)]
    ask("trampolines")
    assert missed(admin, n=2)[1] == ("trampolines", 1, 1)
    assert missed(admin, found="part") == [("leather sofa", 1, 0)]


def test_a_query_that_goes_on_to_find_something_was_no_miss_and_is_not_stored(shop, admin, search, database):
    search("04012345", user="ada")
    search("sofaxylo", user="bob")
    assert len(missed(admin)) == 2
    search("0401234567890", user="ada")
    search("sofa", user="bob")
    assert (missed(admin), stored(database)) == ([("sofaxylo", 1, 1)], ["sofaxylo"])


def test_queries_follow_a_merge_and_are_erased_with_their_user(shop, admin, client, search, database):
    for query, user in (("gnome", "guest"), ("yacht", "ada"), ("kite", "bob")):
        search(query, user=user)
    missed(admin)
    client.post("/v1/user-merges", json={"from": "guest", "into": "ada"}).raise_for_status()
    search("yacht", user="guest")
    assert missed(admin)[0] == ("yacht", 2, 1)
    with client.app.state.recorder._flushing:  # so that it is still in the buffer
        search("unstored", user="guest")
        client.delete("/v1/users/ada").raise_for_status()
    assert (missed(admin), stored(database)) == ([("kite", 1, 1)], ["kite"])


def test_queries_expire_no_later_than_events(admin, database):
    misses = [
        Miss(new_list_id(now() - days * DAY - 1), "ada", f"{days:02} days", False) for days in (0, 8, 30)
    ]
    with database.write() as connection:
        write_misses(connection, misses)
    assert [len(missed(admin, days=days)) for days in (7, 30)] == [1, 2]
    purge_placements(database, Event())
    assert stored(database) == ["00 days", "08 days"]
    purge_placements(database, Event(), event_days=7)
    assert stored(database) == ["00 days"]
