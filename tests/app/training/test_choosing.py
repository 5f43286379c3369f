from threading import Event

import pytest

from app.cli import training
from app.cli.working import HANDLERS
from app.jobs.worker import run_next_job
from app.training import store
from app.training.service import choose_options
from models.data.options import TrainingOptions


def retrain(admin, database, **body):
    admin.post("/v1/admin/retrain", json=body).raise_for_status()
    assert run_next_job(database, HANDLERS, Event())
    return admin.get("/v1/admin/models").json()["models"][0]


def test_the_first_model_is_dm(database):
    assert choose_options(database, None, 3) == TrainingOptions("dm", 3)


def test_retraining_repeats_the_active_choice(admin, database, trained):
    retrain(admin, database, model="dm-continuous", factors=3, styles=2)
    newest = retrain(admin, database, styles=3)
    assert (newest["model"], newest["sizes"]) == ("dm-continuous", {"factors": 3, "styles": 3})
    assert (newest["version"], newest["settings"]["factors"], newest["compared"]) == (3, 3, [])
    learned = {each.name for each in store.load_version(database, 3).ranker.features if not each.is_fixed}
    assert newest["blend"].keys() == learned >= {"knows", "likes", "popularity", "closeness", "affinity"}
    assert choose_options(database, "dm-continuous", 0).sizes == {}
    admin.post("/v1/admin/models/1/activate")
    assert choose_options(database, None, 0) == TrainingOptions()


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"factors": 4}, "factors"),
        ({"model": "dm-continuous", "tastes": 4}, "tastes"),
        ({"factors": 63}, "factors"),
    ],
)
def test_a_size_that_does_not_fit_is_refused(admin, database, trained, body, field):
    reply = admin.post("/v1/admin/retrain", json=body)
    assert reply.status_code == 422
    assert field in reply.text
    assert not run_next_job(database, HANDLERS, Event())


def test_auto_shows_what_it_compared(admin, database, trained, capsys):
    training.train(database, "auto")
    printed, newest = capsys.readouterr().out, admin.get("/v1/admin/models").json()["models"][0]
    assert len(newest["compared"]) > 2
    for row in newest["compared"]:
        assert f"{row['rmse']:.4f}  {row['name']}" in printed
    assert f"{newest['metrics']['rmse']:.4f}  (bias baseline {newest['metrics']['bias_rmse']:.4f}" in printed
