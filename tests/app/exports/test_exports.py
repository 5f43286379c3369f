import csv
import random
import re
from contextlib import closing

import pytest
import sqlalchemy as sa

from app.catalog.schemas import ItemWrite
from app.catalog.service import delete_item, write_items
from app.catalog.tables import items
from app.core.database import Database
from app.core.errors import ForetasteError
from app.core.state import read_state
from app.core.values import id_problem
from app.exports import service
from app.exports.service import export
from app.imports.options import ImportOptions
from app.ratings.rescaling import set_scale
from app.ratings.service import RatingRow, write_ratings
from app.ratings.tables import ratings
from models.data.scale import Scale
from tests.app.imports.support import import_items, import_ratings
from tests.app.support import run_foretaste, store_ratings

ID_PARTS = [
    *"=+-@'\"\\,;| #[]{}a0é名😀\u00a0\u2028\ufeff",
    "007",
    "1e5",
    "NA",
    "null",
    "\\N",
    "12.0",
    "::",
    "item",
    ";=",
    ";'=",
    "'\u2060",
    ";'\u2060-",
    '="7"',
]
TEXT_PARTS = [*ID_PARTS, "\t", "\n", "\r", "\r\n", "\n\n"]
FIRST_TIME, LAST_TIME = -62_135_596_800_000_000, 253_402_300_799_999_999
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "'=1"]


def quiet(*progress):
    pass


def fill(database, seed):
    draw = random.Random(seed)

    def text(parts=TEXT_PARTS):
        return "".join(draw.choices(parts, k=draw.randint(1, 4)))

    scale = [Scale(0.5, 5, 0.5), Scale(-10, 10, None), Scale(-1, 1, 2)][seed % 3]
    ids = [each for each in dict.fromkeys(text(ID_PARTS) for _ in range(80)) if not id_problem(each)]
    rows = [
        RatingRow(
            draw.choice(ids),
            draw.choice(ids),
            float(draw.choice(scale.values)) if scale.step else draw.uniform(scale.min, scale.max),
            draw.choice([None, 0, -1, FIRST_TIME, LAST_TIME, draw.randrange(2 * 10**15)]),
        )
        for _ in range(200)
    ]
    described = [
        ItemWrite(
            item=item,
            **{field: draw.choice([None, text()]) for field in ("title", "subtitle", "url", "image_url")},
            categories=list(dict.fromkeys(text() for _ in range(draw.randrange(3)))),
            hidden=draw.random() < 0.3,
            description=draw.choice([None, "", "<p>a</p>", text()]),
            attributes={
                text(ID_PARTS): draw.choice([text(), [text()], "", [], True, 1, 0.1 + 0.2, 1e300, 2**53])
                for _ in range(draw.randrange(4))
            },
        )
        for item in ids[:60]
    ]
    described += [
        ItemWrite(item="empty", title="", subtitle=" ", categories=["twice", "twice"]),
        ItemWrite(item="placeholder", title="NULL", categories=["(no genres listed)"]),
    ]
    with database.write() as connection:
        set_scale(connection, scale)
        write_ratings(connection, rows)
        write_items(connection, described)
        for item in ids[:5]:
            delete_item(connection, item)


def contents(database):
    queries = (
        sa.select(*ratings.c["user_id", "item_id", "rating", "timestamp"]),
        sa.select(*(column for column in items.c if not column.name.endswith("revision"))),
    )
    with database.read() as connection:
        return *(sorted(map(tuple, connection.execute(query))) for query in queries), read_state(
            connection
        ).scale


@pytest.mark.parametrize("direction", ["from", "to"])
@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".parquet"])
def test_export_then_import_gives_the_same_data(database, tmp_path, monkeypatch, ending, direction):
    monkeypatch.setattr(service, "PAGE_ROWS", 64)
    with closing(Database(f"sqlite:///{tmp_path / 'other.db'}")) as other:
        other.migrate()
        source, target = (database, other) if direction == "from" else (other, database)
        fill(source, seed=random.Random(f"{database.engine.name}{ending}{direction}").randrange(1_000))
        ratings_file, items_file = tmp_path / f"r [1]*{ending}", tmp_path / f"i's{ending}"
        scale = export(source, "ratings", ratings_file, quiet).scale
        export(source, "items", items_file, quiet)
        flag = None if ending == ".parquet" else str(scale)
        import_ratings(target, ratings_file, ImportOptions(scale=flag), quiet)
        import_items(target, items_file, ImportOptions(), quiet)
        for found, expected in zip(contents(target), contents(source), strict=True):
            assert found == expected


