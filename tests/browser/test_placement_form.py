"""The placement form as a marketer uses it: pickers, counts, variants, errors, and a colleague's changes."""

import re

import pytest
from playwright.sync_api import expect

from app.placements.schemas import Placement
from tests.app.support import ITEMS
from tests.browser.lists import define, definition
from tests.browser.support import assert_accessible, button, confirm, sign_in

MARKUP = "<img src=x onerror=alert(1)>"
HALVES = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5}]


@pytest.fixture
def shop(api):
    items = [
        {
            "item": item,
            "title": f"Blend {n} {MARKUP}",
            "categories": ["Tea" if n < 8 else "Coffee"],
            "attributes": {"stock": n, "code": str(n % 2), "brand": "Uji" if n < 5 else "Roma", "new": n < 2},
            "hidden": n == 19,
        }
        for n, item in enumerate(ITEMS)
    ]
    api.post("/v1/items", json={"items": items}).raise_for_status()
    api.post("/v1/events", json={"events": [{"user": "u", "item": "i0", "type": "purchase"}]})
    return api


def group(within, name):
    return within.get_by_role("group", name=name, exact=True).last


def pick(page, control, typed, option):
    control.fill(typed)
    page.get_by_role("listbox").get_by_role("option", name=option).click()


def save(page, verb=None):
    button(page, "Save").click()
    if verb:
        confirm(page, verb)
    expect(page.get_by_role("status")).to_contain_text("saved")


def test_rules_are_picked_and_say_how_many_items_they_match(page, shop):
    define(shop)
    sign_in(page, shop, "placements/home")
    categories = page.get_by_label("Only these categories")
    categories.press("ArrowDown")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["Coffee", "Tea"])
    assert_accessible(page, "[role=listbox]:visible")
    for key in ("ArrowUp", "Enter"):
        categories.press(key)
    expect(page.get_by_text("Matches 8 of 19 items.")).to_be_visible()

    button(page, "Add a condition").click()
    condition = group(page, "condition")
    pick(page, condition.get_by_label("Attribute"), "co", "code")
    condition.get_by_label("Value").fill("1")  # text that looks like a number
    expect(condition).to_contain_text("Matches 9 of 19 items.")
    expect(page.get_by_text("Together, the filters leave 4 of 19 items.")).to_be_visible()

    button(page, "Add a boost").click()
    boost = group(page, "boost")
    pick(page, boost.get_by_label("Attribute"), "b", "brand")
    boost.get_by_label("Value").fill("Ujj")
    expect(boost).to_contain_text("Matches no item")
    pick(page, boost.get_by_label("Value"), "uj", "Uji")
    expect(boost).to_contain_text("Matches 2 of 4 items left by the filters.")

    button(page, "Add a limit").click()
    pick(page, group(page, "limit").get_by_label("Attribute"), "br", "brand")
    expect(group(page, "limit")).to_contain_text("Matches 4 of 4 items")

    button(page, "Add a pin").click()
    pin = group(page, "pin")
    for number, said in ((19, "is hidden"), (3, "Matches 1 item."), (12, "The filters leave this item out")):
        pick(page, pin.get_by_label("Item"), f"blend {number}", f"Blend {number} {MARKUP}")
        expect(pin).to_contain_text(said)
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text(
        f"Pins: “Blend 12 {MARKUP}”. The filters leave this item out"
    )
    confirm(page, "Cancel")
    assert "pin" not in definition(shop)
    save(page, "Save anyway")
    wanted = {
        "categories": ["Tea"],
        "where": {"code": {"eq": "1"}},
        "boost": [{"where": {"brand": {"eq": "Uji"}}, "factor": 2}],
        "at_most": {"brand": 2},
        "pin": [{"item": "i12", "position": 1}],
    }
    assert {name: definition(shop)[name] for name in wanted} == wanted
    page.reload()
    expect(group(page, "pin").get_by_label("Item")).to_have_value(f"Blend 12 {MARKUP}")


def test_the_form_saves_any_definition_unchanged_and_changes_only_what_was_touched(page, shop):
    nested = {"$any": [{"brand": "Uji"}, {"$not": {"stock": {"gt": 3}}}]}
    stored = define(
        shop,
        where={"code": {"in": ["007", "7", "a, b", 7], "all": []}, "stock": {"ne": ""}, "new": True} | nested,
        boost=[{"where": {}, "factor": 1e-9}, {"where": {"a": 1, "b": {"exists": False}}, "factor": 1.299}],
        pin=[{"item": "gone", "position": 2}],
        at_most={"code": 2},
        exclude_events=[],
        candidates=[],
        types=[],
        hours=0.5,
        same=None,
        currency="EUR",
        variants=[{"name": "a", "share": 1 / 3, "n": 10}, {"name": "b", "share": 2 / 3, "where": None}],
    )
    sign_in(page, shop, "placements/home")
    for name in Placement.model_fields.keys() - {"revision"}:  # or saving would drop it
        expect(page.locator(f"[data-field={name}]").first).to_be_attached()
    expect(page.locator("form")).to_contain_text("(brand is “Uji” or not (stock is above 3))")
    save(page, "Save anyway")
    assert definition(shop) == stored

    page.reload()
    page.get_by_role("group", name="variant", exact=True).first.get_by_label("Share").fill("33.33")
    page.get_by_label("Value", exact=True).nth(1).fill("no")
    save(page, "Save anyway")
    where = stored["where"] | {"new": {"eq": False}}
    assert definition(shop) == stored | {"where": where, "revision": stored["revision"] + 1}


