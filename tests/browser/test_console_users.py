"""What the console says is stored about a user, and taking it away."""

import pytest
from playwright.sync_api import expect

from tests.app.support import bearer
from tests.browser.support import assert_accessible, button, confirm, figure, sign_in

USER = "a&b=c/d"


def look_up(page, user):
    page.get_by_label("User id").fill(user)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name=f"User {user}")).to_be_focused()


def send(api, *rows):
    events = [dict(zip(("user", "item", "type", "timestamp"), row, strict=False)) for row in rows]
    api.post("/v1/events", json={"events": events}).raise_for_status()


def events_of(api, user):
    return [
        (each["item"], each["type"]) for each in api.get("/v1/events", params={"user": user}).json()["events"]
    ]


def test_picks_and_interests_are_something_stored(page, api):
    api.put("/v1/items/i0", json={"categories": ["Tea"]}).raise_for_status()
    started = api.post("/v1/questionnaires", json={"user": "pia", "steps": ["grid"]}).json()
    picked = started["questions"][0]["item"]
    told = {"picks": [{"item": picked, "picked": True}], "interests": ["Tea"]}
    api.post(f"/v1/questionnaires/{started['id']}/answers", json=told).raise_for_status()
    sign_in(page, api, "users")
    look_up(page, "pia")
    expect(figure(page, "Picks")).to_have_text("1")
    expect(figure(page, "Interests")).to_have_text("1")
    expect(page.locator("section:has-text('Their picks') strong")).to_have_text([picked])
    button(page, "Erase this user").click()
    expect(page.get_by_role("dialog")).to_contain_text(
        "It removes 1 pick, 11 covers that they passed over and 1 interest."
    )
    confirm(page, "Erase")
    expect(page.get_by_role("status")).to_have_text("User pia is erased.")
    assert api.get("/v1/users/pia").json()["picks"] == []


def test_erasing_a_merged_id_names_the_account_even_if_that_is_empty(page, api):
    api.post("/v1/user-merges", json={"from": "visit", "into": "account"}).raise_for_status()
    sign_in(page, api, "users")
    look_up(page, "visit")
    button(page, "Erase this user").click()
    expect(page.get_by_role("dialog")).to_contain_text("This also erases user account")


@pytest.mark.parametrize(
    ("zone", "evening"),
    [("America/Los_Angeles", "Jan 31, 2025, 3:30 PM PST"), ("Asia/Tokyo", "Feb 1, 2025, 8:30 AM GMT+9")],
)
def test_a_date_is_the_same_in_every_time_zone_and_a_time_names_its_own(browser, api, zone, evening):
    midnight = "2025-01-31T00:00:00Z"
    send(api, ("ann", "i0", "view", midnight), ("ann", "i1", "view", "2025-01-31T23:30:00Z"))
    rating = {"user": "ann", "item": "i2", "rating": 5, "timestamp": midnight}
    api.post("/v1/ratings", json={"ratings": [rating]}).raise_for_status()
    with browser.new_context(timezone_id=zone) as context:
        page = context.new_page()
        sign_in(page, api, "users")
        look_up(page, "ann")
        expect(page.locator(".timeline .grow small")).to_have_text([evening, "Jan 31, 2025"])
        expect(page.locator("section:has-text('Their ratings') .grow small")).to_have_text(["Jan 31, 2025"])


def test_events_are_deleted_by_item_and_type_or_all_at_once(page, api):
    own = [("a&b", "view"), ("a&b", "view"), ("a&b", "cart"), ("i1", "view")]
    send(api, *((USER, *each) for each in own), ("bob", "a&b", "view"))
    page.set_viewport_size({"width": 320, "height": 800})
    sign_in(page, api, "users")
    look_up(page, USER)
    assert_accessible(page, ".timeline")
    page.get_by_label("User id").fill("bob")  # typed, but not looked up
    button(page, "Delete “view” events of a&b").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("This deletes 2 events")
    confirm(page, "Delete")
    expect(page.get_by_role("status")).to_have_text("2 events were deleted.")
    expect(figure(page, "Events")).to_have_text("2")
    assert sorted(events_of(api, USER)) == own[2:]

    button(page, "Delete all their events").click()
    send(api, (USER, "i2", "view"))
    confirm(page, "Delete")
    expect(page.get_by_role("status")).to_have_text("3 events were deleted.")
    expect(page.get_by_text("are stored under this id")).to_be_visible()
    assert (events_of(api, USER), events_of(api, "bob")) == ([], [("a&b", "view")])


def test_a_users_tokens_are_ended_only_after_asking(page, api):
    api.put("/v1/admin/placements/home", json={"public": True}).raise_for_status()
    tokens = [api.post("/v1/visitor-tokens", json={"user": each}).json()["token"] for each in (USER, "bob")]

    def statuses():
        return [api.post("/v1/placements/home", json={}, headers=bearer(each)).status_code for each in tokens]

    sign_in(page, api, "users")
    look_up(page, USER)
    button(page, "End their tokens").click()
    confirm(page, "Cancel")
    assert statuses() == [200, 200]
    button(page, "End their tokens").click()
    confirm(page, "End the tokens")
    expect(page.get_by_role("status")).to_have_text(f"All tokens of user {USER} are ended.")
    assert statuses() == [401, 200]
