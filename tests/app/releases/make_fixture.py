"""Adds a database of invented data, and what this release answers from it, for later releases to match.

python -m tests.app.releases.make_fixture NAME

Never make a fixture again, since it stands for what its release wrote. Add a new one beside it.
"""

import json
import lzma
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from threading import Event
from unittest.mock import patch

from fastapi.testclient import TestClient

from app.cli.working import HANDLERS
from app.core.database import Database
from app.core.settings import Settings
from app.jobs.worker import run_next_job
from app.main import create_app
from app.training import store
from app.training.service import train_model
from models.compute.arrays import no_progress
from models.data.options import TrainingOptions
from models.training import auto
from tests.app.support import ADMIN_KEY, API_KEY, ITEMS, bearer, invented_ratings, wait_until

FOLDER = Path(__file__).parent
SCALE = {"min": 1, "max": 5, "step": 1}
PROFILES = [
    {},
    {"user": "u3"},
    {"user": "Zoë/007"},
    {"ratings": [{"item": "i0", "rating": 5}, {"item": "i1", "rating": 2}]},
    {"answers": [{"item": "i3", "rating": 4}, {"item": "i4", "rating": None}]},
]
PREDICTED = ["i2", "i5", "i18", "newcomer", "unheard-of"]


def make(name):
    packed, answers = FOLDER / f"{name}.db.xz", FOLDER / f"{name}.json"
    if packed.exists():
        sys.exit(f"{packed.name} exists. A fixture is never made again: choose a new name.")
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/live.db"
        app = create_app(Settings(database_url=url, admin_key=ADMIN_KEY, api_key=API_KEY))
        with closing(Database(url)) as database:
            database.migrate()
            with TestClient(app, base_url="http://127.0.0.1", headers=bearer(ADMIN_KEY)) as client:
                expected = fill(client, database)
        with closing(sqlite3.connect(f"{folder}/live.db")) as connection:
            connection.execute("VACUUM INTO ?", [f"{folder}/copy.db"])
        packed.write_bytes(lzma.compress(Path(folder, "copy.db").read_bytes()))
    answers.write_text(json.dumps(expected, indent=1) + "\n")


def fill(client, database):
    def call(method, path, body=None):
        return client.request(method, path, json=body).raise_for_status().json()

    catalogue = [
        {"item": item, "title": f"Étude {n}", "categories": ["odd" if n % 2 else "even"], "hidden": n == 19}
        | {"description": "For the piano", "attributes": {"stock": n % 3, "moods": ["calm"], "signed": n < 2}}
        for n, item in enumerate(ITEMS)
    ]
    rows = [{"user": u, "item": i, "rating": r} for u, i, r in invented_ratings()]
    rows[0]["timestamp"] = "2025-01-31T09:30:00Z"
    call("PUT", "/v1/admin/scale", SCALE)
    call("POST", "/v1/items", {"items": catalogue})
    call("POST", "/v1/ratings", {"ratings": rows})

    started = call("POST", "/v1/questionnaires")
    questionnaire = f"/v1/questionnaires/{started['id']}"
    replies = [{"item": "i6", "rating": 5}, {"item": "i7", "rating": 1}, {"item": "i8", "rating": None}]
    call("POST", f"{questionnaire}/answers", {"answers": replies})
    picks = [{"item": "i10", "picked": True}, {"item": "i11", "picked": False}]
    call("POST", f"{questionnaire}/answers", {"picks": picks, "interests": ["even"]})
    call("PUT", f"{questionnaire}/user", {"user": "Zoë/007"})

    jobs = []
    for model in ("dm", "dm-paper", "dm-continuous"):
        jobs.append(call("POST", "/v1/admin/retrain", {"model": model, "restarts": 2})["id"])
        run_next_job(database, HANDLERS, Event())
    store_average(database)
    call("PUT", "/v1/items/newcomer", {"title": "Newer than the models", "categories": ["odd"]})

    predictions = {}
    for version in range(1, 5):
        activate(client, version)
        predictions[version] = [
            {"request": request, "reply": call("POST", "/v1/predictions", request)}
            for request in (profile | {"items": PREDICTED} for profile in PROFILES)
        ]
    lists = add_events(call, client, database)
    log = "user,item,type,timestamp,order\nw1,i1,hide,2025-02-02,o1\n"
    upload = client.post("/v1/admin/imports?kind=events&name=log.csv", content=log).raise_for_status()
    run_next_job(database, HANDLERS, Event())
    jobs.append(upload.json()["id"])
    paths = add_placement(call)
    jobs.append(add_visits(call, client, database))
    add_searches(call)
    call("POST", "/v1/admin/keys", {"name": "Zoë", "role": "marketer"})
    paths += [
        "/v1/admin/keys",
        "/v1/admin/changes?subject=placement",
        "/v1/admin/synonyms",
        "/v1/admin/placements/search",
        "/v1/items?q=practice+12",
        f"/v1/admin/audiences/{jobs[-1]}",
        "/v1/admin/placements/rotating",
        "/v1/admin/imports",
        "/v1/admin/event-types",
        "/v1/events?user=v7",
        "/v1/admin/scale",
        "/v1/admin/models",
        questionnaire,
        "/v1/users/u0",
        "/v1/users/Zoë/007",
    ]
    paths += [f"/v1/items/{item}" for item in ("i0", "i19", "newcomer")]
    paths += [f"/v1/admin/jobs/{job}" for job in jobs]
    stored = {path: call("GET", path) for path in paths}
    del stored[questionnaire]["progress"]  # an estimate, which may improve
    for variant in stored[paths[1]]["variants"]:
        del variant["verdict"]  # and so may its words
    del stored[paths[1]]["method"]
    return {
        "counts": {"ratings": len(rows) + 2, "items": len(ITEMS) + 1, "dont_knows": 1, "events": 2_003},
        "stored": stored,
        "predictions": predictions,
        "lists": lists,
    }


