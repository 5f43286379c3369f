"""Runs the snippets of the guides that start from events, in order, changing only the address."""

import json
import os
import re
import subprocess
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import pytest

from tests.app.support import COMMAND, environment, free_port, running, wait_until, write_csv

GUIDES = Path(__file__).parents[2] / "docs/guides"
TEA = ["teapot", "sencha", "oolong", "strainer", "caddy", "matcha"]
COFFEE = ["grinder", "espresso", "filters", "mocha", "tamper", "decaf"]

pytestmark = pytest.mark.processes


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


@contextmanager
def following(guide, folder):
    """Loads the purchases and serves as the guide says. Gives its other snippets, and a way to run one."""
    port = free_port()
    server = f"http://127.0.0.1:{port}"
    text = (GUIDES / guide).read_text().replace("http://127.0.0.1:8000", server)
    load, configure, serve, helper, *calls = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    env = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "FORETASTE_PORT": str(port)}
    env["no_proxy"] = "127.0.0.1"

    def shell(script):
        return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=environment(None, env))

    def is_ready():
        with suppress(httpx.TransportError):
            return httpx.get(f"{server}/readyz", trust_env=False).is_success

    write_csv(folder / "purchases.csv", purchases(), ("user", "item", "timestamp"))
    write_csv(folder / "items.csv", [(item, item.title()) for item in TEA + COFFEE], ("item", "title"))
    shell(load)
    shell(configure)
    with running(
        "bash", "-ec", serve.replace("foretaste serve", "exec foretaste serve"), env=env, cwd=folder
    ):
        wait_until(is_ready)
        yield calls, lambda call: json.loads(shell(helper + call))


def test_the_guide_leads_from_a_purchase_log_to_a_personal_list(tmp_path):
    with following("events.md", tmp_path) as (calls, run):
        replies = [run(call) for call in calls]
    sent, stored, inline, repeats, _merged, account, trending, meaning = replies

    assert sent["added"] == 2
    for reply in (stored, account):
        assert len(ids(reply["recommendations"]) & set(TEA[2:])) == 3
        assert ids(reply["recommendations"][0]["because"]) & {"teapot", "sencha"}
    assert len(ids(inline["recommendations"]) & set(COFFEE[1:])) == 3
    assert ids(repeats["recommendations"]) & {"teapot", "sencha"} == {"teapot"}
    assert len(trending["items"]) == 3
    assert meaning["meaning"] == "dislike"


def test_the_rules_guide_leads_from_a_product_file_to_a_list_that_obeys(tmp_path):
    brands = ("Own", "Uji", "Roma")
    products = [
        (item, item.title(), brands[n % 3], 39 if item == "strainer" else 9, 0 if item == "sencha" else 12)
        for n, item in enumerate(TEA + COFFEE)
    ]
    write_csv(tmp_path / "products.csv", products, ("item", "title", "brand", "price", "stock"))
    with following("rules.md", tmp_path) as (calls, run):
        filtered, sold_out, promoted, _added, with_new = [run(call) for call in calls]

    assert ids(filtered["recommendations"]) == {"oolong", "caddy", "matcha"}
    assert sold_out["attributes"]["stock"] == 0
    entries = promoted["recommendations"]
    assert (len(entries), entries[0]["item"]) == (4, "caddy")
    assert not ids(entries) & {"sencha", "matcha"}
    assert max(Counter(entry["attributes"]["brand"] for entry in entries).values()) <= 2
    assert "gyokuro" in ids(with_new["recommendations"])


def test_the_experiment_guide_leads_from_a_purchase_log_through_a_holdout_to_a_roll_out(tmp_path):
    with following("experiment.md", tmp_path) as ((define, token, serve, click, buy, report, roll_out), run):
        run(define)
        assert run(token)["token"]
        served = run(serve)
        assert (served["variant"], len(served["items"])) == ("recommendations", 4)
        run(f"list={served['recommendation']} item={served['items'][0]['item']}\n{click}")
        run(buy)

        def figures():
            shown = run(report)["variants"][1]
            return shown["events"].get("click", {}).get("count"), shown["outcomes"]["purchase"]["value"]

        wait_until(lambda: figures() == (1, 24.9))
        holdout, shown = run(report)["variants"]
        assert (holdout["holdout"], shown["waiting"], shown["verdict"]["outcome"]) == (True, 1, "too_early")
        assert run(roll_out)["variants"] == []


def test_the_grocers_guide_leads_from_an_order_log_to_three_rows(tmp_path):
    kinds = {
        "cake-mix": "Baking",
        "frosting": "Baking",
        "coffee": "Drinks",
        "pasta": "Italian",
        "pesto": "Italian",
    }
    brands, rng = ("acme", "best", "cheap"), np.random.default_rng(0)
    products = [
        (
            f"{brand}-{kind}",
            f"{brand} {kind} 500 g",
            aisle,
            brand,
            12 * ((brand, kind) != ("best", "frosting")),
        )
        for kind, aisle in kinds.items()
        for brand in brands
    ]
    orders = [
        (n + 1, f"c{n}", f"{rng.choice(brands)}-{kind}", f"2025-03-{1 + n % 28:02}", 1)
        for n in range(200)
        for kind in (("cake-mix", "frosting"), ("pasta", "pesto"), ("coffee",))[n % 3]
    ]
    orders += [(900 + month, "ann", "acme-coffee", f"2025-0{month}-01", 1) for month in range(1, 7)]
    orders += [(990, "ann", item, "2025-06-30", 1) for item in ("acme-pasta", "best-pesto")]
    orders += [(991, "ann", "best-pesto", "2025-07-01", -1)]
    write_csv(tmp_path / "products.csv", products, ("sku", "title", "category", "brand", "stock"))
    write_csv(tmp_path / "orders.csv", orders, ("order_id", "customer_id", "sku", "date", "quantity"))
    with following("grocer.md", tmp_path) as (calls, run):
        again, together, instead, *placements = [run(call) for call in calls]

    assert [(each["item"], each["why"]) for each in again["items"]] == [
        ("acme-coffee", "due_again"),
        ("acme-pasta", "bought_before"),
    ]
    assert ids(together["items"][:2]) == ids(instead["items"][:2]) == {"acme-frosting", "cheap-frosting"}
    assert [each["name"] for each in placements] == ["again", "together", "instead"]
