import csv
from collections import Counter

import pytest
from fastapi.testclient import TestClient

from app.core.errors import DatabaseUnavailable
from app.exports.recommendations import export_recommendations
from app.main import create_app
from app.placements.registry import Served
from app.placements.schemas import Placement
from app.training import store
from tests.app.support import API_KEY, bearer, wait_until

HALVES = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5}]


def test_each_kind_gives_its_plain_routes_list(shop):
    shop.send(*({"user": f"v{n}", "item": f"i{n % 7}", "type": "view"} for n in range(30)))
    rules = {
        "where": {"stock": {"gt": 1}},
        "pin": [{"item": "i19", "position": 2}],
        "attributes": ["stock"],
        "n": 4,
    }
    for kind, body in (
        ("recommendations", {"user": "u1"}),
        ("similar-items", {"item": "i2"}),
        ("trending", {}),
    ):
        shop.define(kind=kind, **rules)
        shop.client.app.state.live.refresh_live_data()
        plain = shop.client.post(f"/v1/{kind}", json=rules | body | {"offset": 1}).json()
        found = shop.ask(**body, offset=1)
        assert found["items"] == plain.get("items", plain.get("recommendations"))
        assert (len(found["items"]), found["variant"], found["model_version"]) == (4, "default", 1)
    shop.define(kind="trending", exclude_events=["view"])
    assert "i0" in set(shop.ids()) - set(shop.ids(user="v0"))


def test_a_request_narrows_the_filters_and_never_widens_them(shop):
    candidates = [f"i{n}" for n in range(15)]
    shop.define(categories=["by2"], where={"stock": {"gte": 2}}, exclude=["i4"], candidates=candidates, n=20)
    allowed = {"i2", "i6", "i8", "i10", "i12", "i14"}
    for further, expected in (
        ({}, allowed),
        ({"categories": [], "exclude": [], "where": {}, "candidates": None}, allowed),
        ({"categories": ["by3"]}, {"i6", "i12"}),
        ({"where": {"stock": {"lt": 7}}}, {"i2", "i6"}),
        ({"candidates": ["i4", "i8", "i16"]}, {"i8"}),
        ({"candidates": []}, set()),
        ({"exclude": ["i2"], "item": "i6"}, allowed - {"i2", "i6"}),
    ):
        assert set(shop.ids(**further)) == expected, further
    for rule in ({"pin": []}, {"attributes": ["margin"]}, {"exclude_events": []}):
        assert shop.client.post("/v1/placements/home", json=rule).status_code == 422


def test_a_definition_reads_back_reaches_other_servers_and_goes(shop, settings):
    with TestClient(create_app(settings), headers=bearer(API_KEY)) as other:
        stored = shop.define(where={"stock": 3}, variants=[HALVES[0], HALVES[1] | {"where": None}])
        assert shop.admin.get("/v1/admin/placements").json() == {"placements": [stored]}
        assert shop.admin.put("/v1/admin/placements/home", json=stored).json() == stored
        assert len(shop.report()["comparisons"]) == 1
        wait_until(lambda: other.post("/v1/placements/home", json={}).is_success)
        for user in map(str, range(20)):
            ours, theirs = shop.ask(user=user), other.post("/v1/placements/home", json={"user": user}).json()
            assert ours["variant"] == theirs["variant"]
            assert len(ours["items"]) == {"a": 1, "b": 10}[ours["variant"]]
        assert shop.admin.delete("/v1/admin/placements/home").status_code == 204
        wait_until(lambda: other.post("/v1/placements/home", json={}).status_code == 404)
    for path in ("home", "home/report", "home/report?goal=view"):
        assert shop.admin.get(f"/v1/admin/placements/{path}").status_code == 404


