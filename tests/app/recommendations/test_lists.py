import pytest

from app.serving import lists
from app.serving.index import Filters
from app.training.service import train_and_store
from models.data.options import TrainingOptions
from models.data.profile import Profile
from tests.app.support import ITEMS, invented_ratings

FIELDS = {"item", "title", "subtitle", "url", "image_url", "categories", "group", "score", "why"}
EVEN_TASTE = {"i0": 5, "i2": 5, "i4": 5, "i1": 1, "i3": 1}


def entries(ratings):
    return [{"item": item, "rating": rating} for item, rating in ratings.items()]


def recommended(client, **body):
    reply = client.post("/v1/recommendations", json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()["recommendations"]


def ids(rows):
    return [row["item"] for row in rows]


def reasons(rows):
    return {reason["item"] for row in rows for reason in row["because"]}


@pytest.fixture(params=["model", "day one"])
def shop(request, client, admin):
    """`ITEMS` with ratings and three items without, all in the category `all`; with a model or none."""
    if request.param == "model":
        request.getfixturevalue("trained")
        client.app.state.live.refresh()
    else:
        admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1})
        rows = [{"user": user, "item": item, "rating": rating} for user, item, rating in invented_ratings()]
        client.post("/v1/ratings", json={"ratings": rows})
    client.post("/v1/items", json={"items": [{"item": i, "categories": ["all"]} for i in [*"cab", *ITEMS]]})
    return client


def test_a_list_follows_taste_and_gives_the_predicted_ratings(client, trained):
    client.put("/v1/items/new", json={})
    rows = recommended(client, ratings=entries(EVEN_TASTE), n=100)
    assert all(row.keys() == FIELDS | {"rating", "because", "interests"} for row in rows)
    assert all(ITEMS.index(item) % 2 == 0 for item in ids(rows[:5]))
    predicted = trained.predict(Profile(EVEN_TASTE), ids(rows)).mean
    assert [row["rating"] for row in rows] == pytest.approx(predicted, rel=1e-5)
    assert len(recommended(client)) == 10


def test_reasons_are_liked_items_that_are_still_listed(client, trained):
    client.post("/v1/items", json={"items": [{"item": item, "title": item.upper()} for item in ITEMS]})
    rows = recommended(client, ratings=entries(EVEN_TASTE))
    assert reasons(rows) == {"i0", "i2", "i4"}
    assert all(each["title"] == each["item"].upper() for row in rows for each in row["because"])

    snapshot = client.app.state.live.snapshot
    limited = lists.recommendations(snapshot, Profile(EVEN_TASTE), Filters(), 10, 0, reasons_from=["i2"])[
        "recommendations"
    ]
    assert (ids(limited), reasons(limited)) == (ids(rows), {"i2"})

    client.put("/v1/items/i0", json={"hidden": True})
    client.delete("/v1/items/i2")
    assert reasons(recommended(client, ratings=entries(EVEN_TASTE))) == {"i4"}


@pytest.mark.parametrize("filters", [{}, {"categories": ["all"]}, {"candidates": [*ITEMS, *"abc", "odd"]}])
def test_pages_hold_each_eligible_item_once_and_in_order(shop, filters):
    shop.put("/v1/items/i2", json={"hidden": True, "categories": ["all"]})
    shop.delete("/v1/items/i3")
    body = {
        "ratings": entries({"i0": 5, "b": 4}),
        "answers": entries({"i1": 1, "i5": None}),
        "exclude": ["i4", "unknown"],
        **filters,
    }
    whole = recommended(shop, **body, n=1000)
    assert sorted(ids(whole[:-2])) == sorted(ITEMS[5:])
    assert ids(whole[-2:]) == ["a", "c"]
    assert whole[:-2] == sorted(whole[:-2], key=lambda row: (-row["score"], row["item"]))
    for n in (1, 4):
        for offset in (*range(len(whole) + 1), 10**9):
            assert ids(recommended(shop, **body, n=n, offset=offset)) == ids(whole[offset : offset + n])


def test_filters_may_leave_little_or_nothing(shop):
    assert recommended(shop, candidates=[]) == recommended(shop, categories=["none"]) == []
    assert ids(recommended(shop, candidates=["c", "a"])) == ["a", "c"]


def test_a_users_stored_ratings_count(shop):
    stored = {item: rating for user, item, rating in invented_ratings() if user == "u0"}
    assert recommended(shop, user="u0") == recommended(shop, ratings=entries(stored))
    assert recommended(shop, user="nobody") == recommended(shop)


