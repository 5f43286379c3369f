"""Walks the migrated schema, so that a table with a person in it fails until export and erasure cover it."""

import io
import json
import re
import zipfile
import zlib
from contextlib import suppress
from typing import NamedTuple

import pytest
import sqlalchemy as sa

from app.catalog.groups import GROUP_MARK
from app.core.values import from_microseconds
from models.data.profile import DAY
from tests.app.imports.test_erasing import wait_an_hour
from tests.app.users.conftest import ANN, ANNS_GUEST, BOB


class Personal(NamedTuple):
    section: str  # of the export
    unshown: str = (
        ""  # the columns that it leaves out: secrets, internal keys, and what follows from the rest
    )


PERSONAL = {
    "audience_members": Personal("audiences"),
    "comparison_users": Personal("last_activity"),
    "dont_knows": Personal("dont_knows"),
    "events": Personal("events", "arrival natural_key import_id"),
    "impressions": Personal("impressions"),
    "jobs": Personal(
        "imports", "kind status progress attempt lapses started_at finished_at request result asked_by"
    ),
    "list_batches": Personal("lists", "id created_at arrival"),
    "list_responses": Personal("responses", "arrival"),
    "missed_searches": Personal("missed_searches", "list_id"),
    "participants": Personal("experiments", "arrival counted_from expired is_judged due revision"),
    "questionnaire_answers": Personal("questionnaires", "question question_score"),
    "questionnaires": Personal(
        "questionnaires",
        "token_hash token_is_merged max_questions question_score answer_count asked_count dont_know_count "
        "revision stages",
    ),
    "rating_deletions": Personal("deleted_ratings"),
    "ratings": Personal("ratings"),
    "served_lists": Personal("lists"),
    "user_merges": Personal("merged_ids"),
    "user_picks": Personal("picks"),
    "user_traits": Personal("traits"),
    "visitor_tokens": Personal("tokens", "token_hash"),
}
# The export cannot show these. After an erasure they last for two hours at most.
TEMPORARY = {
    "import_chunks": "rows on their way into the tables above",
    "import_file_chunks": "an upload or its rejects, whose users are known only once it is confirmed",
    "import_erasures": "erased ids, which an unfinished import must not bring back",
    "import_file_erasures": "erased ids, which a kept upload must not bring back",
    "list_erasures": "hashes of erased ids, which a server's buffer must not bring back",
}
NO_PERSON = {
    "alembic_version": "the schema's revision",
    "api_keys": "keys of the owner's programs and staff",
    "changes": "settings, and which key or account changed them",
    "census": "counts of all ratings",
    "comparison_days": "sums by day",
    "comparisons": "a placement's settings",
    "crediting": "a place in the log",
    "early_responses": "an event's number and a list's id, which lead nowhere once those are gone",
    "event_totals": "counts by type",
    "event_types": "settings",
    "feeds": "addresses of catalogues",
    "import_files": "when a file expires",
    "imports": "counts of a file's rows",
    "item_sources": "the catalogue",
    "item_vectors": "the catalogue",
    "items": "the catalogue",
    "model_chunks": "what was learned about items",
    "model_versions": "a model's figures",
    "outcome_cells": "sums by variant",
    "placed_versions": "settings",
    "placements": "settings",
    "questionnaire_stage_totals": "counts of deleted questionnaires",
    "questionnaire_tallies": "counts of deleted questionnaires",
    "schedule": "settings",
    "settled_returns": "events' numbers, which lead nowhere once those are gone",
    "state": "settings and revisions",
    "synonyms": "settings",
    "trial_chunks": "what was learned about items",
    "workers": "processes",
}
LIKE_A_USER = re.compile(r"user|person|people|visitor|customer|guest|account|member|session|e_?mail")
COUNTS = {"census.users", "comparison_days.users", "comparison_days.last_users", "outcome_cells.users"}
HERS = (ANN, ANNS_GUEST)


def schema_of(database):
    with database.read() as connection:
        (found := sa.MetaData()).reflect(connection)
    return found.tables


def dump(database):
    tables = schema_of(database)
    with database.read() as connection:
        return {name: connection.execute(table.select()).mappings().all() for name, table in tables.items()}


def text_of(cell):
    """A blob is also read unpacked, and as NumPy keeps text."""
    if not isinstance(cell, bytes):
        return str(cell)
    parts = [cell]
    with suppress(zlib.error):
        parts.append(zlib.decompress(cell))
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(cell)) as archive:
        parts += map(archive.read, archive.namelist())
    return b"".join(parts).replace(b"\0", b"").decode("latin-1")


def names(row, ids):
    return any(each in text_of(cell) for cell in row.values() for each in ids)


def tables_naming(database, *ids):
    return {name for name, rows in dump(database).items() if any(names(row, ids) for row in rows)}


def values_in(value):
    if isinstance(value, dict):
        return set(value).union(*map(values_in, value.values()))
    return set().union(*map(values_in, value)) if isinstance(value, list) else {value}


