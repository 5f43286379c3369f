"""Runs the snippets of the guides that lead to a page, in order, changing only the addresses."""

import json
import os
import re
import subprocess
from contextlib import suppress
from functools import partial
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
from tests.browser.shop_files import ORDERS, PRODUCTS
from tests.browser.support import answer, button, events, question

GUIDES = Path(__file__).parents[2] / "docs/guides"


def run(folder, env, script):
    return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=environment(None, env))


def is_ready(server):
    with suppress(httpx.TransportError):
        return httpx.get(f"{server}/readyz", trust_env=False).is_success


def read_guide(name, site):
    """Gives its commands, its markup, the environment for the commands, and the server's address."""
    port = free_port()
    server = f"http://127.0.0.1:{port}"
    text = (
        (GUIDES / name)
        .read_text()
        .replace("http://127.0.0.1:8000", server)
        .replace("http://localhost:3000", site)
    )
    [markup] = re.findall(r"```html\n(.*?)```", text, re.DOTALL)
    env = {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}", "FORETASTE_PORT": str(port)}
    env["no_proxy"] = "127.0.0.1"
    return re.findall(r"```sh\n(.*?)```", text, re.DOTALL), markup, env, server


def test_the_guide_leads_from_a_ratings_file_to_a_linked_account(page, site, tmp_path):
    (load, configure, serve, start, link, recommend), markup, env, server = read_guide("onboarding.md", site)
    shell = partial(run, tmp_path, env)
    write_csv(tmp_path / "ratings.csv", invented_ratings())
    write_csv(tmp_path / "items.csv", [(item, f"Book {item[1:]}") for item in ITEMS], ("item", "title"))
    shell(load)
    shell(configure)
    with running(
        "bash", "-ec", serve.replace("foretaste serve", "exec foretaste serve"), env=env, cwd=tmp_path
    ):
        wait_until(lambda: is_ready(server))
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


def test_the_shops_guide_leads_from_two_exports_to_a_list_an_undo_and_a_feed(page, site, tmp_path):
    (load, train, configure, serve, helper, *calls), markup, env, server = read_guide("shop-files.md", site)
    define, token, wrong, undo, feed, read, confirm, fetch = calls

    def shell(script):
        return run(tmp_path, env, script).decode()

    def call(script):
        return json.loads(shell(helper + script))

    def ended(status):
        return wait_until(lambda: (found := call(read))["status"] == status and found["last_job"])

    (tmp_path / "products_export.csv").write_bytes(PRODUCTS)
    (tmp_path / "orders_export.csv").write_bytes(ORDERS)
    (tmp_path / "test_orders.csv").write_bytes(ORDERS.replace(b"example.com", b"test.example"))
    said = shell(load + train + configure)
    for line in ("as Shopify's products", "Items that visitors may be shown", "in the catalogue", "Left out"):
        assert line in said
    with running(
        "bash", "-ec", serve.replace("foretaste serve", "exec foretaste serve"), env=env, cwd=tmp_path
    ):
        wait_until(lambda: is_ready(server))
        call(define)
        (tmp_path / "index.html").write_text(markup.replace("{{ token }}", call(token)["token"]))
        page.goto(site)
        expect(page.get_by_role("link", name="Oolong")).to_have_attribute("href", f"{site}/products/oolong")

        assert re.search(r"^3 .*test_orders.csv", shell(helper + wrong), re.MULTILINE)
        assert "Took back 6 events." in shell(helper + undo)

        call(feed)
        ended("succeeded")
        (tmp_path / "products_export.csv").write_bytes(b"".join(PRODUCTS.splitlines(keepends=True)[:2]))
        call(fetch)
        call(f"job={ended('held_back')['id']}\n{confirm}")
        assert ended("succeeded")["summary"]["hidden"] == 2