def test_a_variant_differs_through_the_placements_own_controls(page, shop):
    define(shop, categories=["Tea"], variants=HALVES)
    sign_in(page, shop, "placements/home")
    variant = group(page, "variant")
    for setting in ("Only these categories", "Variety, 0 to 1"):
        variant.get_by_label("differ in").select_option(setting)
        button(variant, "Change it").click()
    button(variant, "Remove Tea").click()
    variant.get_by_role("textbox", name="Variety").fill("0.4")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("ends the running comparison")
    confirm(page, "Save and end it")
    expect(page.get_by_role("status")).to_contain_text("saved")
    assert definition(shop)["variants"] == [HALVES[0], HALVES[1] | {"categories": None, "variety": 0.4}]


def test_a_lone_variant_does_not_override_the_form(page, shop):
    define(shop, n=4, variants=[{"name": "won", "share": 1, "n": 6, "kind": "trending"}])
    sign_in(page, shop, "placements/home")
    expect(page.get_by_label("Number of items")).to_have_value("6")
    page.get_by_label("Number of items").fill("2")
    save(page)
    assert [definition(shop)[name] for name in ("n", "kind", "variants")] == [2, "trending", []]


def test_the_last_variant_goes_into_the_form_and_showing_nothing_is_asked_about(page, shop):
    define(shop, goal="purchase", variants=[HALVES[0], HALVES[1] | {"n": 3}])
    sign_in(page, shop, "placements/home")
    button(page, "Remove this variant").first.click()
    expect(button(page, "Remove this variant")).to_have_count(0)
    expect(page.get_by_label("Number of items")).to_have_value("3")
    page.get_by_label("Number of items").fill("8")
    save(page, "Save and end it")
    expect(page.get_by_role("button", name="Roll out")).to_have_count(0)
    assert [definition(shop)[name] for name in ("n", "variants")] == [8, []]

    button(page, "Hold out a tenth of visitors").click()
    button(page, "Remove this variant").last.click()
    expect(page.get_by_label("Shows")).to_have_value("none")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("show nothing to every visitor")


def test_rules_that_do_nothing_are_named_before_saving(page, shop):
    define(
        shop,
        where={"brand": {"not_in": ["uji"], "in": ["Uji", "Rome"]}, "stock": {"ne": 99}},
        exclude=["gone"],
        boost=[{"where": {"new": True}, "factor": 1}, {"where": {}, "factor": 2}],
    )
    sign_in(page, shop, "placements/home")
    button(page, "Save").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(
        ["has “uji” as", "has “Rome” as", "has 99 as", "Leaves out no item", "factor of 1", "every item"]
    )


def test_variants_that_differ_in_nothing_or_undo_a_rule_are_named_before_saving(page, shop):
    rules = {"pin": [{"item": "i1", "position": 1}], "boost": [{"where": {"brand": "Uji"}, "factor": 2}]}
    define(shop, **rules, variants=[HALVES[0], HALVES[1] | {"categories": ["Coffee"]}])
    sign_in(page, shop, "placements/home")
    button(page, "Add a variant").click()
    group(page, "variant").get_by_label("differ in").select_option("Number of items")
    button(page, "Save").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        [
            re.compile("Variant “b”: .*brand is “Uji”: Matches no item.*The filters leave this item out"),
            re.compile("Variant “new”: It has the same settings as “a”"),
            re.compile("Variant “new”: .*“Number of items” until you press “Change it”"),
        ]
    )


def test_enter_takes_the_suggestion_and_other_text_has_its_own_row(page, shop):
    define(shop)
    sign_in(page, shop, "placements/home")
    categories, currency = page.get_by_label("Only these categories"), page.get_by_label("Currency")
    categories.fill("cof")
    categories.press("Enter")  # before the suggestions have come
    expect(page.locator(".chips button")).to_have_text(["Coffee×"])
    pick(page, categories, "te", "Use “te”")
    currency.fill("yen")
    currency.blur()  # or the suggestions may come to cover the button
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Pick a currency")
    currency.fill("yen")
    currency.press("Enter")
    expect(currency).to_have_value("JPY")

    button(page, "Add a condition").click()
    condition = group(page, "condition")
    condition.get_by_label("Attribute").fill("$any")
    expect(page.get_by_text("cannot start with $")).to_be_visible()
    condition.get_by_label("Attribute").fill("brand")
    condition.get_by_label("Comparison").select_option("is one of")
    for brand in ("Uji", "Roma"):
        pick(page, condition.get_by_label("Values"), brand, brand)
    for comparison in ("is", "is missing", "is one of"):
        condition.get_by_label("Comparison").select_option(comparison)
    save(page, "Save anyway")
    wanted = {"categories": ["Coffee", "te"], "currency": "JPY", "where": {"brand": {"in": ["Uji", "Roma"]}}}
    assert {name: definition(shop)[name] for name in wanted} == wanted


