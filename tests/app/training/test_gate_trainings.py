"""The gate, on real trainings that the schedule queues and a worker runs."""

import json
from contextlib import closing
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
import sqlalchemy as sa

from app.cli.main import run
from app.cli.working import HANDLERS
from app.core.database import Database
from app.core.state import update_state
from app.jobs.presence import announce
from app.jobs.worker import run_next_job
from app.ratings.tables import ratings
from app.training import service, store
from app.training.tables import model_versions, schedule, trial_chunks
from models.data.options import TrainingOptions
from models.ranking.ranker import CARTS, EVENTS
from models.training.trainer import train
from tests.app.support import store_ratings

HOUR, READERS, SHELVES, BOOKS = 3_600, 150, 6, 12
KINDS = {"ratings", "picks", "one_view", "several_views", "similar"}


def readers(first, count):
    """Each likes seven books of one shelf, and dislikes two of the next."""
    random, rows = np.random.default_rng(first), []
    for user in range(first, first + count):
        for shelf, size, least in ((user % SHELVES, 7, 4), ((user + 1) % SHELVES, 2, 1)):
            books = random.choice(BOOKS, size, replace=False)
            rows += [(f"u{user}", f"b{shelf}-{book}", int(least + random.integers(2))) for book in books]
    return rows


@pytest.fixture(scope="module")
def first_version(tmp_path_factory):
    with closing(Database(f"sqlite:///{tmp_path_factory.mktemp('shop') / 'shop.db'}")) as database:
        database.migrate()
        store_ratings(database, readers(0, READERS))
        return store.pack(*service.train_model(database, TrainingOptions(restarts=1), lambda _: None)[:2])


@pytest.fixture(autouse=True)
def shop(database, first_version):
    store_ratings(database, readers(0, READERS))
    with database.write() as connection:
        store.make_active(connection, store.add_version(connection, first_version))


@pytest.fixture
def retrain(admin, database):
    """Lets the schedule's interval pass, and gives the finished job. It runs even on unchanged data."""

    def retrain():
        with database.write() as connection:
            for column in (model_versions.c.created_at, schedule.c.queued_at):
                connection.execute(column.table.update().values({column: column - 2 * HOUR * 10**6}))
            connection.execute(model_versions.update().values(data_revision=-1))
            connection.execute(schedule.update().values(declined_revision=None))
        announce(database, "worker", HOUR)
        assert service.queue_if_due(database, HOUR)
        assert run_next_job(database, HANDLERS, Event())
        job = admin.get("/v1/admin/jobs").json()["jobs"][0]
        assert (job["status"], job["scheduled"]) == ("succeeded", True)
        return job

    return retrain


@pytest.fixture
def ruin(monkeypatch):
    """From now on, trainings answer one source of requests with the bestsellers."""

    def ruin(source):
        def ruined(model):
            ranker, table = model.ranker, model.ranker.table.copy()
            table[source] = [each.name == "popularity" for each in ranker.features]
            weights = dict(zip((each.name for each in ranker.features), table.T.tolist(), strict=True))
            trust = [0 if each == source else own for each, own in enumerate(ranker.trust)]
            return replace(model, ranker=replace(ranker, weights=weights, trust=trust))

        def train_badly(*arguments, **named):
            found = train(*arguments, **named)
            return found._replace(version=ruined(found.version), trial=ruined(found.trial))

        monkeypatch.setattr(service, "train", train_badly)

    return ruin


@pytest.fixture
def evaluate(database_url, monkeypatch, capsys):
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)

    def evaluate(*flags):
        assert run(["evaluate", "lists", *flags]) == 0
        return json.loads(capsys.readouterr().out) if "--json" in flags else capsys.readouterr().out

    return evaluate


def rate(admin, rows):
    body = [{"user": user, "item": item, "rating": rating} for user, item, rating in rows]
    admin.post("/v1/ratings", json={"ratings": body}).raise_for_status()


def view(admin, rows):
    events = [{"user": user, "item": item, "type": "view"} for user, item, *_ in rows]
    admin.post("/v1/events", json={"events": events}).raise_for_status()


def with_trials(database):
    with database.read() as connection:
        return set(connection.scalars(sa.select(trial_chunks.c.version)))


def test_unchanged_data_one_click_and_a_few_more_people_all_pass(admin, database, retrain):
    assert retrain()["activated"]
    view(admin, [("visitor", "b0-0")])
    assert retrain()["activated"]
    rate(admin, readers(READERS, 10))
    job = retrain()
    assert job["activated"]
    assert job["reason"].endswith("not clearly worse than the baselines or the active version.")
    assert admin.get("/v1/admin/models/4").json()["metrics"]["lists"].keys() == KINDS


