"""Files of users' traits, in and out."""

import json
from contextlib import closing

import pytest

from app.core.database import Database
from app.exports.users import export_users
from app.imports.formats import BadFile
from app.imports.options import ImportOptions
from app.imports.pipeline import import_file
from app.traits.service import write_traits
from app.traits.tables import user_traits
from app.users.merging import merge_users
from app.users.service import erase_user
from tests.app.imports.support import quiet

CLEAN = {"007": {"country": "NA", "age": 34.5, "member": True}, "u2": {"country": "DE", "member": False}}


def stored(database):
    with database.read() as connection:
        return dict(connection.execute(user_traits.select()).all())


@pytest.mark.parametrize(
    "content",
    [
        "user,country,age,member\n007,NA,34.5,true\nu2,DE,,false\n",
        "\ufeffOur customers\r\n\r\ncountry;Customer ID;age;member\r\n"
        "NA;007;34,5;YES\r\n;;;\r\nDE;u2;N/A;no\r\n",
        "id\tcountry\tage\tmember\n007\tFR\t34.5\t\nu2\tDE\t\tfalse\n007\tNA\t\ttrue\n",
        "\n".join(json.dumps({"userId": user, **own}) for user, own in CLEAN.items()),
        "\n".join(json.dumps({"user": user, "traits": own}) for user, own in CLEAN.items()),
    ],
    ids=["clean", "a spreadsheet's", "several rows", "JSON", "nested JSON"],
)
def test_a_file_as_people_save_it_gives_the_same_traits(take, database, content):
    assert (take("users", content).counts.added, stored(database)) == (2, CLEAN)
    assert take("users", content).counts.unchanged == 2


def test_a_file_changes_only_its_columns_and_follows_merges(take, database):
    take("users", "user,country,age\nann,DE,34\nbob,FR,50\n")
    with database.write() as connection:
        merge_users(connection, "guest", "ann")
    summary = take(
        "users", "user,country,mail\nguest,AT,a@example.com\nbob,,b@example.com\n", attributes="country"
    )
    assert stored(database) == {"ann": {"country": "AT", "age": 34}, "bob": {"age": 50}}
    assert (summary.counts.updated, summary.ignored_columns) == (2, ["mail"])


def test_a_word_among_numbers_is_kept(take, database):
    take("users", "user,tier\n" + "".join(f"u{n},{n % 3}\n" for n in range(30)) + "ann,gold\n")
    assert stored(database)["ann"] == {"tier": "gold"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,item,rating\nann,1,5\n", "names an item"),
        ("ann,DE\nbob,FR\n", "heading"),
        ("user\nann\nbob\n", "a column for each trait"),
        ("country,age\nDE,34\n", "hold the user"),
        ("user,country\nann,DE\n,FR\n", "Line 3"),
        ("user," + ",".join("abcdefghi") + "\nann" + f",{'x' * 2_000}" * 9 + "\n", "16,000 characters"),
    ],
    ids=range(6),
)
def test_a_file_that_cannot_be_traits_names_the_cause(take, database, content, cause):
    with pytest.raises(BadFile, match=cause):
        take("users", content)
    assert stored(database) == {}


def test_a_nested_object_gives_traits_as_in_a_request(take, database):
    take("users", json.dumps([{"user": "ann", "address": {"city": "Ulm"}}]))
    assert stored(database) == {"ann": {"address.city": "Ulm"}}


def test_a_summary_quotes_a_cell_only_beside_its_user(take):
    rows = ["ann;Rosenmontag;0171234567;71,25;31/01/1961", *(f"u{n};1970;;2;" for n in range(9))]
    summary = take("users", "\n".join(["user;born;mobile;weight;day", *rows]), attribute_types="born=number")
    assert len(summary.assumptions) >= 3
    told = summary.model_dump_json(exclude={"sample"})
    assert not [cell for cell in ("Rosenmontag", "01712", "71,25", "1961") if cell in told]


def test_a_user_who_is_erased_during_the_import_stays_erased(database, saved):
    def erasing(step, _done):
        if step == "Staging":
            with database.write() as connection:
                erase_user(connection, "ann")

    summary = import_file(
        database, "users", saved("user,country\nann,DE\nbob,FR\n"), ImportOptions(), erasing
    )
    assert (summary.counts.stale, stored(database)) == (1, {"bob": {"country": "FR"}})


@pytest.mark.parametrize("name", ["users.csv", "users.parquet"])
@pytest.mark.parametrize("has_odd_names", [False, True])
def test_an_export_imports_as_it_was(database, tmp_path, name, has_odd_names):
    traits = CLEAN | {
        "=x": {'=a "b", c': "=1+1", "zip": "01234", "tags": ["a|b", "c"], "born": "1990-01-31", "level": -7}
    }
    if has_odd_names:
        traits |= {
            "odd": {"user": "x", "item": 1, "traits": "y", "COUNTRY": "z", "categories": ["k"], " n": 1}
        }
        texts = {
            "speaks": "no",
            "spent": "1,200",
            "list": '["x"]',
            "note": "NULL",
            "day": "01/02/2025",
            "pad": " a",
        }
        traits |= {"texts": texts | {"age": "old", "a:text": "", "member": 1}}
        traits |= {"numbers": {"campaign_id": 12, "is_x": 1, "ratio": 1.234, "phone number": 491701234567}}
        traits |= {f"wide{n}": {f"t{n}-{m}": m + 2 for m in range(60)} for n in range(2)}
    with database.write() as connection:
        write_traits(connection, traits, "replace")
    path = tmp_path / name
    assert export_users(database, path, lambda _: None) == len(traits)
    if name.endswith("csv") and not has_odd_names:
        assert (
            path.read_text().splitlines()[0]
            == 'user,"\'=a ""b"", c:text",age,born:text,country,level,member,tags,zip'
        )
    with closing(Database(f"sqlite:///{tmp_path / 'other.db'}")) as other:
        other.migrate()
        import_file(other, "users", path, ImportOptions(), quiet)
        assert stored(other) == traits
