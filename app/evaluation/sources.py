"""Users and their ratings from a file or the database, and a split written back to files."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import sqlalchemy as sa

from app.catalog.schemas import ItemFields
from app.catalog.tables import items
from app.catalog.texts import HAS_TEXT, read_texts, text_of
from app.core.database import Database
from app.core.errors import BadInput
from app.core.state import read_state
from app.imports.formats import BadFile
from app.imports.kinds import ITEMS, RATINGS, Kind
from app.imports.kinds.items import check_items
from app.imports.kinds.ratings import check_ratings
from app.imports.options import ImportOptions
from app.imports.reading import Table, read_table
from app.ratings.scale import required_scale
from app.ratings.tables import ratings
from app.ratings.write_order import Pair, apply_in_order
from models.data.dataset import Descriptions
from models.data.scale import Scale
from models.data.texts import ItemText
from models.data.vocabulary import Vocabulary
from models.evaluation.splitting import Rater, Split

Note = Callable[[str], None]

_PAGE = 20_000
_IN_FILE_ORDER = """
    SELECT user_id, item_id, rating, time FROM parsed
    ORDER BY min(position) OVER (PARTITION BY user_id), position
"""


def read_file(path: Path, options: ImportOptions, note: Note) -> list[Rater]:
    """Read a ratings file, checked as in an import. Users come in the order of their first rows."""
    with open_table(path, RATINGS, options, note) as table:
        if skipped := check_ratings(table, options.given_scale)[0].skipped:
            note(f"{path}: Bad rows skipped: {skipped:,}.")
        return _raters(chain.from_iterable(table.batches(_IN_FILE_ORDER, _PAGE)))


def read_categories(path: Path, encoding: str, note: Note) -> dict[str, list[str]]:
    """Read categories from a file of items, checked as in an import. An item's last row counts."""
    with _item_rows(path, encoding, note) as rows:
        categories = {row["item"]: row.get("categories", []) for row in rows}
        if not any(categories.values()):
            raise BadFile("No item has a category. --items needs a column categories, such as Drama|War.")
        return categories


def read_item_texts(path: Path, encoding: str, note: Note) -> dict[str, ItemText]:
    with _item_rows(path, encoding, note) as rows:
        blank = ItemFields().model_dump()
        return {row["item"]: text_of(blank | {name: own for name, own in row.items() if own}) for row in rows}


def read_descriptions(path: Path, encoding: str, note: Note) -> Descriptions:
    """Read titles and categories from a file of items. Every item has an entry in both."""
    with _item_rows(path, encoding, note) as rows:
        latest = {row["item"]: row for row in rows}
    return Descriptions(
        Vocabulary(latest),
        {item: row.get("title") or "" for item, row in latest.items()},
        {item: row.get("categories") or [] for item, row in latest.items()},
    )


@contextmanager
def _item_rows(path: Path, encoding: str, note: Note) -> Iterator[Iterator[dict[str, Any]]]:
    with open_table(path, ITEMS, ImportOptions(encoding=encoding), note) as table:
        yield check_items(table)[1]


@contextmanager
def open_table(path: Path, kind: Kind, options: ImportOptions, note: Note) -> Iterator[Table]:
    """Open a file as a table of text. Errors name the file, since several may be read."""
    try:
        with read_table(path, kind, options) as table:
            yield table
        for assumption in table.assumptions:
            note(f"{path}: {assumption}")
    except BadFile as error:
        reason = str(error).replace(" Nothing was stored.", "")
        raise BadFile(reason if str(path) in reason else f"{path}: {reason}") from error


def infer_scale(users: Iterable[Rater]) -> Scale:
    return Scale.infer(np.concatenate([user.values for user in users]))


def read_database(database: Database) -> tuple[list[Rater], Scale]:
    """Read the stored ratings and their scale. Users come in the order of their ids."""
    columns = ratings.c
    query = sa.select(columns.user_id, columns.item_id, columns.rating, sa.null())
    query = query.order_by(columns.user_id, columns.item_id).execution_options(yield_per=_PAGE)
    with database.read() as connection:
        users = _raters(connection.execute(query))
        if not users:
            raise BadInput(
                "The database has no ratings. Name a ratings file, or run `foretaste import ratings FILE`."
            )
        return users, required_scale(read_state(connection))


def stored_categories(database: Database) -> dict[str, list[str]]:
    with database.read() as connection:
        rows = connection.execute(sa.select(items.c.id, items.c.categories))
        return {item: names for item, names in rows if names}


def stored_texts(database: Database) -> dict[str, ItemText]:
    with database.read() as connection:
        return dict(read_texts(connection, connection.scalars(sa.select(items.c.id).where(HAS_TEXT)).all()))


def write_split(split: Split, folder: Path) -> None:
    """Write train.csv and test.csv, which `--test` reads back as the same split."""
    parts = {folder / "train.csv": split.train, folder / "test.csv": split.test}
    if taken := [path for path in parts if path.exists()]:
        raise BadInput(f"{taken[0]} exists already. Give --write-split another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, users in parts.items():
        with path.open("x", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(("user", "item", "rating"))
            writer.writerows((user.id, *rating) for user in users for rating in user.as_dict().items())


def _raters(rows: Iterable[Sequence[Any]]) -> list[Rater]:
    """Group rows of user, item, rating and time by user. A repeated pair is settled as in an import."""
    users = []
    for user, own in groupby(rows, itemgetter(0)):
        latest: dict[Pair, tuple[float, int | None]] = {}
        apply_in_order((((user, item), (rating, time)) for _, item, rating, time in own), latest)
        values = np.array([rating for rating, _ in latest.values()])
        users.append(Rater(user, [sys.intern(item) for _, item in latest], values))
    return users
