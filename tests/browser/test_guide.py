"""Runs the snippets of docs/guides/onboarding.md in order, changing only the addresses."""

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
from playwright.sync_api import expect

from tests.app.support import (
    COMMAND,
    ITEMS,
    environment,
    free_port,
    invented_ratings,
    running,
    wait_until,
    write_csv,
)
from tests.browser.support import answer, button, events, question

GUIDE = Path(__file__).parents[2] / "docs/guides/onboarding.md"


def test_the_guide_leads_from_a_ratings_file_to_a_linked_account(page, site, tmp_path):
    port = free_port()
    server = f"http://127.0.0.1:{port}"
    text = GUIDE.read_text().replace("http://127.0.0.1:8000", server).replace("http://localhost:3000", site)
    load, configure, serve, start, link, recommend = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    [markup] = re.findall(r"```html\n(.*?)```", text, re.DOTALL)
    env = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "FORETASTE_PORT": str(port)}
    env["no_proxy"] = "127.0.0.1"

    def shell(script):
        return subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=environment(None, env))

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{server}/readyz", trust_env=False).is_success

    write_csv(tmp_path / "ratings.csv", invented_ratings())
    write_csv(tmp_path / "items.csv", [(item, f"Book {item[1:]}") for item in ITEMS], ("item", "title"))
    shell(load)
    shell(configure)
    with running(
        "bash", "-ec", serve.replace("foretaste serve", "exec foretaste serve"), env=env, cwd=tmp_path
    ):
        wait_until(is_ready)
        started = json.loads(shell(f". ./foretaste.env\n{start}"))
        (tmp_path / "index.html").write_text(re.sub(r"\{\{ (\w+) \}\}", lambda m: started[m[1]], markup))
        page.goto(site)
        events(page, "start")
        rated = set()
        while button(page, "Don't know it").is_visible():
            number = int(question(page).split()[1])
            if len(rated) < 6:
                rated.add(f"i{number}")
                answer(page, "1 of 5 stars" if number % 2 else "5 of 5 stars")
            else:
                answer(page, "Don't know it")
        expect(page.locator(".done .reason").first).to_contain_text("Because you liked Book")

        shell(f". ./foretaste.env\nid={started['id']}\n{link}")
        entries = json.loads(shell(f". ./foretaste.env\n{recommend}"))["recommendations"]
    assert not rated & {entry["item"] for entry in entries}
    assert int(entries[0]["item"][1:]) % 2 == 0
    assert {reason["item"] for reason in entries[0]["because"]} & rated
