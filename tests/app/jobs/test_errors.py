from threading import Event

import pytest

from app.core.errors import BadInput
from app.imports.advice import advised_options
from app.imports.uploads import HANDLERS
from app.jobs.worker import run_next_job


def error_of(admin, database, handlers):
    reply = admin.post("/v1/admin/imports?kind=ratings", content="user,item,rating\nu,a,1\nu,b,great\n")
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


@pytest.mark.parametrize(
    ("message", "options"),
    [
        ("If its one row is data, give --no-header.", ["header"]),
        ("Give --columns user=1 or --columns user=2, or --separator.", ["columns", "separator"]),
        ("The file's rating 'a --sheet b' is bad; see --scale, not --help or x--header.", ["scale"]),
    ],
)
def test_only_advice_counts_as_a_flag(message, options):
    assert advised_options(message) == options
