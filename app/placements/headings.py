"""What a row is about, and its heading in English."""

import heapq
from collections.abc import Collection, Iterator

from app.catalog.attributes import CATEGORIES, Scalar
from app.catalog.groups import product_key
from app.events.known_types import KnownTypes
from app.events.tables import CLICK, VIEW
from app.placements.schemas import About
from app.serving.records import ItemRecord
from app.serving.snapshot import Snapshot
from models.data.profile import Events, Profile

_MOST_FAVOURITES = 30
_NO_TIME = -(2**63)
_VERBS = {VIEW: "viewed", CLICK: "viewed", "read": "read", "watch": "watched", "play": "played"}
_VERBS |= {"listen": "listened to", "save": "saved", "like": "liked"}


def favourites(
    profile: Profile, snapshot: Snapshot, used: Collection[str]
) -> Iterator[tuple[str, str | None]]:
    """An item of each product that was liked or visited, the latest first, with its event's type or None."""
    rated, times, events, scale = profile.rated, profile.times, Events.of(profile.events), snapshot.scale
    least, most_disliked = (scale.least_liked, scale.most_disliked) if scale else (0, -1)
    liked = ((times.get(item, _NO_TIME), rating, item) for item, rating in rated.items() if rating >= least)
    found = [(time, item, None) for time, _, item in heapq.nlargest(_MOST_FAVOURITES, liked)]
    visited = list(zip(events.times, events.items, events.types, strict=True))[::-1]
    picked = [(_NO_TIME, item, None) for item in profile.picked[::-1] if rated.get(item, least) >= least]

    def product(item: str) -> str:
        return product_key(item, snapshot.catalog.group_of(item))

    dislikes = (item for item, rating in rated.items() if rating <= most_disliked)
    seen = set(map(product, (*used, *profile.disliked, *dislikes)))
    for _, item, kind in sorted([*visited, *found, *picked], key=lambda own: -own[0]):
        if (key := product(item)) not in seen:
            seen.add(key)
            yield item, kind


def about_recent(types: Collection[str], known_types: KnownTypes) -> About:
    is_bought = types and known_types.declared.issuperset(types)
    return About(heading="Recently bought" if is_bought else "Recently viewed")


def about_buy_again(known_types: KnownTypes) -> About:
    """Where no type is a purchase, the row holds what was viewed."""
    return About(heading="Buy again" if known_types.declared else "See again")


def about_item(record: ItemRecord, kind: str | None, known_types: KnownTypes) -> About:
    name = record.title or record.item
    if kind is None:
        return About(heading=f"Because you liked {name}", item=record.item, title=record.title)
    verb = "bought" if kind in known_types.knowing([kind]).declared else _VERBS.get(kind)
    heading = f"Because you {verb} {name}" if verb else f"Because of your interest in {name}"
    return About(heading=heading, item=record.item, title=record.title, type=kind)


def about_segment(by: str, value: Scalar) -> About:
    if by == CATEGORIES:
        return About(heading=f"Top picks in {value}", by=by, value=value)
    written = ("yes" if value else "no") if isinstance(value, bool) else value
    name = value if isinstance(value, str) else f"{by} {written}"
    return About(heading=f"Top picks: {name}", by=by, value=value)
