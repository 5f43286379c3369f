"""All that training reads, by ranges of users: one range in this process, or many on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from app.core.database import Database
from app.core.errors import NoRatings
from app.core.state import read_state
from app.core.values import now
from app.training import loading
from app.training.activity import ActivityReader, by_position, describe_items, read_rating_times
from models.compute.shards import Shards
from models.data.activity import Activity, Rows, UserRange
from models.data.categories import Categories
from models.data.corpus import Corpus
from models.data.ratings import Ratings, RatingsBuilder
from models.data.scale import Scale
from models.data.sharded_ratings import ShardedRatings
from models.data.vocabulary import Vocabulary


class Read(NamedTuple):
    """A range as it was read. Its rows number the items and types in the order of these lists."""

    builder: RatingsBuilder
    rows: UserRange
    item_ids: list[str]
    type_names: list[str]


def read_range(
    database: Database,
    number: int,
    users: loading.Span,
    bots: Sequence[str] | None,
    after_page: Callable[[], None] = lambda: None,
) -> Read:
    """`bots` is None if the store has no events to learn from."""
    reader, builder = ActivityReader(database, after_page), loading.load_users(database, *users, after_page)
    events = Rows.none() if bots is None else reader.read_events(bots, users)
    rated = reader.read_ratings(users=users) if bots is not None and builder.user_count else Rows.none()
    return Read(builder, UserRange(events, rated, number), list(reader.items), list(reader.types))


def assemble(
    database: Database, read: Shards[Read], after_page: Callable[[], None] = lambda: None
) -> tuple[Corpus | None, Activity | None]:
    """The ratings and the activity, of which one at least is there."""
    item_ids, type_names, raters, events = read.total(_contents)
    if not (raters or events):
        raise NoRatings(
            "There are no ratings to train on, and no events that show interest. Add some with "
            "`foretaste import ratings FILE` or `foretaste import events FILE`, or through the API."
        )
    names = vocabulary, _ = Vocabulary(item_ids), Vocabulary(type_names)
    with database.read() as connection:
        scale = read_state(connection).scale  # only now, since new ratings may have widened it
    ranges, activity = read.map(_built, names, scale).replicated(), None
    if events:
        descriptions = describe_items(database, vocabulary)
        activity = Activity.of_ranges(ranges.map(itemgetter(1)), names, scale, descriptions, now())
    if scale is None or not raters:
        return None, activity
    listed = activity.descriptions.categories if activity else loading.read_categories(database, vocabulary)
    ratings = ShardedRatings(ranges.map(_ratings), vocabulary, scale, Categories.of(vocabulary, listed))
    return ratings, activity or read_rating_times(database, vocabulary, scale, after_page)


def _contents(read: Read) -> tuple[set[str], set[str], int, int]:
    item_ids = {*read.item_ids, *read.builder.item_ids}
    return item_ids, set(read.type_names), read.builder.user_count, len(read.rows.events.users)


def _built(
    read: Read, names: tuple[Vocabulary, Vocabulary], scale: Scale | None
) -> tuple[Ratings | None, UserRange]:
    events, rated, number = read.rows
    rated = rated._replace(items=names[0].positions(read.item_ids).astype(np.int32)[rated.items])
    rows = UserRange(by_position(events, read.item_ids, read.type_names, names), rated, number)
    return None if scale is None else replace(read.builder.build(scale, names[0]), first_user=number), rows


def _ratings(built: tuple[Ratings | None, UserRange]) -> Ratings:
    assert built[0] is not None
    return built[0]
