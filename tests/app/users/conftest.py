"""A person who has used every feature that stores something, beside another who has too."""

from threading import Event
from urllib.parse import quote

import pytest

from app.cli.working import HANDLERS
from app.imports.kept_files import purge_files
from app.jobs.worker import run_next_job
from tests.app.placements.conftest import Shop
from tests.app.support import ITEMS, bearer, wait_until

ANN, ANNS_GUEST = "ann.lee@example.org", "guest-of-lee-8f3a"
BOB, BOBS_GUEST = "bob.ray@example.org", "guest-of-ray-51c7"
TIME = "2025-01-31T09:30:00Z"


class Site(Shop):
    def __init__(self, client, admin, database):
        super().__init__(client, admin)
        self.database, self.secrets = database, []

    def post(self, path, **body):
        return self.client.post(f"/v1/{path}", json=body).raise_for_status().json()

    def export(self, user):
        return self.client.get(f"/v1/users/{quote(user, safe='')}/export").raise_for_status().json()

    def erase(self, user):
        self.client.delete(f"/v1/users/{quote(user, safe='')}").raise_for_status()

    def run(self, reply):
        job = reply.raise_for_status().json()["id"]
        assert run_next_job(self.database, HANDLERS, Event())
        return self.admin.get(f"/v1/admin/jobs/{job}").json()

    def upload(self, kind, content, **options):
        options = {"kind": kind, "name": "upload.csv"} | options
        return self.run(self.admin.post("/v1/admin/imports", content=content, params=options))

    def open(self):
        items = [{"item": item, "title": f"Book {item}", "categories": ["books"]} for item in ITEMS]
        self.client.patch("/v1/items", json={"items": items}).raise_for_status()
        self.client.patch("/v1/items", json={"items": [{"item": "i19", "group": "saga"}]}).raise_for_status()
        self.admin.put("/v1/admin/event-types/noise", json={"meaning": "ignored"}).raise_for_status()
        variants = [{"name": "one", "share": 0.5}, {"name": "two", "share": 0.5}]
        self.define(goal="purchase", measure="value", rotation=0.5, public=True, variants=variants)

    def visit(self, user, mark):
        """Whatever they can word themselves holds `mark`."""
        rated = {"user": user, "timestamp": TIME}
        self.post("ratings", ratings=[rated | {"item": item, "rating": 5} for item in ("i0", "i2", "i4")])
        self.post("ratings", ratings=[{"user": user, "item": "i4", "rating": None}])
        self.client.patch(f"/v1/users/{user}/traits", json={"town": f"{mark}-town"}).raise_for_status()
        self._answer(user, mark)
        self.secrets.append(token := self.token(user))
        served = self.ask(user=user, visit=f"{mark}-visit", n=3, candidates=["i17", "i18", "i19"])
        clicks = [
            {"item": each["item"], "type": "click", "recommendation": served["recommendation"]}
            for each in served["items"]
        ]
        self.client.post("/v1/events", json={"events": clicks}, headers=bearer(token)).raise_for_status()
        bought = {"type": "purchase", "value": 12.5, "id": f"{mark}-line", "order": f"{mark}-order"}
        self.send({"user": user, "item": "i8"} | bought, {"user": user, "item": "i9", "type": "noise"})
        self.post("search", user=user, query=f"qqqq{mark}zzzz")

    def _answer(self, user, mark):
        steps = ["interests", "grid", "rating"]
        started = self.post("questionnaires", user=user, steps=steps, traits={"via": mark}, exclude=["i15"])
        self.secrets.append(started["token"])
        path = f"questionnaires/{started['id']}/answers"
        screen = self.post(path, interests=["books"])["questions"]
        self.post(path, picks=[{"item": screen[0]["item"], "picked": True}])
        self.post(path, answers=[{"item": "i0", "rating": 4}, {"item": "i6", "rating": None}])

    def import_rows(self, *users, **options):
        for kind, header, cells in (
            ("ratings", "user,item,rating", "i10,4"),
            ("events", "user,item,type,timestamp", f"i11,view,{TIME}"),
            ("users", "user,age", "34"),
        ):
            content = "\n".join([header, *(f"{user},{cells}" for user in users)]) + "\n"
            assert self.upload(kind, content, **options)["status"] == "succeeded"

    def sum_up(self):
        wait_until(lambda: self.report()["up_to_date"])


@pytest.fixture
def site(client, admin, database, trained):
    (site := Site(client, admin, database)).open()
    return site


@pytest.fixture
def used(site, database):
    """Each one's last list is still in the recorder."""
    site.client.app.state.recorder.stop()
    for user, guest, mark in ((ANN, ANNS_GUEST, "hers"), (BOB, BOBS_GUEST, "bobs")):
        site.visit(guest, f"{mark}1")
        site.visit(user, f"{mark}2")
        site.sum_up()
        site.post("user-merges", **{"from": guest, "into": user})
    site.import_rows(ANN, BOB, ANNS_GUEST)
    assert site.upload("ratings", "item,rating\ni12,3\n", set=f"user={ANN}")["status"] == "succeeded"
    purge_files(database)
    assert site.run(site.admin.post("/v1/admin/audiences", json={"items": ["i15"]}))["status"] == "succeeded"
    site.sum_up()
    for user in (ANN, BOB):
        site.ask(user=user)
    return site