def told_by(table, column, cell):
    """The values in a cell that are about her."""
    match table, column:
        case "list_batches", "content":
            return values_in([each for each in json.loads(cell)[0] if each[3] in HERS])
        case "participants", "totals":
            return values_in(json.loads(cell))
        case "questionnaires", "flow":  # the rest steers it
            return values_in(
                [*cell["picks"], cell["interests"], *map(list, [cell["screen"], *cell["answered"]])]
            )
    return values_in(cell)


def spellings(value):
    """As the API may give it."""
    if type(value) is int and value > 10**15:
        return {from_microseconds(value).isoformat().replace("+00:00", "Z")}
    if type(value) is int and 10_000 < value < 100_000:
        return {value, from_microseconds(value * DAY).date().isoformat()}
    return {value.removeprefix(GROUP_MARK) if isinstance(value, str) else value}


def check_classes(database, no_person=NO_PERSON, personal=PERSONAL):
    tables = schema_of(database)
    assert sorted(tables) == sorted([*personal, *TEMPORARY, *no_person]), "classify each table, once"
    columns = {
        f"{name}.{each.name}"
        for name in no_person
        for each in tables[name].c
        if LIKE_A_USER.search(each.name)
    }
    assert columns == COUNTS, "a column looks like a user"
    keys = (key for name in no_person for key in tables[name].foreign_keys)
    assert not [key for key in keys if key.column.table.name in personal], "it belongs to a personal row"


def check_export(site, personal=PERSONAL):
    export = site.export(ANN)
    stored = dump(site.database)
    keys = [row["id"] for row in stored["questionnaires"] if row["user_id"] == ANN]
    assert tables_naming(site.database, *HERS, *keys) <= personal.keys(), "she is in another table"
    for table, (section, unshown) in personal.items():
        rows = [row for row in stored[table] if names(row, (*HERS, *keys))]
        assert rows, f"the fixture must give her a row in {table}"
        shown = values_in(export.get(section)) | {ANN, None, ""}
        for column, cell in (each for row in rows for each in row.items() if each[0] not in unshown.split()):
            for value in told_by(table, column, cell):
                assert spellings(value) & shown, f"the export lacks {value!r} of {table}.{column}"


def check_erasure(site, user=ANN):
    site.erase(user)
    site.client.app.state.recorder.flush()
    assert tables_naming(site.database, *HERS, "hers1", "hers2") == set(), "erasure left her behind"


def test_every_table_is_classified(database):
    check_classes(database)


def test_the_export_shows_every_cell_of_a_persons_rows(used):
    check_export(used)


@pytest.mark.parametrize("user", HERS)
def test_erasure_leaves_no_cell_with_any_of_their_ids_and_spares_others(used, database, user):
    if user == ANN:
        assert used.run(used.admin.post("/v1/admin/retrain"))["status"] == "succeeded"
    before = used.export(BOB) | {"exported_at": None}
    keys = [each["id"] for each in used.export(ANN)["questionnaires"]]
    check_erasure(used, user)
    assert tables_naming(database, *keys) == set()
    assert used.export(BOB) | {"exported_at": None} == before


def test_kept_uploads_lose_an_erased_person_within_an_hour(site, database):
    site.import_rows(ANN, BOB, dry_run=True)
    site.upload("ratings", f"{ANN},i1,4\n{BOB},i1,2\n", dry_run=True)
    site.upload("ratings", "item,rating\ni1,4\n", set=f"user={ANN}", dry_run=True)
    site.upload("ratings", f"user,item,rating\n{BOB},i1,2\n{BOB},i2,2\n{ANN},i1,great\n", skip_bad_rows=True)
    assert site.upload("events", f"{ANN},what,is,this\n")["status"] == "failed"
    site.erase(ANN)
    assert {"import_file_chunks"} <= tables_naming(database, ANN) <= TEMPORARY.keys()
    wait_an_hour(database)
    assert tables_naming(database, ANN) == set()


def test_a_new_table_with_a_user_fails_until_it_is_exported_and_erased(used, database):
    with database.write() as connection:
        connection.exec_driver_sql("CREATE TABLE wishes (user_id TEXT, wish TEXT)")
        connection.exec_driver_sql(f"INSERT INTO wishes VALUES ('{ANN}', 'a pony')")
    with pytest.raises(AssertionError, match="classify each table"):
        check_classes(database)
    with pytest.raises(AssertionError, match="looks like a user"):
        check_classes(database, no_person=NO_PERSON | {"wishes": "or so it says"})
    with pytest.raises(AssertionError, match="she is in another table"):
        check_export(used)
    check_classes(database, personal=(personal := PERSONAL | {"wishes": Personal("wishes")}))
    with pytest.raises(AssertionError, match="lacks 'a pony' of wishes"):
        check_export(used, personal)
    with pytest.raises(AssertionError, match="erasure left her behind"):
        check_erasure(used)