def test_users_are_split_by_the_shares_and_for_ever_alike():
    variants = [{"name": name, "share": share} for name, share in (("a", 0.2), ("none", 0), ("z", 0.8))]
    home, turned, cart = (
        Served(Placement(name=name, variants=own))
        for name, own in (("home", variants), ("home", variants[::-1]), ("cart", variants))
    )
    users = list(map(str, range(20_000)))
    assert list(map(home.variant_of, users)) == list(map(turned.variant_of, users))
    pairs = Counter((home.variant_of(user), cart.variant_of(user)) for user in users)
    assert pairs == pytest.approx(
        {("a", "a"): 800, ("a", "z"): 3_200, ("z", "a"): 3_200, ("z", "z"): 12_800}, abs=150
    )
    assert "".join(map(home.variant_of, users[:20])) == "zzzaaazzzzzzzazzzaaz"


@pytest.mark.parametrize(
    ("definition", "cause"),
    [
        ({"variants": [HALVES[0]]}, "add up to 1, not to 0.5"),
        ({"variants": [HALVES[0]] * 2}, "same name"),
        ({"name": "other"}, "differs"),
        ({"model_version": 9}, "no version 9"),
        ({"variants": [HALVES[0], HALVES[1] | {"where": {"x": {"near": 1}}}]}, "no operator"),
    ],
)
def test_a_bad_definition_is_explained(admin, definition, cause):
    reply = admin.put("/v1/admin/placements/home", json=definition)
    assert (reply.status_code, cause in reply.json()["detail"]) == (422, True)
    assert admin.get("/v1/admin/placements").json() == {"placements": []}


def test_a_variant_serves_its_own_version_which_pruning_keeps(shop, database, trained, monkeypatch, tmp_path):
    packed = store.pack(trained)
    with database.write() as connection:
        for _ in range(4):
            store.make_active(connection, store.add_version(connection, packed))
    shop.client.app.state.live.refresh()
    shop.define(variants=[HALVES[0], HALVES[1] | {"model_version": 1, "n": 2}])
    served = {user: shop.ask(user=user) for user in (f"u{n}" for n in range(12))}
    assert {(each["variant"], each["model_version"]) for each in served.values()} == {("a", 5), ("b", 1)}
    export_recommendations(
        database, path := tmp_path / "lists.csv", None, list(served), lambda _: None, "home"
    )
    exported = [(row["user"], row["item"]) for row in csv.DictReader(path.read_text().splitlines())]
    assert exported == [(user, each["item"]) for user, own in served.items() for each in own["items"]]

    shop.define("cart", model_version=2)
    refused = shop.admin.put("/v1/admin/placements/third", json={"model_version": 3})
    assert "may name 2 versions" in refused.json()["detail"]
    monkeypatch.setattr(store, "KEPT_VERSIONS", 1)
    for deleted, kept in (("third", [5, 4, 2, 1]), ("cart", [5, 4, 1])):
        shop.admin.delete(f"/v1/admin/placements/{deleted}")
        store.prune_versions(database)
        assert [each.version for each in store.list_versions(database)] == kept


def test_a_full_buffer_and_an_absent_database_fail_no_list(shop, monkeypatch):
    def away(*_):
        raise DatabaseUnavailable("away")

    shop.define(n=5)
    with monkeypatch.context() as outage:
        outage.setattr("app.placements.recording.MOST_ENTRIES", 3 * 15)
        for way in ("read", "write"):
            outage.setattr(shop.client.app.state.database, way, away)
        replies = [shop.ask(user=f"u{n}") for n in range(7)]
    assert [len(each["items"]) for each in replies] == [5] * 7
    assert all("stored history" in each["warnings"][0] for each in replies)
    report = shop.report()
    assert (report["variants"][0]["lists"], report["dropped"]) == (3, 4)
    assert shop.report()["dropped"] == 4


def test_a_preview_is_not_recorded(shop):
    definition = shop.define(variants=[HALVES[0], HALVES[1] | {"n": 2}])
    body = {"placement": definition, "variant": "b", "request": {"user": "u1"}}
    assert len(shop.admin.post("/v1/admin/placement-previews", json=body).json()["items"]) == 2
    assert shop.admin.post("/v1/admin/placement-previews", json=body | {"variant": "c"}).status_code == 422
    assert [each["lists"] for each in shop.report()["variants"]] == [0, 0]
