"""`foretaste evaluate next`: where its events come from, and where its results go."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np

from app.cli import startup
from app.cli.terminal import note, progress_bars, say
from app.core.errors import BadInput
from app.core.values import now
from app.evaluation import text
from app.evaluation.event_sources import read_event_file
from app.evaluation.sources import read_descriptions
from app.events.known_types import KnownTypes
from app.imports.options import ImportOptions
from app.training.interactions import read_all_events, standing
from models.data.dataset import Descriptions
from models.data.interactions import EVENT, Rows
from models.data.vocabulary import Vocabulary
from models.evaluation.next_items import METRICS, NextItemPlan, next_items

Source = tuple[Rows, Vocabulary, Descriptions, frozenset[str]]  # with the types, and those of purchases


def evaluate(
    file: Path | None, items: Path | None, options: ImportOptions, plan: NextItemPlan, *, as_json: bool
) -> None:
    if file is None and (items or options != ImportOptions()):
        raise BadInput(
            "--items and the flags for reading go with a file of events. Name one, or leave them out."
        )
    source = _from_database() if file is None else _from_file(file, items, options)
    with progress_bars() as report:
        rows = next_items(*source, plan, now(), lambda done: report("Evaluating", done))
    if as_json:
        print(json.dumps(rows, allow_nan=False, indent=1), flush=True)
        return
    say(
        "Trained on the older nine tenths of the events. Tested the first ten of a list against what came "
        f"next in the newest tenth, {'with' if plan.repeats else 'without'} repeats."
    )
    say()
    for line in text.describe(rows, (*METRICS, "coverage")):
        say(line)


def _from_database() -> Source:
    with startup.open_database(startup.load_settings()) as database:
        source = read_all_events(database)
        if not len(source[0].users):
            raise BadInput(
                "The database has no events that show interest. "
                "Name a file of events, or run `foretaste import events FILE`."
            )
        return source


def _from_file(file: Path, items: Path | None, options: ImportOptions) -> Source:
    found = read_event_file(file, options, note)
    events = Rows(
        found.users, found.items, np.full(len(found.items), EVENT), found.types, found.times, found.values
    )
    known_types, descriptions = KnownTypes().knowing(found.type_names), Descriptions(Vocabulary([]))
    events = standing(events, found.orders, found.type_names, known_types)
    if items is not None:
        descriptions = read_descriptions(items, options.encoding, note)
        if descriptions.titles.keys().isdisjoint(found.item_ids):
            raise BadInput(f"{items} describes no item that has an event. Check its ids.")
    descriptions = replace(descriptions, items=Vocabulary(found.item_ids))
    return events, Vocabulary(found.type_names), descriptions, known_types.purchases
