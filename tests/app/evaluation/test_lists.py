"""The lists' figures in `foretaste evaluate lists` and `foretaste train`, before there is a trial."""

import json

import pytest

from app.cli.main import run
from app.evaluation.lists import Rehearsal, as_json, describe
from models.training.measuring import Difference
from tests.app.support import invented_ratings, write_csv
from tests.models.visitors import walks


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORETASTE_DATABASE_URL", raising=False)


@pytest.fixture
def printed(capsys):
    def printed(command):
        assert run(command.split()) == 0
        return capsys.readouterr().out

    return printed


def test_training_on_ratings_prints_each_kind_once_as_the_evaluation_did(tmp_path, printed):
    write_csv(tmp_path / "r.csv", invented_ratings())
    printed("import ratings r.csv")
    figures, comparison, _ = printed("evaluate lists --seed 3").split("\n\n")
    assert comparison.startswith("No version is active")
    summary = printed("train --seed 3")
    assert figures in summary
    for name in (
        "a few ratings",
        "picked covers",
        "for one view  ",
        "Similar items",
        "several views",
        "nDCG  ",
    ):
        assert summary.count(name) == 1
    assert "next" not in summary
    assert "Too few" not in summary
    assert printed("evaluate lists").startswith(figures)  # it takes the active version's seed


def test_training_on_events_prints_what_came_next_beside_both_baselines(tmp_path, printed):
    rows = [(user, item, kind, time // 10**6) for user, item, kind, time, _ in walks(400)]
    write_csv(tmp_path / "e.csv", rows, ("user", "item", "type", "timestamp"))
    printed("import events e.csv")
    summary = printed("train")
    for part in ("Lists of what comes next", "in the top 10 for", "own history", "each type of event"):
        assert part in summary
    assert "ratings" not in summary


def test_a_tiny_store_is_told_that_nothing_was_measured(tmp_path, printed, capsys):
    assert run(["evaluate", "lists"]) == 1
    assert "foretaste import" in capsys.readouterr().err
    write_csv(tmp_path / "r.csv", invented_ratings()[:120])
    printed("import ratings r.csv")
    assert "lists were not scored" in printed("train")
    assert "could not be compared with version 1's" in printed("evaluate lists")
    found = json.loads(printed("evaluate lists --json"))
    assert (found["lists"], found["compared"], found["passes"]) == ({}, None, True)


def test_a_refusal_marks_its_kind_and_one_user_has_no_standard_error():
    lists = {"one_view": {"users": 90, "ndcg": 0.1, "popular_ndcg": 0.2}}
    compared = {"one_view": Difference(90, 0.1, 0.3, 0.02), "picks": Difference(1, 0.0, 1.0, float("inf"))}
    found = Rehearsal({"lists": lists}, 4, compared, passes=False, reason="Why.")
    text = "\n".join(describe(found))
    for part in ("follow that item", "-1.0000\n", "-0.2000 ± 0.0200", "would hold it back. Why."):
        assert part in text
    assert text.count("clearly worse") == 1
    assert as_json(found)["compared"]["picks"]["standard_error"] is None
