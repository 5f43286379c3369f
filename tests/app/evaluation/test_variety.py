import json

import pytest

from app.cli.main import run
from tests.app.support import write_csv
from tests.models.planted import genre_fans
from tests.models.visitors import walks


def test_variety_is_reported_with_its_cost_and_coverage(tmp_path, capsys):
    rows = [(n, item, rating) for n, fan in enumerate(genre_fans(200)) for item, rating in fan.items()]
    titles = [(item, item.rstrip("0123456789")) for item in sorted({row[1] for row in rows})]
    command = [
        "evaluate",
        "variety",
        str(write_csv(tmp_path / "r.csv", rows)),
        "--variety",
        "1",
        "--given",
        "3",
    ]
    command += ["--items", str(write_csv(tmp_path / "i.csv", titles, ("item", "subtitle")))]
    assert run([*command, "--json"]) == 0
    plain, varied = json.loads(capsys.readouterr().out)
    assert (plain["variety"], varied["variety"]) == (0, 1)
    assert varied["ndcg_diff"] == pytest.approx(varied["ndcg"] - plain["ndcg"])
    assert varied["ndcg_diff_high"] < 0 < varied["coverage"] < 1
    assert varied["kinds_diff_low"] > 0
    assert run(command) == 0
    assert f"{varied['coverage']:.3f}" in capsys.readouterr().out
    write_csv(tmp_path / "i.csv", [("other", "Other")], ("item", "subtitle"))
    assert run(command) == 1
    assert "Check its ids" in capsys.readouterr().err
    assert run(["evaluate", "variety", "--variety", "2"]) == 1
    assert "from 0 to 1" in capsys.readouterr().err


def test_the_next_item_is_measured_with_variety_too(tmp_path, capsys):
    rows = [(user, item, time // 10**6) for user, item, _, time, _ in walks(100)]
    path = write_csv(tmp_path / "e.csv", rows, ("user", "item", "timestamp"))
    assert run(["evaluate", "next", str(path), "--variety", "1", "--json"]) == 0
    plain, varied, popular, _ = json.loads(capsys.readouterr().out)
    assert varied["model"] == "foretaste, variety 1"
    assert varied["ndcg"] != plain["ndcg"]
    assert plain["coverage"] > popular["coverage"]
