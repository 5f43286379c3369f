"""Filling the rows of a page for one person, so that no product is in two."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from app.events.profiles import with_events
from app.placements.impressions import Visit
from app.placements.rows import Neighbours, Row
from app.placements.schemas import HOLDOUT, Preview
from app.serving.segments import Segmenting
from models.data.profile import Profile

_OWN_ITEMS = ("buy-again", "recent")


def fill_page(
    rows: Mapping[int, Row], profile: Profile, excluding: frozenset[str] | None, visits: Mapping[int, Visit]
) -> dict[int, Preview]:
    """By place. The profile leaves out the items of the types in `excluding`, and a row may name others."""
    if len(rows) == 1:
        return {
            place: row.fill(_leaving_out(profile, excluding, row), visits.get(place))
            for place, row in rows.items()
        }
    page, found = Neighbours({item for row in rows.values() for item in row.cart}), dict[int, Preview]()
    profiles, pins = dict[object, Profile](), {place: _pinned(row) for place, row in rows.items()}
    # A row goes first if those above could leave it short, since they can replace what it takes.
    needed = dict(zip(rows, accumulate(row.n for row in rows.values()), strict=True))
    for place in sorted(rows, key=lambda place: _choice(rows[place]) >= needed[place]):
        row, own_pins = rows[place], pins.pop(place)
        if (types := _excluded_by(row)) not in profiles:
            profiles[types] = _leaving_out(profile, excluding, row)
        reserved = {item for later in pins.values() for item in later}.difference(own_pins)
        beside = replace(page, taken=page.taken | reserved) if reserved else page
        found[place] = reply = row.fill(profiles[types], visits.get(place), beside)
        page.taken.update(each["item"] for each in reply["items"])
        page.subjects += filter(None, [reply.get("about")])
    return found


def _excluded_by(row: Row) -> frozenset[str] | None:
    return None if row.listing.exclude_events is None else frozenset(row.listing.exclude_events)


def _leaving_out(profile: Profile, excluding: frozenset[str] | None, row: Row) -> Profile:
    if (own := _excluded_by(row)) == excluding or not profile.log:
        return profile
    return with_events(replace(profile, log=()), profile.log, row.snapshot.senses, own)


def _choice(row: Row) -> float:
    """About how many items it has to choose from."""
    listing, candidates = row.listing, row.filters.candidates
    if listing.kind in _OWN_ITEMS:
        return 0
    names = {"segment": [listing.by], "similar-items": listing.same, "because": listing.same}.get(
        listing.kind
    )
    sizes = [Segmenting.of(row.snapshot.catalog, name).usual_size for name in names or () if name]
    return min([*sizes, math.inf if candidates is None else len(candidates)])


def _pinned(row: Row) -> Sequence[str]:
    is_open = row.listing.kind not in (HOLDOUT, "segment", *_OWN_ITEMS)
    return [each.item for each in row.listing.pin or () if is_open and each.position <= row.n]
