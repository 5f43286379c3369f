"""Pages of rows, and the kinds of row that say what they are about."""

from itertools import chain

import pytest
import sqlalchemy as sa

from tests.app.visits.conftest import genres, ids
from tests.models.shops import text_of

HOME = {
    "for-you": {},
    "more": {},
    "because": {"kind": "because"},
    "genre": {"kind": "segment", "by": "categories"},
    "recent": {"kind": "recent"},
    "trending": {"kind": "trending"},
}
VIEWED = ["crime-00-0", "poetry-01-0", "crime-02-0"]


@pytest.fixture
def home(shop):
    for name, fields in HOME.items():
        shop.place(name, public=True, **fields)
    shop.send(
        {"user": f"u{n}", "item": f"crime-{n // 8:02}-{n // 2 % 4}", "type": "view"} for n in range(120)
    )
    shop.view("ann", *VIEWED)
    return shop


def test_rows_are_full_and_share_no_product(home):
    editions = {
        f"crime-{n:02}-{volume}-large": {"group": f"crime-{n:02}-{volume}"}
        for n in range(8)
        for volume in range(4)
    }
    home.stock(editions)
    for own in editions.values():
        home.change(own["group"], **own)
    home.send({"user": f"fan{n}", "item": item, "type": "view"} for n in range(3) for item in editions)
    rows = home.page(*HOME, user="ann", exclude=["crime-00-1", "crime-00-1-large"])
    assert [(row["placement"], len(row["items"])) for row in rows] == [
        (name, 3 if name == "recent" else 10) for name in HOME
    ]
    products = [item.removesuffix("-large") for item in chain(*map(ids, rows))]
    assert len(set(products)) == len(products)
    assert "crime-00-1" not in products
    assert len({row["recommendation"] for row in rows}) == len(rows)


def test_a_later_row_goes_on_where_the_first_ends(home):
    first, second = home.page("for-you", "more", user="ann")
    assert ids(first) + ids(second) == home.ids(user="ann", n=20)


@pytest.mark.parametrize("wide_first", [True, False])
def test_rows_with_different_filters_are_as_they_would_be_alone(home, wide_first):
    home.place("later", where={"volume": {"gt": 0}})
    names = ["for-you", "later"] if wide_first else ["later", "for-you"]
    first, second = map(ids, home.page(*names, user="bob"))
    assert (first, second) == (ids(home.row(names[0])), ids(home.row(names[1], exclude=first)))


def test_a_lower_row_goes_first_only_if_it_could_be_left_short(home):
    home.place("author", kind="segment", by="author")
    best = home.ids(user="ann")
    assert ids(home.page("for-you", "genre", user="ann")[0]) == best
    first, author = map(ids, home.page("for-you", "author", user="ann"))
    assert (author, len(first)) == (ids(home.row("author", user="ann")), 10)
    assert set(author) & set(best)


def test_a_narrow_row_stays_full_and_a_pin_that_is_not_shown_is_free(home):
    best = home.ids(user="ann", categories=["bestseller"], n=12)
    home.place("narrow", where={"categories": "bestseller"}, n=12)
    assert ids(home.page("for-you", "narrow", user="ann")[1]) == best
    home.place("pinning", kind="because", pin=[{"item": home.ids()[0], "position": 1}])
    assert ids(home.page("for-you", "pinning")[0]) == home.ids()


def test_the_pages_of_a_page_repeat_nothing_and_keep_their_subjects(home):
    home.place("pinning", pin=[{"item": "travel-14-3", "position": 7}])
    names = ["for-you", "because", "genre", "trending", "pinning"]
    pages = [home.page(*names, user="ann", n=5, offset=offset) for offset in (0, 5, 10)]
    items = [item for rows in pages for row in rows for item in ids(row)]
    assert (len(set(items)), ids(pages[1][4])[1]) == (75, "travel-14-3")
    assert len({repr([row.get("about") for row in rows]) for rows in pages}) == 1
    between = home.page(*names, user="ann", n=5, offset=3)
    assert [ids(row) for row in between] == [ids(a)[3:] + ids(b)[:3] for a, b in zip(*pages[:2], strict=True)]
    body = {"placements": names, "n": 1, "offset": 20}
    assert home.client.post("/v1/pages", json=body).status_code == 422
    for name in ("because", "genre"):
        first, second = (home.row(name, user="ann", offset=offset) for offset in (0, 10))
        assert (first["about"], ids(first) + ids(second)) == (
            second["about"],
            ids(home.row(name, user="ann", n=20)),
        )


