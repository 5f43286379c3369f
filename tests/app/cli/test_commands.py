import os
import socket
from contextlib import closing

import pytest

from app.cli.main import run
from app.core.database import Database
from app.imports.options import ImportOptions
from app.ratings.service import read_user_ratings
from tests.app.imports.support import import_ratings


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("FORETASTE_")]:
        monkeypatch.delenv(name)
    rows = [f"u{user},i{item},{(user + item) % 5 + 1}\n" for user in range(20) for item in range(8)]
    (tmp_path / "ratings.csv").write_text("user,item,rating\n" + "".join(rows))
    return tmp_path


def error_of(capsys, *arguments):
    assert run(list(arguments)) != 0
    out, err = capsys.readouterr()
    [line] = err.splitlines()
    assert (out, line[:7]) == ("", "Error: ")
    return line


def test_import_then_train(database_url, monkeypatch, capsys):
    monkeypatch.setenv("FORETASTE_DATABASE_URL", database_url)
    assert run(["import", "ratings", "ratings.csv"]) == 0
    assert run(["train", "--model", "dm-paper", "--seed", "3"]) == 0
    out, err = capsys.readouterr()
    for part in ("160 added", "Scale: 1:5:1", "Trained dm-paper on 160 ratings", "Version 1 is active"):
        assert part in out
    assert err == ""
    assert run(["train"]) == 0
    assert "Trained dm-paper" in capsys.readouterr().out


def test_a_dry_run_shows_the_summary_and_stores_nothing(capsys):
    assert run(["import", "ratings", "ratings.csv", "--dry-run"]) == 0
    dry = capsys.readouterr().out
    assert run(["import", "ratings", "ratings.csv"]) == 0
    assert dry == capsys.readouterr().out + "This was a dry run, so nothing was stored.\n"
    for part in ("u0      i1      2", "5  32  ####", "Inferred", "of 8 items by 20 users: 160 added"):
        assert part in dry


def test_skipped_rows_go_to_a_file_that_can_be_mended_and_imported(folder, capsys):
    (folder / "r.csv").write_text("user,item,rating\nu,a,1\n\nu,=b,55\nu,c\nu,d,2\nu,e,5\nu,f,0\n")
    assert "Line 4: " in error_of(capsys, "import", "ratings", "r.csv")
    assert run(["import", "ratings", "r.csv", "--skip-bad-rows", "--not-rated", "0"]) == 0
    out = capsys.readouterr().out
    for part in ("Scale: 1:5:1", "skipped: 2, written to r.csv.rejects.csv", "not rated: 1", "3 added"):
        assert part in out
    rejects = folder / "r.csv.rejects.csv"
    _, stray, short = rejects.read_text().splitlines()
    assert (stray[:2], short[:2]) == ("4,", "5,")
    assert '"u","\'=b","55"' in stray
    assert short.endswith('"u,c"')
    rejects.write_text(rejects.read_text().replace('"55"', "5"))
    assert run(["import", "ratings", rejects.name, "--skip-bad-rows"]) == 0
    assert "  =b  " in capsys.readouterr().out


@pytest.mark.parametrize("arguments", [[], ["--help"], ["--version"], ["import", "ratings", "--help"]])
def test_help_and_version_touch_no_database(arguments, folder, capsys):
    assert run(arguments) == 0
    assert "foretaste" in capsys.readouterr().out
    assert not list(folder.glob("*.db"))


@pytest.mark.parametrize(
    ("command", "variables", "expected"),
    [
        ("frobnicate", {}, "No such command"),
        ("import", {}, "Missing command"),
        ("import ratings", {}, "FILE"),
        ("import ratings absent.csv", {}, "No such file"),
        ("import ratings .", {}, "directory"),
        ("import ratings ratings.csv --scale stars", {}, "MIN:MAX:STEP"),
        ("import ratings ratings.csv --scale 1:4:1", {}, "Line 6"),
        ("import items ratings.csv", {}, "title"),
        ("train", {}, "import"),
        ("train --model svd", {}, "dm-paper"),
        ("serve --workers 0", {}, "--workers"),
        ("serve", {"PORT": "eighty"}, "FORETASTE_PORT"),
        ("serve", {"NEW_ITEM_SHARE": "0.6"}, "FORETASTE_NEW_ITEM_SHARE"),
        ("serve", {"API_KEY": "short"}, "32 characters"),
        ("migrate", {"DATABASE_URL": "nonsense"}, "FORETASTE_DATABASE_URL"),
        ("worker", {"PORT": "eighty", "RETRAIN_EVERY": "24"}, "FORETASTE_RETRAIN_EVERY"),
        ("worker", {"DATABASE_URL": "sqlite:///ratings.csv"}, "not a database"),
    ],
)
def test_an_error_is_one_line(command, variables, expected, monkeypatch, capsys):
    for name, value in variables.items():
        monkeypatch.setenv(f"FORETASTE_{name}", value)
    assert expected in error_of(capsys, *command.split())


def test_a_bad_setting_for_serving_stops_no_other_command(folder, monkeypatch, capsys):
    bad = {"PORT": "eighty", "CORS_ORIGINS": "*", "KEEP_ALIVE_SECONDS": "0"}
    for name, value in (bad | {"DATABASE_URL": "sqlite:///named.db"}).items():
        monkeypatch.setenv(f"FORETASTE_{name}", value)
    error = error_of(capsys, "serve")
    assert all(f"FORETASTE_{name}: " in error for name in bad)
    assert run(["migrate"]) == 0
    assert [file.name for file in folder.glob("*.db")] == ["named.db"]


def test_a_port_in_use_is_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in error_of(capsys, "serve", "--port", str(taken.getsockname()[1]))


def test_text_from_users_is_neither_markup_nor_an_escape(capsys):
    assert r"[/red]\x1b[2J\n" in error_of(capsys, "import", "items", "[/red]\x1b[2J\n.csv")


def test_the_next_command_finishes_a_half_merged_import(folder, monkeypatch):
    def interrupt(step, done):
        if step == "Storing":
            raise KeyboardInterrupt

    monkeypatch.setattr("app.imports.kinds.ratings.PER_CHUNK", 50)
    with closing(Database("sqlite:///foretaste.db")) as database:
        database.migrate()
        with pytest.raises(KeyboardInterrupt):
            import_ratings(database, folder / "ratings.csv", ImportOptions(), interrupt)
        monkeypatch.setattr("app.cli.startup.IDLE_SECONDS", -1)  # as if it had lain there for a while
        assert run(["migrate"]) == 0
        with database.read() as connection:
            assert len(read_user_ratings(connection, "u9")) == 8
