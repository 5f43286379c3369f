"""Counting an export as shown, for rotation. Its lists wait in a file until the export is whole."""

import json
from itertools import groupby, islice
from operator import itemgetter
from time import sleep
from typing import IO

from app.core.database import Database
from app.core.values import now
from app.events.locks import hold_off_merges
from app.events.removal import PAUSE_SECONDS
from app.exports.stored_users import stored_among
from app.exports.writing import Page
from app.placements.batches import LONGEST_WAIT, Record, new_list_id
from app.placements.erasure import without_erased
from app.placements.impressions import MOST_ITEMS, Impression, write_impressions

_LISTS_AT_ONCE = 1_000


class Recording:
    def __init__(self, placement: str, file: IO[str]) -> None:
        self._placement, self._file, self._began = placement, file, now()

    def note(self, page: Page) -> None:
        for user, rows in groupby(page, itemgetter(0)):
            self._file.write(json.dumps([user, [row[2] for row in rows][:MOST_ITEMS]]) + "\n")

    def store(self, database: Database) -> None:
        self._file.seek(0)
        while lines := list(islice(self._file, _LISTS_AT_ONCE)):
            lists: list[Record] = [
                (new_list_id(self._began), 0, "", user, items) for user, items in map(json.loads, lines)
            ]
            with database.write() as connection:
                hold_off_merges(connection)
                shown = [
                    Impression(key, user, self._placement, key, items)
                    for key, _, _, user, items in without_erased(connection, lists, {})
                    if user and items
                ]
                if now() - self._began > LONGEST_WAIT:  # erasures are remembered only briefly
                    stored = stored_among(connection, [each.user_id for each in shown])
                    shown = [each for each in shown if each.user_id in stored]
                write_impressions(connection, shown)
            sleep(PAUSE_SECONDS)
