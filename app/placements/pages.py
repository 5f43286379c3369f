"""Filling the rows of a page for one person, so that no product is in two."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

import numpy as np

from app.core.errors import BadField
from app.events.profiles import with_events
from app.placements.impressions import Visit
from app.placements.rows import OtherRows, Row
from app.placements.schemas import Preview
from app.serving.segments import Segmenting
from models.data.profile import Profile

_RESERVED = 100  # of a search's matches, which no other row holds on any page
MOST_LISTS = 100  # of all rows, on all pages up to the one that is asked for


def fill_page(
    rows: Mapping[int, Row], profile: Profile, excluding: frozenset[str] | None, visits: Mapping[int, Visit]
) -> dict[int, Preview]:
    """Each row's reply, by its place on the page.

    `profile` leaves out the items of the types in `excluding`, and a row may name other types.
    """
    by_types = {_excluded_by(row): row for row in rows.values()}
    profiles = {types: _leaving_out(profile, excluding, row) for types, row in by_types.items()}

    def fill(place: int, row: Row, page: OtherRows | None = None) -> Preview:
        return row.fill(profiles[_excluded_by(row)], visits.get(place), page)

    if len(rows) < 2:
        return {place: fill(place, row) for place, row in rows.items()}
    # What a row holds depends on what the others took before, so the earlier pages are made again.
    rounds = max(math.ceil(row.body.offset / row.n) for row in rows.values()) + 1
    if rounds * len(rows) > MOST_LISTS:
        raise BadField("offset", f"a page's rows go {MOST_LISTS} lists deep in all. Ask for one placement")
    page, found = OtherRows({item for row in rows.values() for item in row.cart}), dict[int, Preview]()
    searches = {place: row for place, row in rows.items() if row.is_search}
    for place, row in searches.items():  # nothing may be missing from what someone has asked for
        first = row.body.model_copy(update={"offset": 0, "n": max(row.body.offset + row.n, _RESERVED)})
        found[place] = fill(place, replace(row, body=first), page)
        page.taken.update(each["item"] for each in found[place]["items"])
    # A row goes first if those above could leave it short, since they can replace what it takes.
    needed = dict(zip(rows, accumulate(row.n for row in rows.values()), strict=True))
    in_turn = sorted(
        rows.keys() - searches.keys(), key=lambda place: (_has_enough(rows[place], needed[place]), place)
    )
    for turn in range(rounds):
        parts = {place: rows[place].continued(turn, found.get(place)) for place in in_turn}
        pinned = {place: fill(place, row, page) for place, row in list(parts.items())[1:] if row.listing.pin}
        for place, row in parts.items():
            pinned.pop(place, None)
            pins = {
                own["item"] for each in pinned.values() for own in each["items"] if own.get("why") == "pinned"
            }
            reply = fill(place, row, replace(page, taken=page.taken | pins) if pins else page)
            page.taken.update(each["item"] for each in reply["items"])
            page.subjects += filter(None, [reply.get("about")])
            if found.setdefault(place, reply) is not reply:
                found[place]["items"] += reply["items"]
    for place, reply in found.items():
        reply["items"] = reply["items"][rows[place].body.offset :][: rows[place].n]
        if "about" in reply and not reply["items"]:
            reply["about"] = None
    return found


def _excluded_by(row: Row) -> frozenset[str] | None:
    return None if row.listing.exclude_events is None else frozenset(row.listing.exclude_events)


def _leaving_out(profile: Profile, excluding: frozenset[str] | None, row: Row) -> Profile:
    if (own := _excluded_by(row)) == excluding or not profile.log:
        return profile
    return with_events(replace(profile, log=()), profile.log, row.snapshot.known_types, own)


def _has_enough(row: Row, needed: int) -> bool:
    """Whether it is likely to have so many items to choose from."""
    listing, filters, catalog = row.listing, row.filters, row.snapshot.catalog
    if listing.kind in ("buy-again", "recent"):
        return False
    names = {"segment": [listing.by], "similar-items": listing.same, "because": listing.same}
    sizes = [Segmenting.of(catalog, name).usual_size for name in names.get(listing.kind) or () if name]
    if filters.where or filters.categories or filters.candidates is not None:
        sizes.append(int(np.count_nonzero(catalog.eligible(filters))))
    if row.counted is not None:
        sizes.append(row.trending.size(catalog, row.counted))
    return min(sizes, default=needed) >= needed