def test_unsaved_changes_are_not_left_without_a_question(page, shop):
    define(shop)
    sign_in(page, shop, "placements/home")
    page.get_by_label("Number of items").press_sequentially("7")
    for leaving in (page.get_by_role("link", name="All placements"), button(page, "Sign out")):
        leaving.click()
        confirm(page, "Cancel")
    assert page.url.endswith("#placements/home")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.reload())")
    asked.value.dismiss()
    expect(page.get_by_label("Number of items")).to_have_value(re.compile("7"))
    page.get_by_role("link", name="All placements").click()
    confirm(page, "Leave")
    expect(page.get_by_role("link", name="New placement")).to_be_visible()


def test_errors_are_said_at_their_controls_in_the_forms_words(page, shop):
    pins = [{"item": "i1", "position": 1}, {"item": "i2", "position": 2}]
    define(shop, variants=[HALVES[0], HALVES[1] | {"pin": pins}])
    sign_in(page, shop, "placements/home")
    variant = group(page, "variant")
    variant.get_by_label("Share").fill("60")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("The shares add up to 110%")
    expect(variant.get_by_label("Share")).to_be_focused()
    variant.get_by_label("Share").fill("50")
    variant.get_by_label("Position").last.fill("1")
    expect(page.locator(".notice", has_text="Two pins")).to_contain_text(
        "Variant “b” › Pins"
    )  # the preview's
    button(page, "Save").click()
    confirm(page, "Save and end it")
    expect(page.get_by_role("alert")).to_have_text("Variant “b” › Pins: Two pins have the same position.")
    expect(group(variant, "Pins").locator(".fault")).to_be_visible()
    variant.get_by_label("Position").last.fill("2")
    variant.get_by_label("Shows").select_option("Nothing (holdout)")
    button(page, "Save").click()
    confirm(page, "Save and end it")
    expect(page.get_by_role("alert")).to_contain_text("Goal: A holdout has no list to click")
    expect(page.get_by_label("Goal", exact=True)).to_have_attribute("aria-invalid", "true")


def test_a_colleagues_changes_are_shown_and_joined_with_mine(page, shop):
    define(shop, n=4)
    sign_in(page, shop, "placements/home")
    page.get_by_label("Number of items").fill("5")
    page.get_by_label("Variety").fill("0.2")
    page.get_by_label("Only these categories").fill("Tea")
    theirs = define(shop, n=6, variety=0.7, pin=[{"item": "i3", "position": 1}])
    button(page, "Save").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text(f"Pins: “Blend 3 {MARKUP}” in position 1")
    assert_accessible(page, "dialog")
    confirm(page, "Cancel")
    assert definition(shop) == theirs
    button(page, "Save").click()
    dialog.get_by_label("Theirs: 6").check()
    dialog.get_by_label("Yours: 0.2").check()
    confirm(page, "Save together")
    expect(page.get_by_role("status")).to_contain_text("saved")
    joined = {"variety": 0.2, "categories": ["Tea"], "revision": theirs["revision"] + 1}
    assert definition(shop) == theirs | joined


def test_a_colleagues_change_to_a_long_list_is_said_as_added_and_removed(page, shop):
    define(shop, exclude=ITEMS[:12])
    sign_in(page, shop, "placements/home")
    page.get_by_label("Variety").fill("0.2")
    define(shop, exclude=[*ITEMS[:11], ITEMS[13]])
    button(page, "Save").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        f"Never these items: added “Blend 13 {MARKUP}”; removed “Blend 11 {MARKUP}”"
    )


def test_a_change_between_the_check_and_the_write_is_not_undone(page, shop):
    define(shop)
    sign_in(page, shop, "placements/home")
    page.get_by_label("Variety").fill("0.2")

    def come_between(route):
        if route.request.method == "PUT":
            define(shop, n=3)
        route.continue_()

    page.route("**/admin/placements/home", come_between)
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("Number of items: 3")
    button(page, "Discard my changes").click()
    expect(page.get_by_label("Number of items")).to_have_value("3")
    assert "variety" not in definition(shop)


def test_a_deleted_placement_comes_back_only_if_asked_and_a_new_one_replaces_none(page, shop):
    define(shop, variants=HALVES)
    sign_in(page, shop, "placements/home")
    page.get_by_label("Number of items").fill("5")
    shop.delete("/v1/admin/placements/home")
    button(page, "Save").click()
    confirm(page, "Cancel")
    assert definition(shop)["status"] == 404
    button(page, "Save").click()
    button(page, "Create it again").click()
    button(page, "Save anyway").click()  # its variants are alike
    expect(page.get_by_role("status")).to_contain_text("saved")
    page.get_by_role("link", name="All placements").click()
    page.get_by_role("link", name="New placement").click()
    page.get_by_label("Name", exact=True).fill("home")
    button(page, "Save").click()
    expect(page.get_by_role("alert")).to_contain_text("There is a placement “home” already.")
    assert definition(shop)["n"] == 5