def test_an_item_that_a_user_does_not_know_is_recommended_but_not_asked(shop):
    started = shop.post("/v1/questionnaires", json={"user": "newcomer"}).json()
    item = started["questions"][0]["item"]
    shop.post(f"/v1/questionnaires/{started['id']}/answers", json={"answers": entries({item: None})})
    body = {"user": "newcomer", "candidates": [item]}
    assert shop.post("/v1/questions", json=body).json()["questions"] == []
    assert ids(recommended(shop, **body)) == [item]
    assert recommended(shop, **body, ratings=entries({item: 3})) == []


def test_nothing_is_worth_asking_once_all_is_answered(shop):
    snapshot = shop.app.state.live.snapshot
    assert lists.worth_asking(snapshot, Profile(), Filters())
    assert not lists.worth_asking(snapshot, Profile({}, dict.fromkeys([*ITEMS, *"abc"])), Filters())


def test_similar_items(client, trained):
    def similar(**body):
        return client.post("/v1/similar-items", json=body).json()

    client.put("/v1/items/new", json={})
    client.put("/v1/items/i2", json={"hidden": True})
    reply = similar(item="i0", exclude=["i1"], n=100)
    assert (reply["model_version"], reply["known"], reply["items"][0].keys()) == (1, True, FIELDS)
    assert sorted(ids(reply["items"][:-1])) == sorted(ITEMS[3:])
    assert reply["items"][-1]["item"] == "new"
    # Every user here has 12 ratings, and so the same weight.
    interest = {item: {} for item in ITEMS}
    for user, item, rating in invented_ratings():
        interest[item][user] = 1 if rating >= 4 else 0.1 if rating <= 2 else 0.3

    def common(first, second):
        return sum(value * interest[second].get(user, 0) for user, value in interest[first].items()) / 12**0.5

    nearness = {item: round(common("i0", item) / (common(item, item) + 1) ** 0.5, 5) for item in ITEMS[3:]}
    assert [nearness[item] for item in ids(reply["items"][:-1])] == sorted(nearness.values(), reverse=True)
    assert len(similar(item="i0")["items"]) == 10

    reply = similar(item="new", n=100)
    assert (reply["known"], sorted(ids(reply["items"]))) == (False, sorted(set(ITEMS) - {"i2"}))


def test_before_the_first_model(client, admin):
    assert client.post("/v1/recommendations", json={}).json() == {
        "model_version": None,
        "personal": False,
        "recommendations": [],
    }
    refused = client.post("/v1/similar-items", json={"item": "a"})
    assert (refused.status_code, refused.json()["code"]) == (503, "no_model")

    admin.put("/v1/admin/scale", json={"min": 0, "max": 1, "step": 1})
    pairs = [("u", "d"), ("v", "d"), ("v", "c"), ("w", "b")]
    client.post("/v1/ratings", json={"ratings": [{"user": u, "item": i, "rating": 1} for u, i in pairs]})
    rows = [(row["item"], row["score"], row["rating"], row["because"]) for row in recommended(client)]
    assert rows == [("d", 2, None, []), ("b", 1, None, []), ("c", 1, None, [])]


@pytest.mark.parametrize("body", [{"n": 0}, {"n": 1001}, {"offset": -1}, {"offset": 10**30}, {"offset": "1"}])
def test_a_bad_page_is_refused(client, body):
    assert client.post("/v1/recommendations", json=body).json()["errors"][0]["field"] in body


def test_new_items_get_real_scores_that_follow_their_categories(client, trained, database):
    described = [{"item": i, "categories": ["odd" if int(i[-1]) % 2 else "even"]} for i in ITEMS]
    client.post("/v1/items", json={"items": described})
    train_and_store(database, TrainingOptions(restarts=1), lambda progress: None)
    client.app.state.live.refresh()
    client.post(
        "/v1/items", json={"items": [{"item": kind, "categories": [kind]} for kind in ("odd", "even")]}
    )
    for taste, order in ((EVEN_TASTE, ["even", "odd"]), ({"i1": 5, "i3": 5, "i0": 1}, ["odd", "even"])):
        whole = recommended(client, ratings=entries(taste), n=100)
        new = [row for row in whole if row["item"] in order]
        assert ids(new) == order
        assert [row["score"] for row in whole] == sorted((row["score"] for row in whole), reverse=True)
        assert new[0]["score"] > new[1]["score"] > 0
        assert recommended(client, ratings=entries(taste), candidates=order[1:]) == new[1:]
