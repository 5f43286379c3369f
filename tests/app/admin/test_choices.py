"""The names, values and counts that the placement form shows while a rule is written."""

import pytest

from app.serving import choices

ITEMS = [
    {"item": "pot", "title": "Teapot", "categories": ["Thé"], "attributes": {"brand": "Uji", "stock": 3}},
    {"item": "cup", "title": "Cup", "categories": ["Thé"], "attributes": {"brand": "Uji", "stock": 0}},
    {"item": "mug", "title": "Mug", "categories": ["Coffee"], "attributes": {"brand": "Uj", "new": True}},
    {"item": "bare", "attributes": {"brand": 7, "tags": ["a", "b"]}},
    {"item": "old", "title": "Old", "hidden": True, "attributes": {"brand": "Gone"}},
    {"item": "shirt", "title": "Shirt", "group": "shirt", "attributes": {"tags": ["b"]}},
    {"item": "shirt-xl", "group": "shirt", "hidden": True, "attributes": {"size": "XL"}},
]


@pytest.fixture(autouse=True)
def _stocked(admin):
    admin.post("/v1/items", json={"items": ITEMS}).raise_for_status()


def values(admin, name, **query):
    found = admin.get("/v1/admin/attribute-values", params={"name": name, **query}).raise_for_status().json()
    return found["values"], found["more"]


def counts(admin, **body):
    return admin.post("/v1/admin/item-counts", json=body).raise_for_status().json()


def test_attributes_come_commonest_first_with_their_kinds(admin):
    found = admin.get("/v1/admin/attributes", params={"n": 1}).json()
    assert found == {"attributes": [{"name": "brand", "kinds": ["number", "text"]}], "more": True}
    assert [each["name"] for each in admin.get("/v1/admin/attributes?q=STO").json()["attributes"]] == [
        "stock"
    ]


def test_values_keep_their_kinds_and_follow_the_catalogue(admin):
    assert values(admin, "brand") == (["Uji", 7, "Uj"], False)
    assert values(admin, "brand", q="uj", n=1) == (["Uj"], True)
    assert values(admin, "categories", q="the") == (["Thé"], False)
    found = [values(admin, name)[0] for name in ("tags", "new", "size", "nothing")]
    assert found == [["b", "a"], [True], ["XL"], []]
    admin.patch("/v1/items/mug", json={"attributes": {"brand": "Roma"}}).raise_for_status()
    assert values(admin, "brand")[0] == ["Uji", 7, "Roma"]


def test_a_search_that_is_cut_short_says_so(admin, monkeypatch):
    monkeypatch.setattr(choices, "MOST_VALUES", 1)
    assert values(admin, "tags", q="a") == ([], True)


@pytest.mark.parametrize("public", [False, True])
@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"where": {"brand": {"ne": "Uji"}}},
        {"where": {"size": "XL"}},
        {"categories": ["Thé"], "exclude": ["cup"]},
        {"candidates": ["old", "bare", "mug"]},
    ],
)
def test_a_filter_counts_what_a_list_can_hold(admin, filters, public):
    placement = {"public": public, "n": 100, **filters}
    listed = admin.post("/v1/admin/placement-previews", json={"placement": placement}).json()["items"]
    assert counts(admin, public=public, filters=filters)["passing"] == len(listed) > 0


def test_a_rule_counts_among_the_items_that_pass(admin):
    found = counts(admin, filters={"where": {"stock": {"gt": 0}}}, rule={"brand": "Uji"})
    assert (found["listed"], found["passing"], found["matching"]) == (5, 1, 1)
    assert [counts(admin, rule={"size": "XL"}, own_values=own)["matching"] for own in (False, True)] == [1, 0]


def test_a_pin_is_told_why_it_would_not_show(admin):
    items = ["pot", "mug", "bare", "old", "typo"]
    found = counts(admin, public=True, filters={"categories": ["Thé"]}, items=items)["items"]
    assert [each["state"] for each in found] == ["passing", "filtered", "blank", "hidden", "unknown"]
    assert found[0]["title"] == "Teapot"


def test_bad_input_names_its_field(admin):
    replies = [
        admin.get("/v1/admin/attribute-values"),
        admin.get("/v1/admin/attribute-values", params={"name": "a\0"}),
        admin.get("/v1/admin/attributes", params={"n": 1001}),
        admin.post("/v1/admin/item-counts", json={"rule": {"price": {"lt": "cheap"}}}),
        admin.post("/v1/admin/item-counts", json={"items": ["a"] * 1001}),
    ]
    found = [(each.status_code, each.json()["errors"][0]["field"]) for each in replies]
    assert found == [(422, field) for field in ("name", "name", "n", "rule", "items")]


def test_a_sample_of_many_lists_reaches_each_of_their_places(admin, monkeypatch):
    monkeypatch.setattr(choices, "MOST_ENTRIES", 50)
    items = [{"item": f"i{n}", "attributes": {"fit": ["slim", "tall"]}} for n in range(50)]
    admin.post("/v1/items", json={"items": items}).raise_for_status()
    found, more = values(admin, "fit")
    assert (sorted(found), more) == (["slim", "tall"], True)
