import numpy as np
import pytest

from models.data.profile import Profile
from models.ranking.onboarding import STRATEGIES
from tests.app.support import ITEMS, invented_ratings


def entries(ratings):
    return [{"item": item, "rating": rating} for item, rating in ratings.items()]


def predict(client, **body):
    reply = client.post("/v1/predictions", json={"items": ["i6", "i7"], **body})
    assert reply.status_code == 200, reply.text
    return reply.json()


def asked(client, **body):
    reply = client.post("/v1/questions", json={"n": 50, **body})
    assert reply.status_code == 200, reply.text
    return [question["item"] for question in reply.json()["questions"]]


def test_predictions_are_the_models_in_request_order(client, trained):
    ratings, items = {"i0": 5, "i2": 5, "i1": 1, "strange": 3}, ["i7", "new", "i6", "i7"]
    reply = predict(client, ratings=entries(ratings), items=items)
    assert (reply["model_version"], reply["unknown_items"]) == (1, ["strange"])
    assert reply["scale"] == {"min": 1, "max": 5, "step": 1, "values": [1, 2, 3, 4, 5]}
    rows = reply["predictions"]
    assert [(row["item"], row["known"]) for row in rows] == [(item, item != "new") for item in items]
    expected = trained.predict(Profile(ratings), items)
    for field, column in {"rating": "mean", "median": "median", "std": "std"}.items():
        np.testing.assert_allclose([row[field] for row in rows], getattr(expected, column))
    np.testing.assert_allclose([row["probabilities"] for row in rows], expected.probabilities)
    assert rows[2]["rating"] > rows[0]["rating"]
    assert predict(client, items=[])["predictions"] == []


def test_later_parts_of_a_profile_win_but_null_removes_nothing(client, trained):
    stored = {item: rating for user, item, rating in invented_ratings() if user == "u0"}
    first, second, third = list(stored)[:3]
    answers = entries({second: 3, third: None}) + entries({second: None})
    combined = predict(client, user="u0", ratings=entries({first: 3, second: 1}), answers=answers)
    assert combined == predict(client, ratings=entries(stored | {first: 3}), answers=entries({second: 3}))
    assert combined != predict(client, user="u0")
    assert predict(client, user="nobody") == predict(client)


def test_a_widened_scale_folds_in_as_the_nearest_value(client, admin, trained):
    body = {"answers": entries({"i0": 7}), "items": ["i6"]}
    assert client.post("/v1/predictions", json=body).json()["errors"][0]["field"] == "answers[0].rating"
    admin.put("/v1/admin/scale", json={"min": 1, "max": 10, "step": 1})
    reply = predict(client, answers=entries({"i0": 7}))
    assert reply == predict(client, answers=entries({"i0": 5}))
    assert reply["scale"] == {"min": 1, "max": 10, "step": 1, "values": [1, 2, 3, 4, 5]}


def test_every_strategy_asks_each_eligible_item_once(client, trained):
    client.put("/v1/items/i2", json={"hidden": True})
    client.delete("/v1/items/i3")
    client.post("/v1/items", json={"items": [{"item": item} for item in ("b", "a", "c")]})
    profile = {"ratings": entries({"i0": 5}), "answers": entries({"i1": None, "c": None})}
    for strategy in STRATEGIES:
        items = asked(client, **profile, exclude=["i4", "unknown"], strategy=strategy)
        assert sorted(items[:-2]) == sorted(ITEMS[5:])
        assert items[-2:] == ["a", "b"]
    assert asked(client, n=1) == asked(client)[:1]


@pytest.mark.parametrize("with_model", [True, False])
def test_filters(request, client, with_model):
    if with_model:
        request.getfixturevalue("trained")
        client.app.state.live.refresh()
    categories = {"i0": ["x"], "i1": ["x", "y"], "i2": ["z"], "new": ["x", "y"]}
    client.post("/v1/items", json={"items": [{"item": k, "categories": v} for k, v in categories.items()]})
    assert sorted(asked(client, categories=["x", "y", "unknown"])) == ["i0", "i1", "new"]
    assert sorted(asked(client, categories=["x"], candidates=["i1", "i2", "new", "unknown"])) == ["i1", "new"]
    assert asked(client, candidates=[]) == []
    assert asked(client, categories=[]) == asked(client)

    client.put("/v1/items/i0", json={"title": "Moved", "categories": ["w"]})
    assert "i0" not in asked(client, categories=["x"])
    (question,) = client.post("/v1/questions", json={"categories": ["w"]}).json()["questions"]
    assert question.keys() == {
        "item",
        "title",
        "subtitle",
        "url",
        "image_url",
        "categories",
        "group",
        "score",
    }
    assert (question["title"], question["categories"]) == ("Moved", ["w"])


def test_before_the_first_model(client, admin):
    assert client.post("/v1/questions", json={}).json() == {
        "model_version": None,
        "scale": None,
        "questions": [],
    }
    assert client.get("/readyz").json() == {"status": "ok", "model_version": None}
    refused = client.post("/v1/predictions", json={"items": ["a"]})
    assert (refused.status_code, refused.json()["code"]) == (503, "no_model")

    admin.put("/v1/admin/scale", json={"min": 0, "max": 1, "step": 1})
    client.put("/v1/items/a", json={})
    pairs = [("u", "d"), ("v", "d"), ("v", "c"), ("w", "b")]
    client.post("/v1/ratings", json={"ratings": [{"user": u, "item": i, "rating": 1} for u, i in pairs]})
    assert asked(client) == ["d", "b", "c", "a"]
    assert asked(client, candidates=list("abcd")) == ["d", "b", "c", "a"]
    assert asked(client, user="v") == ["b", "a"]
