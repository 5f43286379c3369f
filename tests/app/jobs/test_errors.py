from threading import Event

import pytest

from app.core.errors import BadInput
from app.imports.feeds import HANDLERS
from app.jobs.worker import run_next_job


def error_of(admin, database, handlers, content="user,item,rating\nu,a,1\nu,b,great\n", kind="ratings"):
    reply = admin.post(f"/v1/admin/imports?kind={kind}", content=content)
    run_next_job(database, handlers, Event())
    return admin.get(f"/v1/admin/jobs/{reply.json()['id']}").json()["error"]


def test_an_error_names_the_options_that_it_advises(admin, database):
    assert error_of(admin, database, HANDLERS)["flags"] == ["rating_words", "not_rated", "skip_bad_rows"]


@pytest.mark.parametrize(
    ("carried", "shown"), [({}, {}), ({"headings": ["a,b", "c\0"]}, {"headings": ["a,b", r"c\x00"]})]
)
def test_an_error_has_headings_only_if_it_carries_them(admin, database, carried, shown):
    def fail(database, lease):
        error = BadInput("No.")
        vars(error).update(carried)
        raise error

    expected = {"code": "invalid_input", "detail": "No.", "flags": []}
    assert error_of(admin, database, {"import": fail}) == expected | shown


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_flags_are_the_advice_and_never_the_files_text(admin, database):
    cases = [
        ("ratings", "user,item,rating\n", ["header"]),
        ("ratings", "user,item,rating\nu,a,x' --sheet y\n", ["rating_words", "not_rated"]),
        ("ratings", "user,item,rating\nu,a,1\nu,1.2E+11,2\n", ["keep_rounded_ids", "skip_bad_rows"]),
        ("ratings", "user,item,rating\nu,a,1\nu,,2\nu,b,great\n", ["skip_bad_rows"]),
        ("ratings", "user,item,rating,timestamp\nu,a,1,01/02/2020\n", ["date_order"]),
        ("items", "item,title\na,A\n1.2E+11,B\n", ["keep_rounded_ids", "skip_bad_rows"]),
    ]
    for kind, content, flags in cases:
        assert error_of(admin, database, HANDLERS, content, kind)["flags"] == flags, content
