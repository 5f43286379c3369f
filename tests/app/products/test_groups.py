"""A group is one product in learning, in reasons, in questionnaires and in reports."""

import pytest

from app.events.locks import settled_arrival
from app.events.totals import data_revision
from app.placements import summing
from tests.app.products.conftest import event
from tests.app.support import bearer

SIZES = ("shirt-s", "shirt-m", "shirt-l")


@pytest.fixture
def clothes(store):
    """Whoever buys a shirt, in any size, buys the tie. More people buy the boots than any one size."""
    others = {item: {} for item in ("tie", "boots", "socks", "hat")}
    sizes = {item: {"group": "shirt", "attributes": {"size": item[-1]}} for item in SIZES}
    store.stock(others | sizes)
    store.send(
        [event(f"s{n}", item, n % 9) for n in range(30) for item in (SIZES[min(n % 4, 2)], "tie")]
        + [event(f"b{n}", item, n % 9) for n in range(20) for item in ("boots", "socks")]
    )
    return store


def test_learning_pools_the_members_and_a_list_shows_the_best_seller(clothes):
    model = clothes.train()
    assert sorted(model.people.tolist()) == [20, 20, 30, 30]
    assert {*clothes.ids(n=2)} == {"shirt-l", "tie"}
    clothes.stock({"shirt-xl": {"group": "shirt"}})
    for size in (*SIZES, "shirt-xl"):
        first, *others = clothes.entries(events=[{"item": size}])
        assert (first["item"], first["why"], first["because"][0]["item"]) == ("tie", "similar", size)
        assert not any(each["group"] for each in others)
        reply = clothes.post("similar-items", item=size, grouped=False)
        assert (reply["known"], {each["item"] for each in reply["items"]}) == (
            True,
            {"tie", "boots", "socks", "hat"},
        )


def test_a_visible_member_takes_the_place_of_a_hidden_or_deleted_one(clothes):
    clothes.train()
    clothes.change("shirt-l", hidden=True)
    assert clothes.ids("similar-items", item="tie", n=1) == ["shirt-m"]
    assert clothes.ids("similar-items", item="tie", where={"size": "l"}) == ["shirt-m"]
    assert clothes.ids("buy-again", user="s2", exclude=["tie"]) == ["shirt-m"]
    assert clothes.entries(events=[{"item": "shirt-l"}])[0]["because"] == [
        {"item": "shirt-m", "title": "shirt-m", "type": "view"}
    ]
    for item in ("shirt-l", "shirt-m"):  # the version knows the group by the first
        clothes.client.delete(f"/v1/items/{item}").raise_for_status()
    assert clothes.ids("similar-items", item="tie", n=1) == ["shirt-s"]


def test_a_person_is_offered_their_own_size_again(clothes):
    clothes.train()
    assert "shirt-s" in clothes.ids("buy-again", user="s0")
    assert "shirt-s" in clothes.ids(user="s0", exclude_events=[])


def test_a_change_of_group_makes_a_retrain_due_and_members_can_be_listed(clothes):
    def revision():
        with clothes.database.read() as connection:
            return data_revision(connection)

    before = revision()
    clothes.change("hat", series="Hats", volume=1)
    assert revision() == before
    clothes.change("hat", group="shirt")
    assert revision() > before
    assert [each["item"] for each in clothes.client.get("/v1/items?group=shirt").json()["items"]] == [
        "hat",
        *sorted(SIZES),
    ]


def test_ratings_of_editions_are_one_rating_of_the_book(store, trained):
    store.stock({"i0": {"group": "book"}, "audio": {"group": "book"}})
    store.post(
        "ratings",
        ratings=[{"user": "u0", "item": "audio", "rating": 1}, {"user": "zed", "item": "audio", "rating": 5}],
    )
    for _ in ("before and after a training", "as one product"):
        replies = [
            store.post("predictions", ratings=[{"item": own, "rating": 5}], items=["i2", "i0", "audio"])
            for own in ("i0", "audio")
        ]
        assert replies[0] == replies[1]
        assert replies[0]["unknown_items"] == []
        assert replies[0]["predictions"][1] | {"item": "audio"} == replies[0]["predictions"][2]
        assert len(store.train().items) == len(trained.items)


def test_a_questionnaire_asks_about_a_group_once(store, trained):
    store.stock({f"i{n}": {"group": f"g{n // 4}"} for n in range(20)})
    state, asked = store.post("questionnaires", max_questions=20), []
    path = f"questionnaires/{state['id']}"
    assert len(store.client.get(f"/v1/{path}/items?q=i").json()["items"]) == 5
    # A rating of another member, found by search, settles the pending question.
    [pending] = state["questions"]
    sibling = f"i{int(pending['item'][1:]) ^ 1}"
    state = store.post(f"{path}/answers", answers=[{"item": sibling, "rating": 5}])
    while not state["done"]:
        [question] = state["questions"]
        asked.append(question["group"])
        state = store.post(f"{path}/answers", answers=[{"item": question["item"], "rating": None}])
    assert sorted([pending["group"], *asked]) == [f"g{n}" for n in range(5)]


@pytest.mark.parametrize("is_click_late", [False, True])
def test_a_click_on_one_size_and_a_purchase_of_another_is_credited(clothes, is_click_late):
    clothes.place("home", public=True, candidates=["shirt-m"])
    headers = bearer(clothes.post("visitor-tokens", user="ada")["token"])
    served = clothes.client.post("/v1/placements/home", json={}, headers=headers).json()["recommendation"]
    clothes.client.app.state.recorder.flush()
    steps = [
        [event("ada", "shirt-m", 20, "click", recommendation=served)],
        [event("ada", "shirt-s", 21), event("ada", "hat", 21)],
        [event("bob", "shirt-l", 21, "cart", recommendation=served)],
    ]
    for events in steps[::-1] if is_click_late else steps:
        clothes.send(events)
        assert summing.catch_up(clothes.database, settled_arrival(clothes.database), 60)
    [variant] = clothes.admin.get("/v1/admin/placements/home/report").json()["variants"]
    assert {name: own["count"] for name, own in variant["events"].items()} == {
        "click": 1,
        "purchase": 1,
        "cart": 1,
    }
