"""A name that stands for nothing is likely to be misspelt, and the reply says so."""

import pytest

from tests.app.support import bearer

TYPE, CATEGORY = "There is no type of event 'Purchase'.", "No listed item has the category 'Tee'."
FILTERS = [
    {"categories": ["Tea", "Tee"]},
    {"where": {"categories": "Tee"}},
    {"where": {"$not": {"categories": {"all": ["Tea", "Tee"]}}}},
    {"where": {"$any": [{"categories": {"not_in": ["Tee"]}}]}},
]
BOOST = {"boost": [{"where": {"categories": {"in": ["Tee"]}}, "factor": 2}]}
INTERESTS = {"interests": ["Tea", "Tee"]}
EVENTS = {"events": [{"item": "i1"}, {"item": "i2", "type": "Purchase"}]}
EXCLUDED, COUNTED = {"exclude_events": ["Purchase", "purchase"]}, {"types": ["Purchase", "purchase"]}


@pytest.fixture
def warnings(trained, client, admin):
    client.put("/v1/items/i1", json={"categories": ["Tea"]}).raise_for_status()
    bought = {"user": "ann", "item": "i1", "type": "purchase"}
    client.post("/v1/events", json={"events": [bought]}).raise_for_status()

    def warnings(path, body, **options):
        return admin.post(f"/v1/{path}", json=body, **options).raise_for_status().json().get("warnings")

    return warnings


def corrected(given):
    if isinstance(given, dict):
        return {name: corrected(own) for name, own in given.items()}
    if isinstance(given, list):
        return list(map(corrected, given))
    return {"Tee": "Tea", "Purchase": "purchase"}.get(given, given)


def test_every_route_warns_of_types_and_categories(warnings):
    for path, base, of_categories, of_types in [
        ("recommendations", {}, [BOOST, INTERESTS], [EXCLUDED, EVENTS]),
        ("similar-items", {"item": "i0"}, [BOOST, INTERESTS], [EXCLUDED, EVENTS]),
        ("questions", {}, [INTERESTS], [EVENTS]),
        ("trending", {}, [BOOST], [COUNTED]),
        ("questionnaires", {}, [BOOST, INTERESTS], []),
    ]:
        for bodies, expected in [(FILTERS + of_categories, CATEGORY), (of_types, TYPE)]:
            for body in bodies:
                assert warnings(path, base | body) == [expected], (path, body)
                assert warnings(path, base | corrected(body)) is None, (path, body)


def test_placements_and_previews_warn_of_their_definition_and_of_the_request(warnings, admin):
    tea = {"categories": ["Tea"]}
    for definition, request, expected in [
        *((each, {}, CATEGORY) for each in (*FILTERS, BOOST)),
        *((own, each, CATEGORY) for each in (*FILTERS, INTERESTS) for own in ({}, tea)),
        (EXCLUDED, {}, TYPE),
        ({"kind": "trending", **COUNTED}, {}, TYPE),
        ({}, EVENTS, TYPE),
    ]:
        admin.put("/v1/admin/placements/home", json=definition).raise_for_status()
        preview = {"placement": definition, "request": request}
        assert warnings("placements/home", request) == [expected], preview
        assert warnings("admin/placement-previews", preview) == [expected], preview
        assert warnings("admin/placement-previews", corrected(preview)) is None, preview
    assert warnings("admin/placement-previews", {"placement": {"goal": "Purchase"}}) == [TYPE]


def test_a_visitor_hears_only_of_their_own_categories(warnings, client, admin):
    secret = {"public": True, "categories": ["Tea", "Unreleased"], **EXCLUDED}
    admin.put("/v1/admin/placements/home", json=secret).raise_for_status()
    token = bearer(client.post("/v1/visitor-tokens", json={"user": "ann"}).json()["token"])
    assert warnings("placements/home", EVENTS, headers=token) is None
    assert warnings("placements/home", FILTERS[0], headers=token) == [CATEGORY]


def test_warnings_are_few_and_end_once_the_name_exists(warnings, client):
    names = [f"n{number}" for number in range(500)]
    assert len(warnings("recommendations", {"categories": names, "exclude_events": names})) == 40
    bought = {"user": "ann", "item": "i1", "type": "Purchase"}
    client.post("/v1/events", json={"events": [bought]}).raise_for_status()
    assert warnings("recommendations", EXCLUDED) is None
