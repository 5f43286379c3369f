"""A visitor presses the questionnaire's buttons at random, in two tabs, with reloads and a bad network."""

import os
import random
import re

from playwright.sync_api import expect

from tests.app.support import ITEMS
from tests.browser.support import address, events, find, until

SEEDS = range(int(os.environ.get("FORETASTE_TEST_SEEDS", "3")))
PRESSES = 30
FLOWS = [["interests", "grid", "rating"], ["grid", "rating"], ["rating", "grid", "interests"], ["grid"]]
ONWARD = re.compile(r"Continue|None of these|Skip.*|Finish now|Don't know it|\d of 5 stars")
# What the visitor sees, or null while the widget is busy.
SCREEN = """() => {
  const root = document.querySelector("foretaste-questionnaire").shadowRoot;
  const all = (selector) => [...root.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const texts = (selector) => all(selector).map((each) => each.ariaLabel ?? each.textContent);
  if (!all(".view").length || all(".waiting").length) return null;
  const step = ["interests", "grid"].find((name) => all(`.choices .${name}`).length);
  return {
    step: step ?? (all(".done").length ? null : "rating"),
    options: texts("[aria-pressed]"),
    ticked: texts("[aria-pressed=true]"),
    buttons: texts("button:not([aria-pressed])"),
    title: texts("#title")[0],
    last: texts(".last")[0],
    hasUnsent: Object.keys(sessionStorage).some((key) => key.startsWith("foretaste unsent")),
  };
}"""
# Playwright's own click takes several frames to find and reach a button.
PRESS = """(name) => {
  const buttons = document.querySelector("foretaste-questionnaire").shadowRoot.querySelectorAll("button");
  const nameOf = (b) => (b.matches(".onward .primary") ? "Continue" : b.ariaLabel ?? b.textContent);
  const found = [...buttons].find((each) => each.checkVisibility() && nameOf(each) === name);
  found?.click();
  return Boolean(found);
}"""


class Visitor:
    """Keeps its own account of what it has told, and holds the screen and the server to it."""

    def __init__(self, api, tabs, key, seed):
        self.api, self.tabs, self.key, self.random = api, tabs, key, random.Random(seed)
        self.told = {"interests": set(), "grid": set()}
        self.answers = {}
        self.log = []

    @property
    def tab(self):
        return self.tabs[0]

    def look(self):
        """Waits until all is sent, and the screen is the server's."""

        def agreed():
            screen = self.tab.evaluate(SCREEN)
            state = self.api.get(f"/v1/questionnaires/{self.key}").json()
            self.seen = screen, state
            if not screen or screen["hasUnsent"] or screen["step"] != state["step"]:
                return None
            shown = {each["item"] for each in state["questions"]}
            picks = {each["item"] for each in state["picks"] if each["picked"]}
            ticks = {each["item"] for each in state["ticks"]}
            is_stored = self.told == {"interests": set(state["interests"]), "grid": picks | ticks}
            is_stored &= self.answers == {each["item"]: each["rating"] for each in state["answers"]}
            options, ticked = set(screen["options"]), set(screen["ticked"])
            is_shown = {
                "interests": options and ticked == self.told["interests"],
                "grid": shown <= options and ticked == ticks == self.told["grid"] - picks,
                "rating": {screen["title"]} == shown,
                None: True,
            }[screen["step"]]
            return is_stored and is_shown and screen

        try:
            screen = until(self.tab, agreed)
        except AssertionError:
            raise AssertionError((self.log, self.told, self.answers, *self.seen)) from None
        assert screen["title"] not in self.answers, self.log
        return screen

    def press(self, name, screen):
        self.log.append(name)
        if name in ("None of these", "Skip"):  # one button, whose name follows the ticks
            name = "Continue"
        if name in screen["options"]:
            self.told[screen["step"]] ^= {name}
        elif name == "Don't know it" or name.endswith("stars"):
            self.answers[screen["title"]] = int(name[0]) if name[0].isdigit() else None
        elif name == "Undo" and (item := re.fullmatch(r"Skipped (i\d+)|(i\d+): .*", screen["last"])):
            del self.answers[item[1] or item[2]]
        assert self.tab.evaluate(PRESS, name), self.log

    def wander(self, screen):
        """A few ticks, and perhaps a button after them, with no wait in between."""
        choose, chance = self.random.choice, self.random.random
        if screen["step"] == "grid" and chance() < 0.15:
            item = choose([each for each in ITEMS[10:] if each not in self.told["grid"]] or [None])
            if item:
                self.log.append(f"find {item}")
                find(self.tab, item).click()
                self.told["grid"].add(item)
        lost = choose([None, None, None, None, "request", "reply"])
        self.log.append(f"lose {lost}")

        def lose(route):
            if lost == "reply":
                route.fetch()
            route.abort()

        if lost:
            self.tab.route(re.compile("/answers|/screens"), lose)
        names = [choose(screen["options"]) for _ in range(choose([0, 1, 1, 3]) if screen["options"] else 0)]
        if not names or chance() < 0.5:
            undo = ["Undo"] * 2 if "Undo" in screen["buttons"] else []
            names.append(choose([*filter(ONWARD.fullmatch, screen["buttons"]), *undo]))
        for name in names:
            self.press(name, screen)
        if lost:
            until(self.tab, lambda: "Try again" in (self.tab.evaluate(SCREEN) or {}).get("buttons", ()))
            self.tab.unroute_all(behavior="wait")
        if chance() < 0.2:
            self.log.append("reload")
            self.tab.reload()
        elif lost:
            self.press("Try again", screen)

    def run(self):
        for _ in range(PRESSES):
            screen = self.look()
            if self.random.random() < 0.15:
                self.log.append("other tab")
                self.tabs.reverse()
                screen = self.look()
            self.wander(screen)
        for _ in range(10):  # the interests, two screens and six questions
            if (screen := self.look())["step"] is None:
                break
            onward = [each for each in screen["buttons"] if ONWARD.fullmatch(each)]
            self.press("Don't know it" if "Don't know it" in onward else onward[-1], screen)
        self.tab.reload()
        assert self.look()["step"] is None, self.log
        events(self.tab, "done")
        expect(self.tab.get_by_role("heading", name="Your list is ready")).to_be_visible()


def test_a_random_visitor_reaches_an_end_and_loses_nothing(page, serve, site, tmp_path):
    api = serve(cors_origins=site, trained=True, address_rate_limit=10**6, token_rate_limit=10**6)
    items = [{"item": item, "categories": ["ABC"[n % 3]]} for n, item in enumerate(ITEMS)]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    tabs, thrown = [page, page.context.new_page()], []
    tabs[1].on("pageerror", lambda error: thrown.append(error))
    for seed in SEEDS:
        body = {"steps": FLOWS[seed % len(FLOWS)], "max_screens": 2, "max_questions": 6}
        started = api.post("/v1/questionnaires", json=body).json()
        (tmp_path / f"{seed}.html").write_text(
            f'<!doctype html><script src="{address(api)}/embed/v1.js" async></script>'
            '<foretaste-questionnaire questionnaire="{id}" token="{token}">'.format(**started)
        )
        for tab in tabs:
            tab.goto(f"{site}/{seed}.html")
        visitor = Visitor(api, tabs, started["id"], seed)
        visitor.log.append(f"seed {seed}")
        visitor.run()
    assert thrown == []
