"""Filling the rows of a page for one person, so that no product is in two."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from app.events.profiles import with_events
from app.placements.impressions import Visit
from app.placements.rows import Neighbours, Row
from app.placements.schemas import Preview
from models.data.profile import Profile

_FEW_TO_CHOOSE_FROM = ("buy-again", "recent", "segment")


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
    # A row with few items to choose from goes first, since the others can replace what it takes.
    for place in sorted(rows, key=lambda place: not _has_few(rows[place])):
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


def _has_few(row: Row) -> bool:
    return (
        row.listing.kind in _FEW_TO_CHOOSE_FROM
        or bool(row.listing.same)
        or row.filters.candidates is not None
    )


def _pinned(row: Row) -> Sequence[str]:
    is_list = row.listing.kind not in ("none", *_FEW_TO_CHOOSE_FROM)
    return [
        each.item
        for each in row.listing.pin or ()
        if is_list and each.position <= (row.body.n or row.listing.n)
    ]
