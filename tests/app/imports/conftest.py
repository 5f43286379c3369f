import pytest

from app.imports.kinds import ITEMS, RATINGS
from app.imports.kinds.items import check_items
from app.imports.kinds.ratings import check_ratings
from app.imports.options import ImportOptions
from app.imports.pipeline import import_file
from app.imports.reading import read_table
from tests.app.imports.support import quiet


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "my [1] *.file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read_ratings(saved):
    """Gives a file's rows, and keeps what was assumed in `read_ratings.notes`."""

    def read(content, **flags):
        options = ImportOptions(**flags)
        with read_table(saved(content), RATINGS, options) as table:
            check_ratings(table, options.given_scale)
            read.notes = " ".join(table.assumptions)
            query = "SELECT user_id, item_id, rating, time FROM parsed ORDER BY position"
            return table.scratch.execute(query).fetchall()

    return read


@pytest.fixture
def read_items(saved):
    def read(content, **flags):
        with read_table(saved(content), ITEMS, ImportOptions(**flags)) as table:
            return [
                {name: own for name, own in row.items() if name != "replaces"}
                for row in check_items(table)[1]
            ]

    return read


@pytest.fixture
def take(database, saved):
    """Imports a file of a kind, and checks that a dry run foretold it and that its rows add up."""

    def run(kind, content, **flags):
        dry, real = (
            import_file(database, kind, saved(content), ImportOptions(dry_run=each, **flags), quiet)
            for each in (True, False)
        )
        assert dry.model_dump(exclude={"dry_run", "number"}) == real.model_dump(exclude={"dry_run", "number"})
        assert real.read == real.rows + real.skipped + sum(each.count for each in real.left_out)
        return real

    return run
