import json
from copy import deepcopy
from pathlib import Path

import pytest

from tests.app.releases.openapi.compatibility import breaking_changes
from tests.app.releases.openapi.document import COMMITTED, current_text

RELEASED = json.loads(Path(__file__).with_name("0.1.0.json").read_text())
INTENDED = [
    "ModelDetails.scale: type null does not fit",  # only for a version of events alone
    "StyleReply.share: type null does not fit",  # a corrected wrong result
    "Summary.kind: enum changed",  # only for an import of events
]


@pytest.fixture(scope="module")
def current():
    return current_text()


def test_the_committed_document_is_current(current):
    is_current = COMMITTED.read_text() == current
    assert is_current, "Run `make openapi`."


def test_a_client_of_the_release_keeps_working(current):
    assert breaking_changes(RELEASED, json.loads(current)) == INTENDED


def changes_after(path, value):
    """Sets the value at a dotted path in a copy of the release's document. None deletes."""
    place = document = deepcopy(RELEASED)
    first, *rest = path.split(".")
    *parents, last = ["paths", first, *rest] if "/" in first else ["components", "schemas", first, *rest]
    for key in parents:
        place = place[key]
    if value is None:
        del place[last]
    else:
        place[last] = value
    return breaking_changes(RELEASED, document)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("/v1/questions", None, "POST /v1/questions: removed"),
        ("/v1/admin/jobs.get.parameters", [], "GET /v1/admin/jobs.query:n: removed"),
        ("JobReply.properties.progress", None, "JobReply.progress: removed"),
        ("JobReply.required", [], "JobReply.id: may be absent"),
        ("JobReply.properties.id.type", "integer", "JobReply.id: type integer does not fit"),
        (
            "JobReply.properties.id",
            {"anyOf": [{"type": "string"}, {"type": "null"}]},
            "JobReply.id: type null does not fit",
        ),
        ("QuestionsRequest.required", ["reason"], "QuestionsRequest.reason: newly required"),
        ("QuestionsRequest.properties.n", None, "QuestionsRequest.n: removed"),
        ("QuestionsRequest.properties.n.maximum", 2, "QuestionsRequest.n: maximum changed"),
        ("QuestionsRequest.properties.n.minimum", 2, "QuestionsRequest.n: minimum changed"),
        ("QuestionsRequest.properties.n.enum", [1], "QuestionsRequest.n: enum changed"),
        ("QuestionsRequest.properties.ratings.maxItems", 1, "QuestionsRequest.ratings: maxItems changed"),
        (
            "QuestionsRequest.properties.user",
            {"type": "string"},
            "QuestionsRequest.user: type null does not fit",
        ),
    ],
)
def test_a_planted_break_is_found(path, value, expected):
    assert expected in changes_after(path, value)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("JobReply.properties.extra", {"type": "string"}),
        ("JobReply.properties.progress.type", "integer"),
        ("QuestionsRequest.properties.extra", {"type": "string"}),
        ("QuestionsRequest.properties.n.maximum", None),
    ],
)
def test_a_compatible_change_passes(path, value):
    assert changes_after(path, value) == []
