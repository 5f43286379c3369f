"""The one loader: both tables become a dataset. A cluster reads many ranges of users, and a process one."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from app.core.database import Database
from app.core.errors import NoRatings
from app.core.state import read_state
from app.core.values import now
from app.ratings.picks import read_picks_for_training
from app.training.interactions import InteractionReader, ReadPlan, by_position, describe_items, in_use
from app.training.loading import Span, load_users
from app.training.texts import load_texts
from app.training.traits import load_traits
from models.compute.arrays import Floats
from models.compute.shards import Shards
from models.data.dataset import Dataset, People
from models.data.interactions import EVENT, Interactions, Rows, person_keys
from models.data.products import Pools
from models.data.ratings import RatingsBuilder
from models.data.scale import Scale
from models.data.vocabulary import Vocabulary


class UserRange(NamedTuple):
    """The data of a range of users, as read. Its rows number users, items and types by these lists."""

    number: int
    builder: RatingsBuilder
    rater_keys: Floats
    rows: Rows
    keys: Floats
    item_ids: list[str]
    type_names: list[str]
    members: Counter[str]  # of groups, each with its number of ratings and events


def read_range(
    database: Database,
    number: int,
    users: Span,
    wanted: ReadPlan,
    after_page: Callable[[], None] = lambda: None,
) -> UserRange:
    builder, rater_keys, members = load_users(database, users, wanted.leads, after_page)
    reader = InteractionReader(database, after_page)
    rows = reader.read(wanted, users)
    if wanted.leads:
        counts = np.bincount(rows.items[rows.kinds == EVENT], minlength=len(reader.items)).tolist()
        pairs = zip(reader.items, counts, strict=True)
        members.update({item: count for item, count in pairs if count and item in wanted.leads})
    item_ids = [wanted.leads.get(item, item) for item in reader.items]
    keys = person_keys(reader.users)
    return UserRange(number, builder, rater_keys, rows, keys, item_ids, list(reader.types), members)


def assemble(
    database: Database,
    read: Shards[UserRange],
    wanted: ReadPlan,
    after_page: Callable[[], None] = lambda: None,
) -> Dataset:
    item_ids, type_names, raters, events, members = read.total(_contents)
    if not (raters or events):
        raise NoRatings(
            "There are no ratings to train on, and no events that show interest. Add some with "
            "`foretaste import ratings FILE` or `foretaste import events FILE`, or through the API."
        )
    names = items, types = Vocabulary(item_ids), Vocabulary(type_names)
    with database.read() as connection:
        scale = read_state(connection).scale  # only now, since new ratings may have widened it
        onboarded = [each.renamed(wanted.leads) for each in read_picks_for_training(connection)]
    described = replace(describe_items(database, items), texts=partial(load_texts, database, after_page))
    ranges = read.map(_people, names, scale if raters else None, now()).replicated()
    pools = Pools.of(items, wanted.leads, sum(members, Counter[str]()))
    data = Dataset.of(ranges, described, types, scale)
    data = replace(data, onboarded=onboarded, pools=pools, purchase_types=wanted.known_types.purchases)
    return replace(data, traits=load_traits(database, data, after_page))


def _contents(read: UserRange) -> tuple[set[str], set[str], int, int, list[Counter[str]]]:
    rows, item_ids = read.rows, in_use(read.item_ids, read.rows.items).union(read.builder.item_ids)
    counts = read.builder.user_count, int((rows.kinds == EVENT).sum())
    return item_ids, in_use(read.type_names, rows.types), *counts, [read.members]


def _people(read: UserRange, names: tuple[Vocabulary, Vocabulary], scale: Scale | None, time: int) -> People:
    """A range in the dataset's numbering. Dislikes are left out of the order of visits."""
    rows = by_position(read.rows, read.item_ids, read.type_names, names)
    rows = rows.part((rows.kinds == EVENT) | (scale is not None and ~scale.disliked(rows.values)))
    ratings = None if scale is None else read.builder.build(scale, names[0])
    return People(ratings, read.rater_keys, Interactions.of(rows, read.keys, time), read.number)
