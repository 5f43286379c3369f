import json
import subprocess
import sys

import pytest

from app.cli.main import run
from app.evaluation.sources import read_file
from app.imports.options import ImportOptions
from models.evaluation.systems import ALL_MODELS
from tests.models.planted import World


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORETASTE_DATABASE_URL", raising=False)
    world = World()
    rows = [f"u{y},{x},{r}\n" for y in range(24) for x, r in world.user(y % 2, y // 2 % 2, 30).items()]
    (tmp_path / "r.csv").write_text("user,item,rating\n" + "".join(rows))
    return tmp_path


def rows_of(capsys, command):
    capsys.readouterr()
    assert run(["evaluate", *command.split(), "--json"]) == 0
    rows = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    return [{name: value for name, value in row.items() if "seconds" not in name} for row in rows]


def test_every_model_is_measured_and_no_database_is_made(folder, capsys):
    rows = rows_of(capsys, "given-n r.csv --models all --given 0,5")
    assert [(row["given"], row["model"]) for row in rows] == [
        (n, name) for n in (0, 5) for name in ALL_MODELS
    ]
    assert all(0 < row["mae"] <= row["rmse"] and 0 < row["ndcg"] <= 1 for row in rows)
    assert [path.name for path in folder.iterdir()] == ["r.csv"]


def test_the_database_and_a_written_split_give_the_files_figures(database_url, monkeypatch, capsys):
    expected = rows_of(capsys, "given-n r.csv --models bias --write-split s")
    assert rows_of(capsys, "given-n s/train.csv --test s/test.csv --models bias") == expected
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    assert run(["import", "ratings", "r.csv"]) == 0
    assert rows_of(capsys, "given-n --models bias") == [pytest.approx(row) for row in expected]


def test_an_interview_compares_screens_with_questions_and_names_the_best(capsys):
    command = "interview r.csv --questions 2 --screens 2"
    last = {row["strategy"]: row for row in rows_of(capsys, command) if row["questions"] == 2}
    assert list(last) == ["popular", "bayesian", "random", "grid-1", "grid-2"]
    assert 0 < last["grid-1"]["answered"] < last["grid-2"]["answered"]
    assert run(["evaluate", *command.split()]) == 0
    verdict = capsys.readouterr().out.splitlines()[-1]
    assert f"gave the best lists (nDCG {max(row['ndcg'] for row in last.values()):.3f})" in verdict


def test_a_file_keeps_its_order_and_repeats_are_settled_as_in_an_import(folder):
    lines = ["user,item,rating,timestamp", "z,b,1,20", "a,b,2,", "z,a,3,", "z,b,4,10", "a,b,5,"]
    (folder / "t.csv").write_text("\n".join(lines))
    users = [
        (user.id, list(user.as_dict().items()))
        for user in read_file(folder / "t.csv", ImportOptions(), print)
    ]
    assert users == [("z", [("b", 1), ("a", 3)]), ("a", [("b", 5)])]


@pytest.mark.parametrize(
    "command",
    [
        "given-n --models bias,most-liked",
        "active --models bias --strategies random,helf",
        "interview --models bias",
    ],
)
def test_tables_and_plots(command, folder, capsys):
    assert run(["evaluate", *command.split(), "r.csv", "--plot", "p.png"]) == 0
    out = capsys.readouterr().out
    assert "540 ratings by 18 users" in out
    assert "paired 95% intervals" in out
    assert (folder / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("given-n r.csv --models svd", "Choose from dm"),
        ("active r.csv --strategies best", "helf"),
        ("active r.csv --models bias --strategies bayesian", "It can by popular, random"),
        ("given-n r.csv --given 5,x", "such as 5,10,20"),
        ("given-n r.csv --given 30", "at most 29"),
        ("given-n r.csv --train-users 24", "at most 23"),
        ("given-n r.csv --test r.csv", "Split the ratings by user"),
        ("given-n r.csv --scale 1:4:1", "not on the scale"),
        ("given-n r.csv --plot p.doc", ".png"),
        ("given-n missing.csv", "Cannot read"),
        ("active r.csv --questions 8", "the 31 ratings"),
        ("interview r.csv --questions 50", "42 can be asked"),
        ("given-n", "Name a ratings file"),
        ("given-n --items r.csv", "go with a ratings file"),
    ],
)
def test_mistakes_get_advice(command, advice, capsys):
    assert run(["evaluate", *command.split()]) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert advice in err


def test_a_plot_without_matplotlib_names_the_extra(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert run(["evaluate", "given-n", "r.csv", "--plot", "p.png"]) == 1
    assert ".[plot]" in capsys.readouterr().err


@pytest.mark.processes
def test_the_other_commands_load_no_baseline():
    code = "import sys, app.cli.main, app.main; sys.exit('models.evaluation.baselines' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_plot_of_one_count_has_no_fractional_ticks(folder):
    assert run(["evaluate", "given-n", "r.csv", "--models", "bias", "--given", "5", "--plot", "p.svg"]) == 0
    drawing = (folder / "p.svg").read_text()  # each label stands in a comment
    assert "<!-- 5 -->" in drawing
    assert "<!-- 4.9 -->" not in drawing


def test_calibration_is_shown_for_models_with_a_distribution(folder, capsys):
    mixture, bias = rows_of(capsys, "given-n r.csv --models bc,bias --given 0")
    assert 0 < mixture["ece"] < 1
    assert bias["ece"] is bias["interval_80_coverage"] is None
    assert (
        run(["evaluate", "given-n", "r.csv", "--models", "bc,bias", "--given", "0", "--plot", "p.svg"]) == 0
    )
    table = capsys.readouterr().out.partition("Calibration")[2]
    assert f"{mixture['interval_80_coverage']:.1%} ({mixture['interval_80_mass']:.1%})" in table
    assert "bias" not in table
    assert "Reliability, given 0" in (folder / "p.svg").read_text()


def test_unknown_items_are_estimated_from_categories_of_a_file_or_the_database(folder, monkeypatch, capsys):
    # The last user is tested, on items that nobody else rated. Even items are good.
    rows = [
        f"u{y:02},i{x + 40 * (y == 20)},{5 - 3 * (x % 2) - (x // 2 + y) % 2}"
        for y in range(21)
        for x in range(40)
    ]
    (folder / "n.csv").write_text("\n".join(["user,item,rating", *rows]))
    items = [f"i{x},{'Bad' if x % 2 else 'Good'}" for x in range(80)]
    (folder / "i.csv").write_text("\n".join(["item,categories", *items]))
    command = "given-n --models dm --given 0 --train-users 20"
    [plain], [informed] = (
        rows_of(capsys, f"{command} n.csv"),
        rows_of(capsys, f"{command} n.csv --items i.csv"),
    )
    assert informed["coverage"] == 0
    assert informed["rmse"] < 0.8 * plain["rmse"]
    monkeypatch.setenv("FORETASTE_DATABASE_URL", f"sqlite:///{folder}/d.db")
    assert run(["import", "ratings", "n.csv"]) == run(["import", "items", "i.csv"]) == 0
    assert rows_of(capsys, command)[0]["rmse"] == pytest.approx(informed["rmse"])


@pytest.mark.parametrize(
    ("content", "advice"),
    [("item,title\nitem0001,A", "i.csv: No item has a category"), ("item,categories\nx,A", "Check its ids")],
)
def test_an_items_file_that_says_nothing_is_refused(content, advice, folder, capsys):
    (folder / "i.csv").write_text(content)
    assert run(["evaluate", "given-n", "r.csv", "--items", "i.csv"]) == 1
    assert advice in capsys.readouterr().err
