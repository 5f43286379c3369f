"""Several people edit one placement, and roll a variant out."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.placements.conftest import HELD_OUT

PATH = "/v1/admin/placements/home"


def test_a_write_from_an_older_revision_is_refused(shop):
    first = shop.define(revision=0, where={"stock": 1})
    assert (first["revision"], first["measure"], first["follow_up_days"]) == (1, "rate", 7)
    assert shop.define(**first) == first
    second = shop.define(**first | {"where": {"stock": True}})
    for stale in (first | {"n": 3}, {"revision": 0}):
        reply = shop.admin.put(PATH, json=stale)
        assert (reply.status_code, reply.json()["code"]) == (409, "conflict")
    assert shop.admin.get(PATH).json() == second
    assert (second["revision"], shop.define(n=4)["revision"]) == (2, 3)

    def save(n):
        return shop.admin.put(PATH, json={"n": n, "revision": 3}).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(save, range(5, 9))) == [200, 409, 409, 409]


def test_a_rollout_folds_the_winner_into_the_placement(shop):
    winner = HELD_OUT[1] | {"n": 3, "where": None, "pin": [{"item": "i7", "position": 1}]}
    stored = shop.define(goal="purchase", where={"stock": 1}, variety=0.2, variants=[HELD_OUT[0], winner])
    first = shop.report()["comparison"]
    for body, status in (({"variant": "on", "revision": 9}, 409), ({"variant": "no"}, 422)):
        assert shop.admin.post(f"{PATH}/rollout", json=body).status_code == status
    folded = shop.admin.post(f"{PATH}/rollout", json={"variant": "on", "revision": 1}).json()
    assert folded == stored | {"n": 3, "where": None, "pin": winner["pin"], "variants": [], "revision": 2}
    assert {(found := shop.ids(user=str(n)))[0] + str(len(found)) for n in range(9)} == {"i73"}
    shop.define(**folded | {"n": 5})
    assert len(shop.ids()) == 5
    assert [each["name"] for each in shop.report(comparison=first)["variants"]] == ["off", "on"]


@pytest.mark.parametrize(
    "bad",
    [{"follow_up_days": 91}, {"follow_up_days": -1}, {"measure": "sum"}, {"currency": "€"}, {"kind": "none"}],
)
def test_a_bad_way_of_judging_is_refused(admin, bad):
    assert admin.put(PATH, json=bad).status_code == 422
