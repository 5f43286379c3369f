"""Runs the commands of the guides that lead to a page, and opens that page."""

from playwright.sync_api import expect

from tests.app.support import wait_until
from tests.browser.support import answer, button, events
from tests.terminal import following

CRIMES = ("witness", "alibi", "verdict", "detective")


def ids(entries):
    return [entry["item"] for entry in entries]


def open_site(page, terminal):
    terminal.run(f"curl -fs --retry 60 --retry-delay 1 --retry-all-errors {terminal.site}")
    page.goto(terminal.site)


def test_the_onboarding_guide_leads_from_a_ratings_file_to_a_linked_account(page, tmp_path):
    with following("docs/guides/onboarding.md", tmp_path) as terminal:
        for words in ("sample_data.py", "foretaste train", "foretaste serve", "questionnaires", "index.html"):
            terminal.step(words)
        open_site(page, terminal)
        events(page, "start")
        button(page, "Crime").click()
        answer(page, "Continue")
        covers = page.locator(".grid button").filter(has_text="Witness")
        covers.first.click()
        answer(page, "Continue")
        answer(page, "Skip the covers")
        answer(page, "5 of 5 stars")
        while button(page, "Don't know it").is_visible():
            answer(page, "Don't know it")
        expect(page.locator(".done .reason").first).to_contain_text("Because you liked The")

        terminal.reply("/user")
        entries = terminal.reply("recommendations")["recommendations"]
        [rated] = ids(terminal.ask("api GET users/new-account-1 ''")["ratings"])
        assert [item.endswith(CRIMES) and item != rated for item in ids(entries)] == [True] * 5
        assert rated in [item for entry in entries for item in ids(entry["because"])]
        terminal.step("kill")


def test_the_shops_guide_leads_from_two_exports_to_lists_on_a_page_and_a_feed(page, tmp_path):
    with following("docs/guides/shop.md", tmp_path) as terminal:
        terminal.step("sample_data.py")
        said = terminal.step("foretaste train")
        for line in ("Items that visitors may be shown", "Events whose item is in the catalogue", "Left out"):
            assert line in said
        terminal.step("foretaste serve")
        terminal.step("call()")

        assert terminal.reply("POST events")["added"] == 2
        entries = terminal.reply("session-81")["recommendations"]
        assert [item.partition("-")[0] for item in ids(entries)] == ["acme"] * 4
        assert not {"acme-pasta", "acme-cake-mix"} & set(ids(entries))
        assert set(ids(entries[0]["because"])) & {"acme-pasta", "acme-cake-mix"}
        terminal.reply("user-merges")

        promoted = terminal.take("boost")
        entries = terminal.ask(promoted)["recommendations"]
        assert (len(entries), entries[0]["item"]) == (4, "corner-honey")
        assert any(entry["because"] for entry in entries)  # the account has the session's history
        assert terminal.reply("PATCH items")["updated"] == 2
        assert "corner-honey" not in ids(terminal.ask(promoted)["recommendations"])

        again = [(each["item"], each["why"]) for each in terminal.reply("buy-again")["items"]]
        assert again == [("acme-coffee", "due_again"), ("acme-pasta", "bought_before")]
        together = terminal.take("complements")
        instead = together.replace("complements", "alternatives").replace("acme-cake-mix", "best-frosting")
        for request in (together, instead):
            assert set(ids(terminal.ask(request)["items"])) == {"acme-frosting", "corner-frosting"}

        terminal.reply("admin/placements")
        terminal.step("index.html")
        open_site(page, terminal)
        coffee = page.get_by_role("link", name="Acme coffee")
        expect(coffee).to_have_attribute("href", f"{terminal.site}/products/acme-coffee")
        expect(page.get_by_role("listitem")).to_have_count(2 + 4)

        terminal.reply("PUT admin/feeds")
        read = terminal.take("GET admin/feeds")

        def ended(status):
            return wait_until(lambda: (found := terminal.ask(read))["status"] == status and found["last_job"])

        ended("succeeded")
        assert "(item_details)" in terminal.run(terminal.take("foretaste check").strip() + " || [ $? = 1 ]")

        terminal.ask(
            "head -n 2 products_export.csv > site/products_export.csv; admin POST admin/feeds/shop/run"
        )
        terminal.ask(f"admin POST admin/imports/{ended('held_back')['id']}/confirm")
        assert ended("succeeded")["summary"]["hidden"] == 23
        assert "Took back" in terminal.run("foretaste undo 2")
        terminal.step("kill")
