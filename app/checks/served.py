"""What became of the lists that placements served: whether they had items, and whether clicks name them."""

from collections.abc import Iterator
from typing import NamedTuple

import sqlalchemy as sa

from app.checks.samples import LIST_DAYS, Samples, ServedList
from app.checks.schemas import Finding, together
from app.checks.wording import latest, part, variant_named
from app.events.tables import CLICK
from app.placements.batches import time_of
from app.placements.schemas import HOLDOUT, Placement
from app.placements.tables import placements
from app.placements.wording import counted

_FOR_ANYONE = ("recommendations", "trending")  # the other kinds are rightly empty for many requests
_FEWEST_LISTS, _JUDGED_LISTS = 20, 500
_FEWEST_CLICKS, _LISTS_FOR_CLICKS, _LISTS_FOR_SILENCE = 20, 20, 1_000
_NEEDS = {
    "similar-items": "an `item` with the catalogue's id",
    "search": "a `query`",
    "segment": "filters that some items pass",
}
_NAME_THE_LIST = (
    "Send each reply's `recommendation`, unchanged, with the click on one of its items. "
    "Until then, reports credit nothing to the lists."
)


class _Running(NamedTuple):
    placement: Placement
    changed_at: int
    lists: list[ServedList]


def check_empty_lists(samples: Samples) -> Finding:
    if not samples.placements:
        return Finding("ok", "There are no placements.")
    faults, judged, empty = [], 0, 0
    for placement, changed_at, lists in _running(samples):
        for variant in placement.all_variants():
            if (kind := placement.listing(variant).kind) == HOLDOUT:
                continue
            # A list's time has only milliseconds.
            own = [each for each in lists if each.variant == variant.name and each.time + 999 >= changed_at]
            own = own[:_JUDGED_LISTS]
            count = sum(not each.items for each in own)
            judged, empty = judged + len(own), empty + count
            if kind in _FOR_ANYONE and len(own) >= _FEWEST_LISTS and 2 * count >= len(own):
                remedy = (
                    "Preview it in the console, and compare the filters that your site sends with its own."
                )
            elif count == _JUDGED_LISTS:
                need = _NEEDS.get(kind, "the same `user` as the events do")
                remedy = f"See that requests for a `{kind}` placement send {need}."
            else:
                continue
            name = variant_named(placement, variant)
            detail = f"Of {latest(len(own), 'list')} of {name}, {part(count, len(own))} were empty."
            is_broken = kind in _FOR_ANYONE and count == len(own)
            faults.append(
                Finding("problem" if is_broken else "warning", detail, remedy, [placement.name or ""])
            )
    if faults:
        return together(faults)
    if not judged:
        which = f"Only those of the last {LIST_DAYS} days count, since a placement's last change"
        return Finding("ok", f"There is no list to judge yet. {which}, and not a holdout's.")
    detail = f"Of {counted(judged, 'recent list')} outside holdouts, {part(empty, judged)} had no items."
    return Finding(
        "ok", detail + " A list that needs an item, a query or a history may rightly be empty." * bool(empty)
    )


def check_clicks(samples: Samples) -> Finding:
    if not samples.placements:
        return Finding("ok", "There are no placements, so there is no list for a click to name.")
    shown = [(own.placement, each.time) for own in _running(samples) for each in own.lists if each.items]
    if not shown:
        return Finding("ok", f"No list with items was found among the latest of the last {LIST_DAYS} days.")
    start = min(time for _, time in shown)
    since = [each for each in samples.events if each.time >= start]
    looked_at = f"Of {latest(len(since), 'event')}"
    named = [each.list_id for each in since if each.list_id]
    if valid := sum(time_of(each) > 0 for each in named):
        return Finding("ok", f"{looked_at}, {part(valid, len(since))} named a list.")
    names = [placement.name or "" for placement, _ in shown]
    if len(named) >= _FEWEST_CLICKS:
        detail = (
            f"{looked_at}, {len(named):,} have a `recommendation`, but none of those is the id of a list."
        )
        return Finding("warning", detail, _NAME_THE_LIST, names)
    sent = [each for each in since if each.import_id is None]
    clicks = sum(each.type == CLICK for each in sent)
    served = f"Placements served at least {counted(len(shown), 'list')} in the last {LIST_DAYS} days."
    if clicks >= _FEWEST_CLICKS and len(shown) >= _LISTS_FOR_CLICKS:
        detail = f"{served} {looked_at}, {clicks:,} are clicks, but none names a list."
        return Finding("warning", detail, _NAME_THE_LIST, names)
    # A placement with another goal is judged without clicks, as an e-mail's may be.
    names = [placement.name or "" for placement, _ in shown if placement.goal == CLICK]
    if sent and len(names) >= _LISTS_FOR_SILENCE:
        return Finding("warning", f"{served} {looked_at}, none names a list.", _NAME_THE_LIST, names)
    return Finding("ok", f"{served} No event was seen to name one, but too few clicks have come to tell.")


def _running(samples: Samples) -> Iterator[_Running]:
    by_name = {each.name: each for each in samples.placements}
    query = sa.select(*placements.c["name", "comparison", "updated_at"]).order_by(placements.c.name)
    for name, comparison, changed_at in samples.connection.execute(query).all():
        yield _Running(by_name[name], changed_at, samples.lists[comparison])