def test_formulas_are_written_as_text_and_ratings_as_numbers(database, tmp_path):
    store_ratings(database, [(text, text, -1) for text in FORMULAS], scale=(-1, 1, 2))
    export(database, "ratings", tmp_path / "r.csv", quiet)
    with (tmp_path / "r.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["user", "item", "rating", "timestamp"]
    assert rows == [[f"'{text}", f"'{text}", "-1", ""] for text in sorted(FORMULAS)]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_formula_appears_wherever_a_spreadsheet_splits(database, tmp_path, separator):
    titles = ["x;=1+1;y", "x\t+1\ty", "x\n-1", "x\r@A1", 'x;"=1";y', "x; =1", ";=1;=2", "x;'\u2060=1", "x,=1"]
    with database.write() as connection:
        write_items(connection, [ItemWrite(item=str(n), title=title) for n, title in enumerate(titles)])
    before = contents(database)
    export(database, "items", tmp_path / "i.csv", quiet)
    with (tmp_path / "i.csv").open(newline="", encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert [cell for cell in cells if re.match(r" *[=+\-@]", cell)] == []
    assert import_items(database, tmp_path / "i.csv", ImportOptions(), quiet).counts.unchanged == len(titles)
    assert contents(database) == before


def test_an_export_without_the_inner_escape_imports_as_it_was_written(database, tmp_path):
    (tmp_path / "r.csv").write_text("""user,item,rating,timestamp\n"x;=1","x;'=1",1,\n''=1,"'=""7""\",2,\n""")
    import_ratings(database, tmp_path / "r.csv", ImportOptions(), quiet)
    assert [row[:2] for row in contents(database)[0]] == [("'=1", '="7"'), ("x;=1", "x;'=1")]


def test_an_export_restores_attributes_and_an_older_one_leaves_them(database, tmp_path):
    def write(attributes):
        with database.write() as connection:
            write_items(connection, [ItemWrite(item="a", description="=1", attributes=attributes)])

    write({"n": 1})
    before = contents(database)
    export(database, "items", tmp_path / "i.csv", quiet)
    write({"n": 1, "later": 2})
    for dry_run in (True, False):
        options = ImportOptions(dry_run=dry_run)
        assert import_items(database, tmp_path / "i.csv", options, quiet).counts.updated == 1
    older = tmp_path / "older.csv"
    older.write_text("item,title,subtitle,url,image_url,categories,hidden,deleted\na,,,,,,false,false\n")
    assert import_items(database, older, ImportOptions(), quiet).counts.unchanged == 1
    assert contents(database) == before


def test_an_interrupted_export_leaves_the_earlier_file(database, tmp_path):
    def interrupt(done):
        raise KeyboardInterrupt

    store_ratings(database, [("u", "a", 1)])
    path = tmp_path / "out" / "r.csv"
    path.parent.mkdir()
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        export(database, "ratings", path, interrupt)
    assert [(each, each.read_text()) for each in path.parent.iterdir()] == [(path, "earlier")]


def test_an_empty_database_and_unusable_names(database, tmp_path):
    assert export(database, "items", tmp_path / "i.parquet", quiet).rows == 0
    assert (tmp_path / "i.parquet").read_bytes().startswith(b"PAR1")
    (tmp_path / "folder.csv").mkdir()
    for name, reason in [("r.xlsx", "must end in"), ("no/r.csv", "Cannot write"), ("folder.csv", "regular")]:
        with pytest.raises(ForetasteError, match=reason):
            export(database, "ratings", tmp_path / name, quiet)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_command_names_the_scale(database, database_url, tmp_path):
    store_ratings(database, [("u", "a", 3), ("u", "b", 4)], scale=(-5, 5, 1))
    done = run_foretaste("export", "ratings", "r.csv", database_url=database_url, cwd=tmp_path)
    assert "Wrote 2 ratings" in done.stdout
    assert "--scale=-5:5:1" in done.stdout
    assert (tmp_path / "r.csv").read_text() == "user,item,rating,timestamp\nu,a,3,\nu,b,4,\n"


def test_parquet_carries_the_scale_but_replaces_none(database, tmp_path):
    path = tmp_path / "r.parquet"
    with closing(Database(f"sqlite:///{tmp_path / 'other.db'}")) as other:
        other.migrate()
        store_ratings(other, [("u", "a", 1), ("u", "b", 2), ("u", "c", 3), ("u", "d", 55)], scale=(0, 60, 1))
        export(other, "ratings", path, quiet)
    scale = import_ratings(database, path, ImportOptions(), quiet).scale
    assert (scale.min, scale.max, scale.inferred) == (0, 60, False)
    with database.write() as connection:
        set_scale(connection, Scale(0, 100, 1))
    assert import_ratings(database, path, ImportOptions(), quiet).scale.max == 100
