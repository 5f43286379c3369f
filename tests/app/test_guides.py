"""Runs the commands of the README, and of the guides that need no browser."""

import csv
import re
import uuid

import pytest
import sqlalchemy as sa

from tests.app.support import POSTGRES_URL, wait_until, write_csv
from tests.terminal import following

pytestmark = pytest.mark.processes

# The commands that Compose would run in its containers, run here on SQLite.
_DOCKER = """
docker() {
  case "$*" in
    "compose run --build --rm -T worker "*) foretaste "${@:7}" ;;
    "compose up --build --detach") grep -qE '^POSTGRES_PASSWORD=[0-9a-f]{48}$' .env ;;
    "compose run --rm -T worker "*) cat | foretaste "${@:6}" ;;
    "compose exec -T worker foretaste "*) "${@:5}" ;;
    "compose cp worker:"*) cp "${3#worker:}" "$4" ;;
    *) return 1 ;;
  esac
}
"""


def test_the_readme_leads_from_two_files_to_a_list(tmp_path):
    events = [(f"u{n}", f"i{(n + k) % 9}", "view", f"2025-03-0{k}") for n in range(40) for k in (1, 2, 3)]
    write_csv(tmp_path / "events.csv", events, ("user", "item", "type", "timestamp"))
    write_csv(tmp_path / "items.csv", [(f"i{n}", f"Tea {n}") for n in range(9)], ("item", "title"))
    with following("README.md", tmp_path) as terminal:
        terminal.take("make demo")
        terminal.run(terminal.take("serve").replace("foretaste serve", "foretaste serve > said 2>&1 &"))
        terminal.run(
            "curl -fs --retry 90 --retry-delay 1 --retry-all-errors 127.0.0.1:$FORETASTE_PORT/readyz"
        )
        [key] = re.findall(r"(?i)server\b.*?(\S{32,})", (tmp_path / "said").read_text())
        assert len(terminal.ask(f"KEY={key}\n{terminal.take('curl')}")["recommendations"]) == 5
        terminal.run("kill %1")


def test_the_experiment_guide_leads_through_a_holdout_to_a_roll_out(tmp_path):
    with following("docs/guides/experiment.md", tmp_path) as terminal:
        terminal.step("sample_data.py")
        terminal.step("foretaste serve")
        terminal.reply("holdout")
        served = terminal.reply("POST placements/home")
        assert (served["variant"], len(served["items"])) == ("recommendations", 4)
        terminal.reply("click")
        terminal.reply("purchase")
        report = terminal.take("report")

        def figures():
            shown = terminal.ask(report)["variants"][1]
            return shown["events"].get("click", {}).get("count"), shown["outcomes"]["purchase"]["value"]

        wait_until(lambda: figures() == (1, 7.5))
        holdout, shown = terminal.ask(report)["variants"]
        assert (holdout["holdout"], shown["waiting"], shown["verdict"]["outcome"]) == (True, 1, "too_early")
        terminal.step("export experiment")
        [row] = csv.DictReader((tmp_path / "samples/experiment/visitors.csv").read_text().splitlines())
        assert (row["user"], float(row["value"])) == ("account-8", 7.5)
        assert terminal.reply("rollout")["variants"] == []
        terminal.step("kill")


@pytest.fixture
def database_names(postgres):
    """For the guide's two databases, which are dropped afterwards."""
    names = {name: f"{name}_{uuid.uuid4().hex}" for name in ("foretaste", "restored")}
    yield names
    with postgres.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        for name in names.values():
            connection.exec_driver_sql(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")


@pytest.mark.skipif(not POSTGRES_URL, reason="needs PostgreSQL")
def test_the_production_guide_leads_to_a_service_on_postgresql_and_a_restored_backup(
    tmp_path, database_names
):
    def edit(text):
        text = text.partition("\n## Compose")[0]
        return re.sub(r"(template0 |postgresql:///)(\w+)", lambda m: m[1] + database_names[m[2]], text)

    url = sa.make_url(POSTGRES_URL)
    given = {"PGHOST": url.host, "PGPORT": url.port, "PGUSER": url.username, "PGPASSWORD": url.password}
    env = {name: str(value) for name, value in given.items() if value}
    with following("docs/guides/production.md", tmp_path, env=env, edit=edit) as terminal:
        terminal.step("sample_data.py")
        terminal.step("createdb")
        assert "marketer" in terminal.step("keys add")
        assert "marketer" not in terminal.run("foretaste keys list")
        assert terminal.step("foretaste worker").count('"why"') == 3
        monitor = terminal.take("foretaste check")
        wait_until(lambda: terminal.run(monitor) == "")
        assert "UNKNOWN" in terminal.run(f"(FORETASTE_DATABASE_URL=sqlite:///none.db; {monitor})")
        terminal.step("foretaste backup")
        terminal.step("foretaste restore")
        restored = f"FORETASTE_DATABASE_URL=postgresql:///{database_names['restored']}"
        assert "orders_export.csv" in terminal.run(f"{restored} foretaste imports")
        terminal.step("kill")


def test_the_commands_for_compose_load_train_and_back_up(tmp_path):
    def edit(text):
        return text.partition("\n## Compose")[2].replace("/tmp/", f"{tmp_path}/samples/")

    with following("docs/guides/production.md", tmp_path, edit=edit) as terminal:
        terminal.run(_DOCKER)
        assert "Version 1 is active." in terminal.step("docker compose up")
        terminal.step("backup")
        terminal.run(
            "rm foretaste.db*; docker compose run --rm -T worker restore /dev/stdin < foretaste.backup"
        )
        assert "events" in terminal.run("foretaste imports")