@pytest.mark.parametrize(
    ("source", "kinds"),
    [
        (EVENTS, {"one_view": "lists for one view", "several_views": "lists for several views"}),
        (CARTS, {"similar": "similar items"}),
    ],
)
def test_one_ruined_kind_holds_a_version_back(admin, retrain, ruin, evaluate, source, kinds):
    view(admin, [("visitor", "b0-0")])
    ruin(source)
    foreseen, job = evaluate("--json"), retrain()
    assert (job["activated"], foreseen["passes"], foreseen["reason"]) == (False, False, job["reason"])
    assert {kind for kind, own in foreseen["compared"].items() if own["clearly_worse"]} == kinds.keys()
    assert job["reason"].count("clearly worse") == len(kinds)
    for kind, name in kinds.items():
        own = foreseen["compared"][kind]
        assert (
            f"{name} is {own['ndcg']:.3f}, clearly worse than the active version's {own['active_ndcg']:.3f} "
            f"for the same {own['users']} users"
        ) in job["reason"]
    overview = admin.get("/v1/admin/overview").json()
    assert overview["model"]["version"] == 1
    assert job["reason"] in overview["next_steps"][0]["detail"]


@pytest.mark.parametrize(
    "loss",
    [
        trial_chunks.delete(),
        trial_chunks.update().values(data=sa.func.substr(trial_chunks.c.data, 1, 5_000)),
    ],
    ids=["none", "damaged"],
)
def test_without_a_usable_trial_the_stored_figures_decide(database, first_version, retrain, loss):
    def claim(**figures):
        """As an earlier release stored them."""
        metrics = {name: value for name, value in first_version.record["metrics"].items() if name != "lists"}
        with database.write() as connection:
            record = first_version.record | {"metrics": metrics | figures}
            connection.execute(model_versions.update().filter_by(version=1).values(record=record))

    with database.write() as connection:
        connection.execute(loss)
    claim(ndcg=1.0, held_out_users=400)
    job = retrain()
    assert not job["activated"]
    assert job["reason"].endswith("clearly worse than the active version's 1.000.")
    claim()
    assert retrain()["activated"]


def test_only_the_newest_the_active_and_the_previous_version_keep_a_trial(database, first_version):
    with database.write() as connection:
        for version in [store.add_version(connection, first_version) for _ in range(5)][:2]:
            store.make_active(connection, version)
    store.prune_versions(database)
    assert with_trials(database) == {2, 3, 6}
    assert len(store.list_versions(database)) == 6
    store.activate_version(database, 1)
    assert store.load_active_trial(database) is None


def test_merges_and_erasures_neither_refuse_a_good_version_nor_hide_a_bad_one(
    admin, retrain, ruin, monkeypatch
):
    for user in range(20):
        merge = {"from": f"u{user}", "into": f"u{user + 10 * SHELVES}" if user % 2 else f"account{user}"}
        admin.post("/v1/user-merges", json=merge).raise_for_status()
        admin.delete(f"/v1/users/u{user + 20}").raise_for_status()
    ruin(CARTS)
    assert "similar items" in retrain()["reason"]
    monkeypatch.setattr(service, "train", train)
    assert retrain()["activated"]


def test_a_trial_can_be_asked_about_another_scale_and_items_that_it_never_saw(admin, database, retrain):
    admin.put("/v1/items/new", json={"title": "New"}).raise_for_status()
    with database.write() as connection:
        update_state(connection, scale_min=20, scale_max=100, scale_step=20)
        connection.execute(ratings.update().values(rating=ratings.c.rating * 20))
        renamed = ratings.update().where(ratings.c.item_id == "b0-0").values(item_id="new")
        connection.execute(renamed)
    assert retrain()["activated"]


def test_the_command_prints_what_a_training_stores_and_stores_nothing(
    admin, database, first_version, evaluate
):
    stored, found, text = first_version.record["metrics"]["lists"], evaluate("--json"), evaluate()
    assert (found["lists"], found["active_version"], found["passes"]) == (stored, 1, True)
    for kind, own in found["compared"].items():
        assert own["ndcg"] == own["active_ndcg"] == pytest.approx(stored[kind]["ndcg"])
    own = stored["one_view"]
    users, ndcg, popular = str(own["users"]), f"{own['ndcg']:.4f}", f"{own['popular_ndcg']:.4f}"
    assert [line.split()[4:] for line in text.splitlines() if line.startswith("  Lists for one view")] == [
        [users, ndcg, popular],
        [users, ndcg, ndcg, "+0.0000", "±", "0.0000"],
    ]
    assert "The gate would let it through." in text
    assert [each.version for each in store.list_versions(database)] == [1]
    assert admin.get("/v1/admin/jobs").json()["jobs"] == []
