"""A store to plant trouble in, written by the service's own code."""

from app.catalog.schemas import ItemWrite
from app.catalog.service import write_items
from app.checks.service import run_checks
from app.core.values import from_microseconds, now
from app.events.service import EventRow, write_events
from app.imports import pipeline
from app.imports.options import ImportOptions
from app.placements.batches import new_list_id
from app.placements.definitions import read_comparison, write_placement
from app.placements.schemas import Placement
from app.placements.tables import served_lists
from models.data.profile import HOUR
from tests.app.support import write_csv

IDS = [f"p{number}" for number in range(40)]


def card(item, **fields):
    shown = {
        "title": f"A thing {item}",
        "url": f"https://shop.example/{len(item)}",
        "image_url": "https://shop.example/i.png",
    }
    return {"item": item, **shown, **fields}


class Store:
    def __init__(self, database, folder):
        self.database, self.folder = database, folder
        self.now = now() // 1_000_000 * 1_000_000

    def checks(self):
        with self.database.read() as connection:
            return {each.name: each for each in run_checks(connection).checks}

    def check(self, name):
        found = self.checks()[name]
        assert (found.remedy is None) == (found.status == "ok")
        return found

    def stock(self, entries=IDS):
        """Ids get a whole card."""
        entries = [card(each) if isinstance(each, str) else each for each in entries]
        with self.database.write() as connection:
            write_items(connection, [ItemWrite.model_validate(each) for each in entries])

    def send(self, rows):
        with self.database.write() as connection:
            write_events(connection, [EventRow(*each) for each in rows])

    def events(self, items, kind="view", hours_ago=0, user="u{}"):
        """One for each item, a second apart, each by another user."""
        end = self.now - round(hours_ago * HOUR)
        return [(user.format(n), item, kind, end - n * 1_000_000) for n, item in enumerate(items)]

    def load(self, rows):
        """Events, as a file."""
        rows = [(*each[:3], from_microseconds(each[3]).isoformat()) for each in rows]
        path = write_csv(self.folder / "events.csv", rows, ("user", "item", "type", "timestamp"))
        pipeline.import_file(
            self.database, "events", path, ImportOptions(), lambda *_: None, pipeline.Origin()
        )

    def place(self, name="home", **definition):
        with self.database.write() as connection:
            write_placement(connection, name, Placement.model_validate(definition))

    def serve(self, lists, name="home", variant="default"):
        """Records these lists of items, and gives their ids."""
        with self.database.write() as connection:
            own = {"comparison": read_comparison(connection, name, None).id, "variant": variant}
            rows = [{"id": new_list_id(), "item_ids": each, **own} for each in lists]
            connection.execute(served_lists.insert(), rows)
        return [each["id"] for each in rows]

    def execute(self, statement):
        with self.database.write() as connection:
            connection.execute(statement)
