"""Runs the snippets of docs/guides/events.md in order, changing only the address."""

import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np

from tests.app.support import COMMAND, environment, free_port, running, wait_until, write_csv

GUIDE = Path(__file__).parents[2] / "docs/guides/events.md"
TEA = ["teapot", "sencha", "oolong", "strainer", "caddy", "matcha"]
COFFEE = ["grinder", "espresso", "filters", "mocha", "tamper", "decaf"]


def purchases(customers=200):
    """Each customer buys four things for tea or for coffee, over a month long ago."""
    rng = np.random.default_rng(0)
    return [
        (f"customer-{n}", item, f"2021-03-{1 + 25 * n // customers:02}T{9 + place:02}:{n % 60:02}:00Z")
        for n in range(customers)
        for place, item in enumerate(rng.choice(TEA if n % 2 else COFFEE, 4, replace=False))
    ]


def ids(entries):
    return {entry["item"] for entry in entries}


def test_the_guide_leads_from_a_purchase_log_to_a_personal_list(tmp_path):
    port = free_port()
    server = f"http://127.0.0.1:{port}"
    text = GUIDE.read_text().replace("http://127.0.0.1:8000", server)
    load, configure, serve, helper, *calls = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    env = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "FORETASTE_PORT": str(port)}
    env["no_proxy"] = "127.0.0.1"

    def shell(script):
        return subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, env=environment(None, env))

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{server}/readyz", trust_env=False).is_success

    write_csv(tmp_path / "purchases.csv", purchases(), ("user", "item", "timestamp"))
    write_csv(tmp_path / "items.csv", [(item, item.title()) for item in TEA + COFFEE], ("item", "title"))
    shell(load)
    shell(configure)
    with running(
        "bash", "-ec", serve.replace("foretaste serve", "exec foretaste serve"), env=env, cwd=tmp_path
    ):
        wait_until(is_ready)
        replies = [json.loads(shell(helper + call)) for call in calls]
    sent, stored, inline, repeats, _merged, account, trending, meaning = replies

    assert sent["added"] == 2
    for reply in (stored, account):
        assert len(ids(reply["recommendations"]) & set(TEA[2:])) == 3
        assert ids(reply["recommendations"][0]["because"]) & {"teapot", "sencha"}
    assert len(ids(inline["recommendations"]) & set(COFFEE[1:])) == 3
    assert ids(repeats["recommendations"]) & {"teapot", "sencha"} == {"teapot"}
    assert len(trending["items"]) == 3
    assert meaning["meaning"] == "dislike"
