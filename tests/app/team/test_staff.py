"""A marketer or a viewer learns nothing about a real person."""

import re
from threading import Event

import pytest

from app.core.errors import BadInput
from app.jobs.worker import run_next_job
from app.training.service import queue_if_due

PERSON, GUEST = "ann@private.example", "guest-of-ann"
PREVIEWS = "/v1/admin/placement-previews"


def test_a_marketer_previews_for_made_up_visitors_only(trained, holder, admin):
    mia = holder("marketer")
    made_up = {"events": [{"item": "i2"}], "traits": {"country": "DE"}}
    assert mia.post(PREVIEWS, json={"placement": {}, "request": made_up}).json()["items"]
    asked = [{"placement": {"kind": "recent"}, "request": {"user": user}} for user in ("u1", "nobody")]
    known, unknown = (mia.post(PREVIEWS, json=each) for each in asked)
    assert (known.status_code, known.json()) == (403, unknown.json())
    assert admin.post(PREVIEWS, json=asked[0]).status_code == 200


@pytest.mark.parametrize("role", ["marketer", "viewer"])
def test_nothing_that_staff_can_read_names_a_person(trained, role, holder, admin, database, monkeypatch):
    def fail(_database, _lease):
        raise BadInput(f"The ratings of {PERSON} are odd.")

    def call(method, path, body=None, **more):
        return admin.request(method, path, json=body, **more).raise_for_status()

    variants = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "n": 2}]
    call("PUT", "/v1/admin/placements/home", {"variants": variants, "goal": "purchase", "rotation": 0.5})
    call("PUT", f"/v1/users/{PERSON}/traits", {"email": PERSON})
    served = call("POST", "/v1/placements/home", {"user": GUEST}).json()
    bought = {"user": GUEST, "item": "unheard-of", "type": "purchase", "value": 9}
    call("POST", "/v1/events", {"events": [bought | {"recommendation": served["recommendation"]}]})
    call("POST", "/v1/user-merges", {"from": GUEST, "into": PERSON})
    call("POST", "/v1/search", {"user": PERSON, "query": PERSON})
    call("POST", "/v1/questionnaires", {"user": PERSON})
    monkeypatch.setattr("app.training.schedule._earliest", lambda *_: 0)
    assert queue_if_due(database, 1)
    run_next_job(database, {"retrain": fail}, Event())
    call(
        "POST", f"/v1/admin/imports?kind=ratings&name={PERSON}.csv", content=f"user,item,rating\n{PERSON},i,x"
    )

    staff, told_to_owner = holder(role), set()
    for template, operations in admin.get("/openapi.json").json()["paths"].items():
        if role in operations.get("get", {}).get("x-roles", ()):
            path = template.format(name="home", version=1, id="i1") + "?name=categories" * (
                "values" in template
            )
            reply = staff.get(path)
            assert reply.status_code == 200, path
            assert not re.search(r"ann@|guest-of|\bu\d+\b", reply.text), path
            told_to_owner |= {path} if PERSON in admin.get(path).text else set()
    assert told_to_owner == {"/v1/admin/overview", "/v1/admin/schedule", "/v1/admin/missed-searches"}


def test_staff_see_the_missed_searches_that_several_people_made(trained, holder, admin):
    searches = [(f"u{n}", query) for n in range(5) for query in ("harp", "bo@x.example")]
    searches += [(f"u{n % 4}", "qqq street") for n in range(8)] + [(None, "lute")] * 5 + [(None, "zzz")]
    for user, query in searches:
        admin.post("/v1/search", json={"query": query, "user": user}).raise_for_status()

    def seen_by(client):
        return {each["query"] for each in client.get("/v1/admin/missed-searches").json()["queries"]}

    assert seen_by(holder("marketer")) == {"harp", "lute"}
    assert seen_by(admin) == {"harp", "lute", "qqq street", "zzz", "bo@x.example"}
