"""The one loader: both tables become a dataset. A cluster reads many ranges of users, and a process one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from app.core.database import Database
from app.core.errors import NoRatings
from app.core.state import read_state
from app.core.values import now
from app.ratings.picks import read_picks_for_training
from app.training.interactions import InteractionReader, Wanted, by_position, describe_items
from app.training.loading import Span, load_users
from app.training.texts import load_texts
from models.compute.arrays import Floats
from models.compute.shards import Shards
from models.data.dataset import Dataset, People
from models.data.interactions import EVENT, Interactions, Rows, person_keys
from models.data.ratings import RatingsBuilder
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary


class Read(NamedTuple):
    """A range as it was read. Its rows number the users, items and types in the order of these lists."""

    number: int
    builder: RatingsBuilder
    rater_keys: Floats
    rows: Rows
    keys: Floats
    item_ids: list[str]
    type_names: list[str]


def read_range(
    database: Database,
    number: int,
    users: Span,
    wanted: Wanted,
    after_page: Callable[[], None] = lambda: None,
) -> Read:
    (builder, rater_keys), reader = (
        load_users(database, *users, after_page),
        InteractionReader(database, after_page),
    )
    rows = reader.read(wanted, users)
    return Read(
        number, builder, rater_keys, rows, person_keys(reader.users), list(reader.items), list(reader.types)
    )


def assemble(
    database: Database, read: Shards[Read], after_page: Callable[[], None] = lambda: None
) -> Dataset:
    item_ids, type_names, raters, events = read.total(_contents)
    if not (raters or events):
        raise NoRatings(
            "There are no ratings to train on, and no events that show interest. Add some with "
            "`foretaste import ratings FILE` or `foretaste import events FILE`, or through the API."
        )
    names = items, types = Vocabulary(item_ids), Vocabulary(type_names)
    with database.read() as connection:
        scale = read_state(connection).scale  # only now, since new ratings may have widened it
        onboarded = read_picks_for_training(connection)
    described = replace(describe_items(database, items), texts=partial(load_texts, database, after_page))
    ranges = read.map(_people, names, scale if raters else None, now()).replicated()
    return replace(Dataset.of(ranges, described, types, scale), onboarded=onboarded)


def _contents(read: Read) -> tuple[set[str], set[str], int, int]:
    item_ids = {*read.item_ids, *read.builder.item_ids}
    return item_ids, set(read.type_names), read.builder.user_count, int((read.rows.kinds == EVENT).sum())


def _people(read: Read, names: tuple[Vocabulary, Vocabulary], scale: Scale | None, time: int) -> People:
    """A dislike leads nowhere, so its time is of no use."""
    rows = by_position(read.rows, read.item_ids, read.type_names, names)
    rows = rows.part((rows.kinds == EVENT) | (scale is not None and ~scale.disliked(rows.values)))
    ratings = None if scale is None else read.builder.build(scale, names[0])
    return People(ratings, read.rater_keys, Interactions.of(rows, read.keys, time), read.number)