def add_events(call, client, database):
    """Events, a merge and a meaning; and the lists of version 5, which has a network."""
    events = [
        {
            "user": f"v{user}",
            "item": ITEMS[(7 * user + step) % len(ITEMS)],
            "type": "view" if step < 4 else "purchase",
            "timestamp": f"2025-02-01T{user // 60:02}:{user % 60:02}:{step:02}Z",
            "value": step,
        }
        for user in range(400)
        for step in range(5)
    ]
    call(
        "POST", "/v1/events", {"events": [*events, {"user": "v7", "item": "i2", "type": "hide", "id": "e1"}]}
    )
    call("PUT", "/v1/admin/event-types/hide", {"meaning": "dislike"})
    call("POST", "/v1/user-merges", {"from": "v8", "into": "v7"})
    traits = [
        {"type": "identify", "userId": f"v{user}", "traits": {"shelf": user % 4}} for user in range(400)
    ]
    call("POST", "/v1/sources/segment", traits)
    call("POST", "/v1/admin/retrain", {"model": "dm", "restarts": 2})
    run_next_job(database, HANDLERS, Event())
    activate(client, 5)
    requests = [{"user": "v3"}, {"user": "v8"}, {"events": [{"item": "i4"}], "exclude_events": []}]
    requests.append({"traits": {"shelf": 1}})
    return [
        {"version": 5, "request": request, "reply": call("POST", "/v1/recommendations", request | {"n": 2})}
        for request in requests
    ]


def add_visits(call, client, database):
    """Traits, an impression, and an audience, whose job's id it gives."""
    call("PUT", "/v1/users/u0/traits", {"country": "DE", "age": 34, "tags": ["Étude"]})
    call("PUT", "/v1/admin/placements/rotating", {"kind": "segment", "by": "categories", "rotation": 0.7})
    call("POST", "/v1/pages", {"user": "u0", "placements": ["rotating"]})
    client.app.state.recorder.flush()
    job = call("POST", "/v1/admin/audiences", {"items": ["i2"], "n": 3})["id"]
    run_next_job(database, HANDLERS, Event())
    return job


def add_searches(call):
    """Missed searches expire, so no reply of theirs is kept."""
    call("PUT", "/v1/admin/synonyms", {"synonyms": [["étude", "practice"]]})
    call("PUT", "/v1/admin/placements/search", {"kind": "search", "weights": {"moods": 2}})
    call("POST", "/v1/placements/search", {"user": "u0", "query": "harpsichord"})
    call("GET", "/v1/admin/missed-searches")


def add_placement(call):
    """With a comparison that has ended, so that its report stays the same."""
    path, variants = (
        "/v1/admin/placements/home",
        [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "n": 2}],
    )
    call("PUT", path, {"public": True, "where": {"stock": {"gt": 0}}, "variants": variants})
    for user in ("u1", "u2", "u3", "u4"):
        served = call("POST", "/v1/placements/home", {"user": user})
    click = {"user": user, "item": served["items"][0]["item"], "recommendation": served["recommendation"]}
    call("PUT", "/v1/admin/event-types/click", {"meaning": "ignored"})
    call("POST", "/v1/events", {"events": [click | {"type": "click"}]})
    call("PUT", path, {"public": True, "variants": [{"name": "b", "share": 1, "model_version": 2}]})
    return [path, f"{path}/report?comparison=1"]


def store_average(database):
    """One of the averages that `auto` compares, whether or not it would win on these ratings."""
    recipe = [(TrainingOptions("dm-continuous", restarts=1), 0.75), (TrainingOptions("dm", restarts=2), 0.25)]
    with patch.object(auto, "choose", return_value=(recipe, [])):
        model = train_model(database, TrainingOptions("auto"), no_progress).version
    with database.write() as connection:
        store.add_version(connection, store.pack(model))


def activate(client, version):
    client.post(f"/v1/admin/models/{version}/activate").raise_for_status()
    wait_until(lambda: client.post("/v1/questions", json={}).json()["model_version"] == version)
    client.app.state.live.refresh()
    client.app.state.live.refresh_live_data()


if __name__ == "__main__":
    make(sys.argv[1])
