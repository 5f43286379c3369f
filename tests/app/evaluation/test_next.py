import json

import pytest

from app.cli.main import run
from tests.models.visitors import walks


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORETASTE_DATABASE_URL", raising=False)
    rows = [f"{user},{item},{kind},{time // 10**6}\n" for user, item, kind, time, _ in walks(250)]
    (tmp_path / "e.csv").write_text("user,item,type,timestamp\n" + "".join(rows))
    (tmp_path / "lonely.csv").write_text("user,item\n" + "".join(f"u{n},i{n}\n" for n in range(20)))
    (tmp_path / "others.csv").write_text("item,title\nx,Kettle\n")


def test_a_file_and_the_database_are_measured_alike(database_url, monkeypatch, capsys):
    assert run(["evaluate", "next", "e.csv", "--json"]) == 0
    ours, *baselines = json.loads(capsys.readouterr().out)
    assert [row["model"] for row in baselines] == ["recent-popularity", "own-history"]
    assert all(row["ndcg_diff_high"] < 0 for row in baselines)
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    assert run(["import", "events", "e.csv"]) == 0
    capsys.readouterr()
    assert run(["evaluate", "next"]) == 0
    [line] = [line.split() for line in capsys.readouterr().out.splitlines() if line.startswith("foretaste")]
    assert (int(line[1]), float(line[3])) == (ours["users"], pytest.approx(ours["ndcg"], abs=0.1))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("", "foretaste import events"),
        ("--items others.csv", "go with a file of events"),
        ("lonely.csv", "nothing to test on"),
        ("e.csv --items others.csv", "Check its ids"),
    ],
)
def test_mistakes_get_advice(arguments, advice, capsys):
    assert run(["evaluate", "next", *arguments.split()]) == 1
    assert advice in " ".join(capsys.readouterr().err.split())
