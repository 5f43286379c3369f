import pytest

from tests.app.products.conftest import event
from tests.app.support import bearer

VOLUMES = {"prequel": 0, "two": 2, "novella": 2.5, "four": 4, "seven": 7}


@pytest.fixture
def saga(store, trained):
    """Nobody has had any of them, and the first volume is missing."""
    store.stock({item: {"series": "Saga", "volume": volume} for item, volume in VOLUMES.items()})
    store.stock({"four": {"series": "Saga", "volume": 4, "group": "4"}, "four-audio": {"group": "4"}})
    store.define("purchase")
    return store


def offered(store, **body):
    return [item for item in store.ids(n=100, **body) if not item.startswith("i")]


def test_only_the_next_volume_is_offered(saga):
    assert offered(saga) == ["two"]
    for had, following in [
        ("prequel", ["two"]),
        ("two", ["novella"]),
        ("novella", ["four"]),
        ("four-audio", ["seven"]),
        ("seven", []),
    ]:
        assert offered(saga, events=[{"item": had, "type": "purchase"}]) == following
        assert offered(saga, ratings=[{"item": had, "rating": 1}]) == following
        assert offered(saga, picks=[{"item": had, "picked": True}]) == following
    assert offered(saga, events=[{"item": "four", "type": "view"}]) == ["two"]
    assert len(offered(saga, in_order=False)) == len(VOLUMES)
    assert offered(saga, candidates=["seven"]) == ["seven"]
    assert offered(saga, exclude=["two"]) == []
    saga.change("two", hidden=True)
    assert offered(saga) == ["novella"]
    saga.change("seven", volume=1)
    assert offered(saga) == ["seven"]


def test_views_stand_in_where_there_are_no_purchases(saga):
    saga.define("purchase", role=None)
    assert offered(saga, events=[{"item": "four", "type": "view"}]) == ["seven"]


def test_the_next_volume_leads_for_whoever_liked_the_last(saga):
    saga.send([event("ann", "novella", 1), event("ann", "i3", 2)])
    entries = saga.entries(user="ann")
    assert (entries[0]["item"], entries[0]["why"]) == ("four", "next_in_series")
    assert entries[0]["because"] == [{"item": "novella", "title": "novella", "type": "purchase"}]
    assert [each["score"] for each in entries] == sorted((each["score"] for each in entries), reverse=True)
    assert "four" not in saga.ids(user="ann", ratings=[{"item": "novella", "rating": 2}])
    saga.send([event("ann", "novella", 3, "refund")])
    assert offered(saga, user="ann") == ["two"]


def test_many_series_leave_room_for_other_things(store, trained):
    store.stock({f"{name}{n}": {"series": name, "volume": n} for name in "abcdefgh" for n in (1, 2)})
    entries = store.entries(events=[{"item": f"{name}1"} for name in "abcdefgh"], n=6)
    assert [each["item"] for each in entries[::2]] == ["h2", "g2", "f2"]
    assert "next_in_series" not in {each["why"] for each in entries[1::2]}


@pytest.mark.parametrize("volume", ["3", "third", True, [3]])
def test_a_volume_must_be_a_number(store, volume):
    reply = store.client.put("/v1/items/a", json={"series": "Saga", "volume": volume})
    assert (reply.status_code, "volume" in reply.json()["detail"]) == (422, True)


def test_a_questionnaires_token_is_not_told_of_a_stored_volume(saga):
    saga.send([event("ann", "novella", 1)])
    made = saga.post("questionnaires", user="ann")
    path = f"/v1/questionnaires/{made['id']}/recommendations"
    first = saga.client.get(path, headers=bearer(made["token"])).json()["recommendations"][0]
    assert (first["item"], first["why"], first["because"]) == ("four", "similar", [])