def test_because_goes_by_products(home):
    home.stock({"large": {"group": "g"}})
    home.change(VIEWED[2], group="g")
    home.view("ann", "large")
    assert [row["about"]["item"] for row in home.page("because", "because", user="ann")] == [
        "large",
        VIEWED[1],
    ]
    assert home.row("because", user="ann", item=VIEWED[2])["about"]["item"] == VIEWED[1]
    home.define("hide", meaning="dislike")
    home.view("ann", VIEWED[2], kind="hide")
    assert home.row("because", user="ann")["about"]["item"] == VIEWED[1]


def test_a_heading_speaks_of_buying_only_where_something_was_bought(home):
    home.place("again", kind="buy-again")
    home.place("bought", kind="recent", types=["purchase"])
    assert home.row("again", user="ann")["about"] == {"heading": "See again"}
    home.view("ann", "travel-00-0", kind="purchase")
    assert home.row("bought", user="ann")["about"] == {"heading": "Recently bought"}


def test_a_later_request_can_leave_out_whole_products(home):
    best = home.ids(user="ann", n=11)
    home.stock({"large": {"group": "g"}})
    home.change(best[0], group="g")
    assert ids(home.row("more", user="ann", exclude_products=["large"])) == best[1:]


def test_the_person_is_read_once(home, database):
    home.place(
        "repeats", exclude_events=[], rotation=0.5, variants=[{"name": name, "share": 0.5} for name in "ab"]
    )
    reads = []

    @sa.event.listens_for(home.client.app.state.database.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        reads.extend([statement] * ("FROM dont_knows" in statement))

    home.page(*HOME, "repeats", user="ann")
    assert len(reads) == 1


def test_each_row_leaves_out_its_own_types(home):
    home.view("ann", "crime-03-0", kind="purchase")
    home.place("seen-too", exclude_events=["purchase"], candidates=[*VIEWED[:2], "crime-03-0"])
    home.place("unseen", candidates=[VIEWED[2], "crime-03-0", "travel-00-0"])
    assert [sorted(ids(row)) for row in home.page("seen-too", "unseen", user="ann")] == [
        sorted(VIEWED[:2]),
        ["travel-00-0"],
    ]


def test_a_row_takes_its_own_item_and_length_and_keeps_its_pin(home):
    home.place("similar", kind="similar-items")
    best = home.ids(user="ann")
    home.place("promoted", pin=[{"item": best[1], "position": 1}])
    rows = home.page(
        "for-you", {"placement": "similar", "item": best[0], "n": 3}, "promoted", user="ann", n=4
    )
    assert (ids(rows[0]), len(rows[1]["items"]), ids(rows[2])[0]) == (best[2:6], 3, best[1])


def test_a_row_with_nothing_to_say_is_empty_and_the_others_come(untrained):
    for name, fields in (
        HOME | {"similar": {"kind": "similar-items"}, "again": {"kind": "buy-again"}}
    ).items():
        untrained.place(name, **fields)
    rows = {row["placement"]: row for row in untrained.page(*HOME, "similar", "again", user="new")}
    assert {name for name, row in rows.items() if row["items"]} == {"for-you", "more", "genre"}
    assert [rows[name]["about"] for name in ("because", "recent", "again")] == [None] * 3
    assert "`item`" in rows["similar"]["error"]["detail"]
    untrained.view("new", "crime-00-0")
    because, similar = untrained.page("because", "similar", user="new", item="crime-01-0")
    assert (because["items"], similar["items"], similar["error"]["code"]) == ([], [], "no_model")


def test_each_row_is_in_its_own_experiment(home):
    variants = [{"name": "off", "share": 0.5, "kind": "none"}, {"name": "on", "share": 0.5}]
    for name in ("a", "b"):
        home.place(name, goal="purchase", variants=variants)
    pages = {user: home.page("a", "b", user=user) for user in map(str, range(16))}
    assert len({tuple(row["variant"] for row in rows) for rows in pages.values()}) == 4
    user, (_, row) = next(each for each in pages.items() if each[1][1]["items"])
    home.send([{"user": user, "item": ids(row)[0], "type": "click", "recommendation": row["recommendation"]}])
    for name, clicks in (("a", 0), ("b", 1)):
        found = home.admin.get(f"/v1/admin/placements/{name}/report").json()["variants"]
        assert sum(own["lists"] for own in found) == 16
        assert found[1]["events"].get("click", {"count": 0})["count"] == clicks
        assert home.row(name, user=user)["variant"] == pages[user]["ab".index(name)]["variant"]


def test_a_token_opens_only_public_rows_within_their_limits(home):
    home.place("private")
    headers = home.visitor("ann")

    def ask(*names, **body):
        return home.client.post("/v1/pages", json={"placements": names, **body}, headers=headers)

    assert ids(ask("recent").json()["rows"][0]) == VIEWED[::-1]
    boost = [{"where": {"volume": 1}, "factor": 2}]
    refused = [ask("recent", "private"), ask("nowhere"), ask("recent", user="bob"), ask("more", boost=boost)]
    assert {each.status_code for each in [*refused, ask({"placement": "more", "n": 101})]} == {403}
    assert [ask("more", "more", n=100, offset=each).status_code for each in (500, 501)] == [200, 403]
    assert ask({"placement": "more", "item": "a", "items": ["b"]}).status_code == 422
    assert [ask(*["more"] * count).status_code for count in (0, 20, 21)] == [422, 200, 422]
    assert home.client.post("/v1/pages", json={"placements": ["nowhere"]}).status_code == 404
    home.merge("ann", "account")
    rows = ask("recent", "because").json()["rows"]
    assert [(row["items"], row["about"], "merged" in row["warnings"][0]) for row in rows] == [
        ([], None, True)
    ] * 2
    assert ids(home.row("recent", user="ann")) == VIEWED[::-1]
    home.erase("account")
    assert [row["items"] for row in home.page("recent", "because", user="ann")] == [[], []]


def test_a_requests_boost_adds_to_the_placements(home):
    home.place("boosted", boost=[{"where": {"categories": "travel"}, "factor": 1e6}])
    found = ids(home.row("boosted", user="ann", boost=[{"where": {"volume": 3}, "factor": 1e6}]))
    assert {(item[:6], item[-1]) for item in found} == {("travel", "3")}


def test_because_follows_the_latest_item_that_can_be_named(home):
    first, second = home.page("because", "because", user="ann")
    title = text_of(VIEWED[2]).title
    assert first["about"] == {
        "heading": f"Because you viewed {title}",
        "item": VIEWED[2],
        "title": title,
        "type": "view",
    }
    assert (genres(ids(first)[:3]), second["about"]["item"], genres(ids(second)[:3])) == (
        {"crime"},
        VIEWED[1],
        {"poetry"},
    )
    assert home.row("because", user="ann", item=VIEWED[2])["about"]["item"] == VIEWED[1]
    home.change(VIEWED[2], hidden=True)
    home.stock({"unlike-any": {"title": "9"}})
    home.view("ann", "unlike-any")
    assert home.row("because", user="ann")["about"]["item"] == VIEWED[1]
    home.view("ann", "travel-00-0", kind="purchase")
    assert home.row("because", user="ann")["about"]["heading"].startswith("Because you bought ")


def test_because_never_names_what_was_rated_low(home):
    home.admin.put("/v1/admin/scale", json={"min": 1, "max": 5, "step": 1}).raise_for_status()
    ratings = [{"item": item, "rating": 1} for item in VIEWED]
    assert home.row("because", user="ann", ratings=ratings)["about"] is None
    about = home.row("because", user="ann", ratings=[*ratings, {"item": "travel-00-0", "rating": 5}])["about"]
    assert (about["heading"], "type" in about) == (f"Because you liked {about['title']}", False)


def test_recent_has_each_viewed_product_once_under_the_filters(home):
    home.stock({"crime-00-0-large": {"group": "g"}})
    home.change("crime-00-0", group="g")
    home.view("ann", "travel-00-0", kind="purchase")
    home.view("ann", "crime-00-0-large")
    row = home.row("recent", user="ann")
    assert (ids(row), row["about"]) == (["crime-00-0-large", *VIEWED[:0:-1]], {"heading": "Recently viewed"})
    assert ids(home.row("recent", user="ann", categories=["crime"])) == [VIEWED[0], VIEWED[2]]
    home.place("again", kind="buy-again")
    row = home.row("again", user="ann")
    assert (ids(row), row["about"]) == (["travel-00-0"], {"heading": "Buy again"})


def test_a_segment_row_is_the_best_value_and_a_second_is_the_next(home):
    first, second = home.page("genre", "genre", user="ann")
    assert first["about"] == {"heading": "Top picks in crime", "by": "categories", "value": "crime"}
    assert (genres(ids(first)), genres(ids(second))) == ({"crime"}, {"poetry"})
    assert home.admin.put("/v1/admin/placements/x", json={"kind": "segment"}).status_code == 422
    home.place("misspelt", kind="segment", by="auhtor")
    assert home.row("misspelt", user="ann")["warnings"] == ["No item has the attribute 'auhtor'."]
