"""What was shown and passed over sinks, and comes back."""

import csv
from threading import Event

import pytest
from fastapi.testclient import TestClient

from app.core.errors import BadInput, ForetasteError
from app.core.values import from_microseconds, now
from app.exports.recommendations import export_recommendations
from app.main import create_app
from app.placements import purging
from app.placements.tables import impressions
from models.data.profile import DAY
from tests.app.imports.support import rows_of
from tests.app.support import API_KEY, bearer
from tests.app.visits.conftest import ids


@pytest.fixture
def home(shop):
    shop.place("home", public=True, rotation=1, exclude_events=[])
    shop.view("ann", "crime-00-0", kind="read")
    return shop


def visit(shop, user="ann", **body):
    return ids(shop.row("home", user=user, **body))


def scores(shop, **body):
    preview = {
        "placement": shop.admin.get("/v1/admin/placements/home").json(),
        "request": {"user": "ann", "n": 60, **body},
    }
    reply = shop.admin.post("/v1/admin/placement-previews", json=preview).raise_for_status().json()
    return {each["item"]: each["score"] for each in reply["items"]}


def later(days):
    return from_microseconds(now() + days * DAY).isoformat()


def test_each_visit_marks_down_by_the_formula_and_that_fades(home):
    home.place("home", rotation=0.7)
    before, shown = scores(home), visit(home, n=2)
    assert scores(home) == pytest.approx(scores(home), rel=1e-3)  # a preview is not shown
    visit(home, candidates=shown[:1])
    for days, left in ((0, 1), (7, 1 / 2), (14, 1 / 4)):
        after = scores(home, at=later(days))
        factors = {item: after[item] / before[item] for item in list(before)[:5]}
        expected = dict.fromkeys(factors, 1) | {
            item: 0.3 ** (0.12 * left * count) for item, count in zip(shown, (2, 1), strict=True)
        }
        assert factors == pytest.approx(expected, rel=1e-3)


def test_it_is_for_one_person_and_one_placement(home, database):
    home.place("other", rotation=1, exclude_events=[])
    home.place("still", exclude_events=[])
    first, strangers = visit(home), visit(home, None)
    assert len(set(first) & set(visit(home))) < 4
    assert ids(home.row("other", user="ann")) == ids(home.row("still", user="ann")) == first
    assert visit(home, None) == visit(home, "bob") == strangers
    home.flush()
    assert sorted(row[1:3] for row in rows_of(database, impressions)) == [
        *[("ann", "home")] * 2,
        ("ann", "other"),
        ("bob", "home"),
    ]


def test_what_was_clicked_does_not_sink_nor_its_group(home):
    home.define("click", meaning="ignored")
    first = visit(home)
    home.stock({"large": {"group": "g"}, "pocket": {"group": "h"}})
    home.change(first[1], group="g")
    home.change(first[2], group="h")
    for item in (first[0], "large"):
        home.view("ann", item, kind="click")
    second = visit(home)
    assert second[:2] == visit(home)[:2] == first[:2]
    assert not {"pocket", first[2]} & set(second)


@pytest.mark.parametrize("is_stored", [False, True])
def test_pages_of_one_visit_fit_together(home, is_stored):
    visit(home)
    whole, pages = list(scores(home))[:30], []
    for offset in (0, 10, 20, 10):
        pages.append(visit(home, offset=offset))
        if is_stored:
            home.flush()
    assert pages == [whole[:10], whole[10:20], whole[20:], whole[10:20]]
    assert visit(home) != whole[:10]


def test_a_named_visit_stays_as_it_was_on_any_server(home, settings):
    first = visit(home, visit="monday")
    assert visit(home, visit="monday") == first
    home.flush()
    with TestClient(create_app(settings), base_url="http://127.0.0.1", headers=bearer(API_KEY)) as other:
        found = [
            ids(other.post("/v1/placements/home", json={"user": "ann", "visit": day}).json())
            for day in ("tuesday", "monday")
        ]
    assert found[0] != found[1] == first


def test_rows_of_other_kinds_rotate_on_a_page(home):
    home.send(
        {"user": f"u{n}", "item": f"poetry-{n // 8:02}-{n // 2 % 4}", "type": "view"} for n in range(60)
    )
    kinds = {"trending": {}, "because": {}, "segment": {"by": "categories"}}
    for kind, fields in kinds.items():
        home.place(kind, kind=kind, rotation=1, n=5, **fields)
    first, second = (map(ids, home.page(*kinds, user="ann")) for _ in range(2))
    assert [len(b) == 5 and a != b for a, b in zip(first, second, strict=True)] == [True] * 3


def test_it_follows_a_merge_and_ends_with_an_erasure(home, database):
    headers, strangers = home.visitor("guest"), visit(home, None)

    def as_guest():
        return ids(home.client.post("/v1/placements/home", json={}, headers=headers).json())

    assert as_guest() == strangers
    home.merge("guest", "bob")
    assert as_guest() == strangers != visit(home, "bob")
    visit(home, "guest")
    home.flush()
    assert [row[1] for row in rows_of(database, impressions)] == ["bob"] * 3
    visit(home, "bob")
    home.erase("bob")
    home.flush()
    assert (rows_of(database, impressions), visit(home, "bob")) == ([], strangers)


def test_old_impressions_are_purged(home, database, monkeypatch):
    visit(home)
    home.flush()
    for days, left in ((29, 1), (31, 0)):
        monkeypatch.setattr(purging, "now", lambda days=days: now() + days * DAY)
        purging.purge_placements(database, Event())
        assert len(rows_of(database, impressions)) == left


def test_an_export_counts_as_shown_only_if_it_is_recorded_and_whole(home, database, tmp_path):
    def export(path=tmp_path / "mail.csv", placement="home", **flags):
        export_recommendations(database, path, None, None, lambda _: None, placement, **flags)
        return [row["item"] for row in csv.DictReader(path.read_text().splitlines())]

    first = export()
    with pytest.raises(ForetasteError, match="Cannot write"):
        export(tmp_path / "nowhere" / "mail.csv", record=True)
    with pytest.raises(BadInput, match="rotation"):
        export(placement=None, record=True)
    assert export(record=True) == first
    assert export() == visit(home) != first
