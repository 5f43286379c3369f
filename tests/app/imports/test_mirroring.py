"""Hiding what a source no longer has."""

import pytest

from app.imports.mirroring import HeldBack
from app.imports.options import ImportOptions
from app.imports.staging import finish_imports
from tests.app.imports.support import catalogue, import_items, interrupt_at, quiet, visible
from tests.app.imports.test_uploads import URL, finished, upload


def listing(ids):
    return "item,title\n" + "".join(f"{item},Title\n" for item in ids)


def test_a_mirror_hides_and_shows_again_only_what_is_its_own(admin, database, take):
    take("items", listing("abcde"))
    take("items", listing("x"), source="other")
    admin.put("/v1/items/y", json={"title": "By hand"})
    admin.patch("/v1/items/b", json={"hidden": True})
    summary = take("items", listing("cde"), mirror=True)
    assert (summary.hidden, visible(database)) == (1, {*"cdexy"})
    assert take("items", listing("acde")).shown_again == 0
    summary = take("items", listing("abcde"), mirror=True)
    assert (summary.shown_again, summary.counts.updated, visible(database)) == (1, 1, {*"acdexy"})
    admin.patch("/v1/items/a", json={"hidden": True})
    take("items", listing("abcde"), mirror=True)
    assert "a" not in visible(database)


def test_an_item_stays_while_another_source_lists_it_and_may_move_to_one(database, take):
    take("items", listing("abcd"), mirror=True, source="one")
    take("items", listing("axy"), mirror=True, source="two")
    take("items", listing("cd"), mirror=True, source="one")
    assert visible(database) == {*"acdxy"}
    take("items", listing("bxy"), mirror=True, source="two")
    assert visible(database) == {*"bcdxy"}


def test_the_files_own_word_on_hiding_stands_and_a_bad_row_hides_nothing(database, take):
    take("items", listing("abc"), mirror=True)
    take("items", listing("bc"), mirror=True)
    take("items", "item,hidden\na,true\nb,perhaps\nc,false\n", mirror=True, skip_bad_rows=True)
    assert visible(database) == {*"bc"}


@pytest.mark.parametrize(
    ("content", "why", "left"),
    [
        ("", "no items", 0),
        ("item,title\n", "no items", 0),
        ("<?xml version='1.0'?><rss><channel/></rss>", "no items", 0),
        (listing(range(70)), "much smaller", 70),
        (listing(range(100, 200)), "much smaller", 100),
        (listing(range(95)) + "95", "line 97 is broken", 95),
        (listing(range(100))[:-3], "last line has no end", 100),
    ],
    ids=["empty", "header", "xml", "smaller", "other ids", "cut in a row", "cut in a cell"],
)
def test_a_doubtful_file_is_held_back_until_it_is_forced(database, take, content, why, left):
    take("items", listing(range(100)), mirror=True)
    before = catalogue(database)
    with pytest.raises(HeldBack, match=f"{why}.*--force"):
        take("items", content, mirror=True, skip_bad_rows=True)
    assert catalogue(database) == before
    take("items", content, mirror=True, skip_bad_rows=True, force=True)
    assert len(visible(database)) == left


@pytest.mark.parametrize("dry_run", [True, False])
def test_confirming_an_upload_that_was_held_back_forces_it_unless_it_is_read_otherwise(
    admin, database, take, dry_run
):
    take("items", listing("abc"))
    job = finished(admin, database, upload(admin, listing("a"), kind="items", mirror=True, dry_run=dry_run))
    assert "2 of the 3" in (job["summary"]["held_back"] if dry_run else job["error"]["detail"])
    job = finished(admin, database, admin.post(f"{URL}/{job['id']}/confirm", json={"columns": "item=title"}))
    assert (job["error"]["code"], len(visible(database))) == ("held_back", 3)
    job = finished(admin, database, admin.post(f"{URL}/{job['id']}/confirm"))
    assert (job["summary"]["hidden"], visible(database)) == (3, {"Title"})


def test_an_interrupted_mirror_is_finished_by_anyone(database, take, saved, monkeypatch):
    take("items", listing("abcd"), source="shop")
    monkeypatch.setattr("app.imports.kinds.items.PER_CHUNK", 1)
    with pytest.raises(KeyboardInterrupt):
        import_items(
            database,
            saved(listing("abc")),
            ImportOptions(mirror=True, source="shop"),
            interrupt_at("Storing"),
        )
    assert len(visible(database)) == 4
    finish_imports(database, quiet)
    assert visible(database) == {*"abc"}


def test_a_deleted_item_comes_back_only_when_asked_for(admin, database, take):
    take("items", listing("ab"))
    admin.delete("/v1/items/a")
    assert take("items", listing("ab"), mirror=True).deleted_earlier == 1
    assert take("items", listing("ab"), restore_deleted=True).counts.added == 1
    assert admin.get("/v1/items/a").json()["title"] == "Title"
