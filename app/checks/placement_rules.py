"""Whether the placements' rules match anything, as the code that serves them sees it.

A large catalogue is not read whole. An item that passes proves a rule, so a few items settle most stores,
and more are read only for the placements that are still in doubt.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import sqlalchemy as sa

from app.catalog.attributes import CATEGORIES
from app.catalog.tables import HAS_GROUP, items
from app.checks.samples import ITEMS, Samples, items_named, some_items
from app.checks.schemas import Finding, Status, together
from app.checks.wording import listed, quoted, variant_named
from app.events.tables import CLICK
from app.placements.schemas import HOLDOUT, Listing, Placement
from app.placements.wording import counted
from app.serving import lists, searching
from app.serving.index import CatalogIndex, Filters
from app.serving.records import ItemRecord
from app.serving.snapshot import Snapshot
from app.serving.where import OPERATORS, Within, parse, tests_in
from models.data.profile import HOUR

_FIRST_ITEMS = 1_000
_MOST_NAMED, _MOST_SERVED, _MOST_FOUND, _MOST_GROUPS = 20_000, 2_000, 2_000, 500
_MOST_WORDS = 4  # each is looked for in every item
_MEND = (
    "Mend the placement in the console, whose preview shows what it lists, or import the items that it needs."
)


def check_placement_rules(samples: Samples) -> Finding:
    if not (doubtful := samples.placements):
        return Finding("ok", "There are no placements.")
    for size in (_FIRST_ITEMS, ITEMS):
        records, is_whole = _sample(samples, doubtful, size)
        snapshot = Snapshot(catalog=CatalogIndex().updated(records), known_types=samples.known_types)
        faults = [list(_faults(snapshot, samples, each, is_whole=is_whole)) for each in doubtful]
        doubtful = [each for each, own in zip(doubtful, faults, strict=True) if own]
        if is_whole or not doubtful:
            break
    if doubtful:
        lead = f"In a sample of {counted(len(records), 'item')}, which may miss a rare match:"
        return together(list(chain(*faults)), "" if is_whole else lead)
    detail = f"Each of {counted(len(samples.placements), 'placement')} has items that its rules match."
    return Finding("ok", detail)


def _faults(
    snapshot: Snapshot, samples: Samples, placement: Placement, *, is_whole: bool
) -> Iterator[Finding]:
    """What all variants share is told once."""
    variants = [each for each in placement.all_variants() if placement.listing(each).kind != HOLDOUT]
    names: dict[tuple[Status, str], list[str]] = {}
    for variant in variants:
        if found := _fault_of(
            snapshot, samples, placement.listing(variant), placement.goal, is_whole=is_whole
        ):
            names.setdefault(found, []).append(variant_named(placement, variant))
    for (status, text), own in names.items():
        name = quoted(placement.name or "") if len(own) == len(variants) else listed(own)
        yield Finding(status, f"Placement {name}: {text}", _MEND, [placement.name or ""])


def _fault_of(
    snapshot: Snapshot, samples: Samples, listing: Listing, goal: str, *, is_whole: bool
) -> tuple[Status, str] | None:
    catalog, filters = snapshot.catalog, listing.filters()
    further = catalog.attributes.warnings(map(Within, _further_names(listing)))
    if listing.kind == "search":
        further += searching.warnings(catalog, searching.QueryFields(), listing)
    types = {*(listing.exclude_events or ()), *(listing.types or ()), goal} - {CLICK}
    misspelt = lists.warned(snapshot, filters, listing, types, further=further).get("warnings", [])[:3]
    eligible = catalog.eligible(filters)
    if not eligible.any():
        has_any = catalog.eligible(Filters(for_visitors=filters.for_visitors)).any()
        why = " ".join(["No item passes its filters.", *misspelt]) if has_any else "No item is visible."
        return "problem" if is_whole else "warning", why
    if listing.kind == "trending" and not any(
        map(samples.counts.get, listing.types or snapshot.known_types.interests)
    ):
        return "problem", "It is empty, since there is no event of the types that it counts."
    if listing.kind == "trending" and _has_no_trend(samples, listing):
        return (
            "warning",
            f"It is empty, since its {listing.hours:g} hours hold no event of the types that it counts.",
        )
    if misspelt:
        return "warning", " ".join(misspelt)

    pinned = [each.item for each in listing.pin or ()]
    shown = catalog.eligible_among(pinned, filters)
    faults = [
        f"The pinned item {quoted(each)} is unknown, hidden or filtered out."
        for each in pinned
        if each not in shown
    ]
    boosts = zip(listing.boost or (), listing.rules(catalog).boosts, strict=True)
    for number, (boost, (matching, factor)) in enumerate(boosts, 1):
        # Nothing to bury, or nothing new this week, is no fault.
        is_lasting = factor > 1 and not any(each.from_now for each in tests_in(parse(boost.where)))
        if is_lasting and not (matching & eligible).any():
            faults.append(f"Boost {number} matches no item that it can list.")
    return ("warning", " ".join(faults[:3])) if faults else None


def _has_no_trend(samples: Samples, listing: Listing) -> bool:
    """Its hours end with the newest event of interest, whatever types it counts."""
    newest = next((each for each in samples.events if each.type in samples.known_types.interests), None)
    if not (newest and listing.types and listing.hours):
        return False
    first = newest.time - round(listing.hours * HOUR)
    found = samples.newest_of(listing.types, first)
    return found is None or found.time < first


def _further_names(listing: Listing) -> Sequence[str]:
    if listing.kind in ("similar-items", "because"):
        return listing.same or ()
    return [listing.by] if listing.kind == "segment" and listing.by else ()


def _sample(samples: Samples, placements: Sequence[Placement], size: int) -> tuple[list[ItemRecord], bool]:
    """With whether it is the whole catalogue. If not, it has the items that are likeliest to pass too."""
    connection = samples.connection
    beyond = sa.select(items.c.id).where(~items.c.deleted).offset(size).limit(1)
    if connection.scalar(beyond) is None:
        return some_items(connection, sa.true(), size), True
    listings = [each.listing(variant) for each in placements for variant in each.all_variants()]
    named = [pin.item for each in listings for pin in each.pin or ()]
    named += [item for each in listings for item in (each.candidates or ())[: size // len(listings)]]
    served = (item for own in samples.lists.values() for each in own[:2] for item in each.items[:20])
    named += list(dict.fromkeys(served))[:_MOST_SERVED]
    records = items_named(connection, named[:_MOST_NAMED]) + samples.visible[:size]
    records += some_items(connection, sa.true(), size // 4)  # not only what changed last, and blank rows too
    if size == ITEMS:
        records += [each for each in samples.catalogue if not each.listed]
        records += _with_rare_words(connection, listings, records)
        records += _other_members(connection, records)
    return list({each.item: each for each in records}.values()), False


def _with_rare_words(
    connection: sa.Connection, listings: Sequence[Listing], records: Sequence[ItemRecord]
) -> list[ItemRecord]:
    """Items that mention a name or a value of the rules which the sample lacks, such as a small brand."""
    seen = "".join(
        [*{each.attributes for each in records}, json.dumps(list({each.categories for each in records}))]
    )
    words = dict.fromkeys(
        json.dumps(word) for each in listings for word in _words_of(each) if word != CATEGORIES
    )
    if not (rare := [each for each in words if each not in seen][:_MOST_WORDS]):
        return []
    texts = [sa.cast(column, sa.Text) for column in items.c["attributes", "categories"]]
    mentions = sa.or_(*(text.contains(word, autoescape=True) for word in rare for text in texts))
    return some_items(connection, mentions, _MOST_FOUND)


def _words_of(listing: Listing) -> Iterator[str]:
    yield from _texts_in([listing.where, *(each.where for each in listing.boost or ())])
    yield from chain(listing.categories or (), listing.at_most or (), listing.attributes or ())
    yield from _further_names(listing)


def _texts_in(values: Iterable[object]) -> Iterator[str]:
    """The names and the texts of a `where`, without its operators."""
    for each in values:
        if isinstance(each, dict):
            yield from (name for name in each if name not in OPERATORS and not name.startswith("$"))
            yield from _texts_in(each.values())
        elif isinstance(each, list):
            yield from _texts_in(each)
        elif isinstance(each, str):
            yield each


def _other_members(connection: sa.Connection, records: Sequence[ItemRecord]) -> list[ItemRecord]:
    """A group's visible item stands for its hidden ones, so both must be read. The last records' first."""
    groups = list(dict.fromkeys(each.group for each in reversed(records) if each.group))[:_MOST_GROUPS]
    return some_items(connection, sa.and_(HAS_GROUP, items.c.group.in_(groups)), ITEMS // 2)
