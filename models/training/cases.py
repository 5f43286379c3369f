"""Requests of each kind that held-out people could have made, and the items that they went on to choose."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from models.compute.arrays import Floats
from models.data.dataset import Dataset
from models.data.interactions import EVENT, NO_TIME, Interactions
from models.data.profile import Event, Profile
from models.training.split import MINUTE, Split, Targets, after_cut, of_raters
from models.version.record import ListKind

_MOST_PEOPLE, _MOST_FOR_NEXT = 300, 1_000  # of those, the ones with the lowest keys
_VIEWS, _PICKS, _SCREEN, _WELL_KNOWN = 5, 3, 12, 100


class Case(NamedTuple):
    """A request, and the items that a good list for it would hold.

    By item ids, so that any version can be asked. For similar items, the profile's picks are the cart.
    """

    kind: ListKind
    key: float  # the person's
    profile: Profile
    wanted: frozenset[str]


def held_out_cases(data: Dataset, split: Split) -> list[Case]:
    random, cases = np.random.default_rng(data.seed), list[Case]()
    well_known = data.items.at(np.argsort(-data.people, kind="stable")[:_WELL_KNOWN])
    if split.has_raters:
        rows, targets = of_raters(data, split.held_out(0), 10**9, random)
        sizes = targets.firsts - targets.begins
        is_usual = (sizes == 5) | (sizes == 10)
        for place in _one_each(
            rows.keys[targets.users], random.random(targets.size) - is_usual, _MOST_PEOPLE
        ):
            key, profile, wanted = case_at(data, rows, targets, place)
            cases.append(Case("ratings", key, profile, frozenset(wanted)))
            given = min(_VIEWS, len(wanted) // 2)
            cases += _by_items(key, wanted[:given], wanted[given:], well_known)
    if split.has_cut:
        rows, targets = data.log.sample, after_cut(data, 0, len(data.log), random)
        targets = targets.part(rows.keys[targets.users] < split.share)
        for number, place in enumerate(
            _one_each(rows.keys[targets.users], random.random(targets.size), _MOST_FOR_NEXT)
        ):
            key, profile, wanted = case_at(data, rows, targets, place)
            cases.append(Case("next", key, profile, frozenset(wanted)))
            if number < _MOST_PEOPLE:
                newest = list(dict.fromkeys(each.item for each in reversed(profile.events)))[:_VIEWS]
                cases += _by_items(key, newest[::-1], wanted, well_known)
    return [each for each in cases if each.wanted]


def case_at(
    data: Dataset, rows: Interactions, targets: Targets, place: int
) -> tuple[float, Profile, list[str]]:
    """A target's key, its history, which keeps only rated items out of a list, and what came of it."""
    begin, first, end = (int(each[place]) for each in targets[:3])
    columns = (each[begin:end].tolist() for each in (rows.kinds, rows.types, rows.times, rows.values))
    own = list(zip(data.items.at(rows.items[begin:end]), *columns, strict=True))
    given, least = own[: first - begin], data.scale.least_liked if data.scale else 0
    rated, names = [each for each in given if each[1] != EVENT], data.worths.type_names.ids
    events = [
        Event(item, names[each], time, value) for item, kind, each, time, value in given if kind == EVENT
    ]
    times = {item: time for item, _, _, time, _ in rated if time != NO_TIME}
    bought = [each for each in events if data.purchase_types is None or each.type in data.purchase_types]
    ratings, at = {item: value for item, *_, value in rated}, int(rows.times[first])
    profile = Profile(ratings, times=times, events=events, bought=bought, at=at)
    wanted = [item for item, kind, *_, value in own[first - begin :] if kind == EVENT or value >= least]
    return float(rows.keys[targets.users[place]]), profile, wanted


def _one_each(keys: Floats, order: Floats, most: int) -> list[int]:
    """For each person, the target that is lowest in `order`."""
    places = np.lexsort((order, keys))
    found: list[int] = places[np.unique(keys[places], return_index=True)[1][:most]].tolist()
    return found


def _by_items(
    key: float, given: Sequence[str], later: Sequence[str], well_known: Sequence[str]
) -> Iterator[Case]:
    """Cases in which the same person had only viewed or picked some items, or looked at one's page."""
    if not given:
        return
    wanted, views = frozenset(later), [Event(item, "view", n * MINUTE) for n, item in enumerate(given)]
    yield Case("one_view", key, Profile(events=views[-1:], excluded=given[-1:]), wanted - {given[-1]})
    yield Case("similar", key, Profile(picks={given[-1]: True}), wanted - {given[-1]})
    if len(given) > 1:
        yield Case("several_views", key, Profile(events=views, excluded=given), wanted - {*given})
    screen = [*given[-_PICKS:], *(item for item in well_known if item not in given)][:_SCREEN]
    picks = {item: item in wanted or item in given for item in screen}
    yield Case("picks", key, Profile(picks=picks, excluded=screen), wanted - {*picks})
