"""Times in attributes and in `where`, as other programs print them."""

import pytest

from app.imports.options import ImportOptions
from app.serving.keys import key_of
from tests.app.imports.support import import_items

SAME = [
    "2025-01-31T09:30:00Z",
    "2025-01-31 09:30:00+00",
    "2025-01-31 10:30:00+0100",
    "2025-01-31 15:00:00.000+05:30",
    "2025-01-31 01:30:00.0000000 -08:00",
    "2025-01-31 09:49:32+00:19:32",
    "2025-01-31 09:30:00,0",
    "2025-01-31 09:30:00 UTC",
    "2025-01-31 09:30:00 +0000 UTC",
    "2025-01-31t09:30z",
    "2025-01-31 9:30",
    "2025/1/31 9:30:00 AM",
    "2025/01/31 12:30 pm GMT+03",
]


def test_forms_of_one_moment_are_one_time():
    assert {key_of(each) for each in SAME} == {("time", 1_738_315_800_000_000)}
    assert key_of("2025-01-31 09:30:00.1234569+00") == ("time", 1_738_315_800_123_456)
    assert key_of("2025/01/31 12:00 AM") == key_of("2025-01-31") == key_of("2025/1/31")


@pytest.mark.parametrize(
    "text",
    [
        "4711-2-3",
        "2025.01.31",
        "01/02/2025",
        "2025-02-30 09:30",
        "0000-00-00 00:00:00",
        "2025-01-31 13:30 PM",
        "2025-01-31 09:30+25",
        "2025-01-31 09:30 BST",
    ],
)
def test_what_is_no_sure_time_is_text(text):
    assert key_of(text)[0] == "text"


def test_a_filter_finds_them_whether_they_were_imported_or_sent(client, database, tmp_path):
    lines = [f'f{n},"{text}",2025-01-31,31/01/2025 09:30 +01' for n, text in enumerate(SAME)]
    (path := tmp_path / "items.csv").write_text("\n".join(["item,added,day,local", *lines]))
    options = ImportOptions(attributes="all")
    assert {each.type for each in import_items(database, path, options, lambda *_: None).attributes} == {
        "time"
    }
    sent = [{"item": f"s{n}", "attributes": {"added": text}} for n, text in enumerate(SAME)]
    client.post("/v1/items", json={"items": sent}).raise_for_status()
    for test, count in [
        ({"gt": "2025-01-31 09:29+00"}, 2 * len(SAME)),
        ({"lt": "2025-01-31 10:30+0100"}, 0),
        ({"eq": "2025-01-31 09:30:00+00"}, 2 * len(SAME)),
        ({"within_days": 100_000}, 2 * len(SAME)),
    ]:
        reply = client.post("/v1/recommendations", json={"where": {"added": test}, "n": 99}).json()
        assert (len(reply["recommendations"]), reply.get("warnings")) == (count, None)
    assert client.get("/v1/items/f1").json()["attributes"] == {
        "added": SAME[1],
        "day": "2025-01-31",
        "local": "2025-01-31T08:30:00Z",
    }
