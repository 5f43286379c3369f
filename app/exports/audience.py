"""Finding who most wants some items, for a file or a job. Each user is ranked as for their own list."""

import heapq
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from operator import itemgetter
from pathlib import Path
from time import sleep
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from app.audiences.members import delete_members
from app.audiences.schemas import AudienceRequest
from app.audiences.tables import audience_members
from app.catalog.tables import items
from app.core.database import Database
from app.core.errors import BadField, Conflict
from app.core.state import read_state
from app.core.values import batches
from app.events.known_types import read_known_types
from app.events.locks import hold_off_merges
from app.events.removal import PAUSE_SECONDS
from app.exports.cells import id_cell, number_cell
from app.exports.list_processes import pages_of_lists
from app.exports.list_source import loaded_snapshot
from app.exports.stored_users import UserBatches, stored_among
from app.exports.writing import Layout, Page, check_name, write_file
from app.jobs.lease import Lease
from app.ratings.profiles import Wanted, stored_profiles
from app.serving.index import CatalogIndex
from app.serving.live import Live
from models.compute.arrays import part_of
from models.ranking.products import sources_at
from models.version.audience import share_of
from models.version.recommender import Recommender

_ROWS_AT_ONCE = 2_000


def _lines(page: Page) -> list[str]:
    return [f"{id_cell(user)},{position},{number_cell(score)}" for user, position, score in page]


LAYOUT = Layout({"user": "VARCHAR", "position": "INTEGER", "score": "DOUBLE"}, _lines)


class FoundAudience(NamedTuple):
    members: list[tuple[str, float]]  # users and their scores, the best first
    considered: int
    unknown: int  # of those who were named, nothing is stored of so many


def check_request(connection: sa.Connection, request: AudienceRequest) -> int:
    """Refuse unknown items and types. Returns the version that is to rank."""
    known = set(
        connection.scalars(sa.select(items.c.id).where(items.c.id.in_(request.items), ~items.c.deleted))
    )
    if missing := [item for item in request.items if item not in known]:
        raise BadField("items", f"the catalogue has no item {missing[0]!r}")
    if unknown := set(request.exclude_events or ()) - read_known_types(connection).names:
        raise BadField("exclude_events", f"there is no type of event {min(unknown)!r}")
    if (version := read_state(connection).active_version) is None:
        raise Conflict("An audience needs a model. Run `foretaste train` or POST /v1/admin/retrain first.")
    return version


def find_audience(
    database: Database,
    request: AudienceRequest,
    named: Sequence[str] | None,
    progress: Callable[[float], None],
) -> FoundAudience:
    """Rank the named users, or all. Only the best so far are held, however many there are."""
    with database.read() as connection:
        spec = _AudienceSpec(request, check_request(connection, request))
    users = UserBatches(database, named, progress)
    with closing(pages_of_lists(database, spec, users, users.total)) as pages:
        best = heapq.nlargest(request.n, chain.from_iterable(pages), key=itemgetter(1))
    members: dict[str, float] = {}
    for some in batches(best, _ROWS_AT_ONCE):  # some may have been merged or erased meanwhile
        with database.read() as connection:
            accounts = stored_among(connection, [user for user, _ in some])
        for user, score in some:
            if user in accounts:
                members.setdefault(accounts[user], score)
    return FoundAudience(list(members.items()), users.done, users.unknown)


def export_audience(
    database: Database,
    path: Path,
    request: AudienceRequest,
    named: Sequence[str] | None,
    progress: Callable[[float], None],
) -> FoundAudience:
    check_name(path)
    found = find_audience(database, request, named, progress)
    rows = [(user, position, score) for position, (user, score) in enumerate(found.members, 1)]
    write_file(path, LAYOUT, batches(rows, _ROWS_AT_ONCE))
    return found


def run_audience(database: Database, lease: Lease) -> None:
    delete_members(database, lease.job.id)  # of an earlier attempt
    found = find_audience(
        database, AudienceRequest(**lease.job.request), None, part_of(lease.report, 0, 0.95)
    )
    for some in batches(list(enumerate(found.members, 1)), _ROWS_AT_ONCE):
        lease.report(0.95)
        with database.write() as connection:
            hold_off_merges(connection)
            accounts = stored_among(connection, [user for _, (user, _) in some])
            rows = [
                {"job_id": lease.job.id, "position": position, "user_id": user, "score": score}
                for position, (user, score) in some
                if accounts.get(user) == user
            ]
            if rows:
                connection.execute(audience_members.insert(), rows)
        sleep(PAUSE_SECONDS)
    with database.write() as connection:
        lease.succeed(connection, {"audience": {"users": len(found.members), "considered": found.considered}})


class _AudienceSpec(NamedTuple):
    request: AudienceRequest
    version: int

    def source(self, database: Database) -> Callable[[Sequence[str]], Page]:
        snapshot, wanted = loaded_snapshot(Live(database).pinned_to(self.version)), self.request.items
        # An item may be hidden until its launch, which its series must not take for a gap.
        records = (snapshot.catalog.records[item] for item in wanted)
        catalog = snapshot.catalog.updated(
            [each._replace(listed=True) for each in records if not each.listed]
        )
        sources, live = sources_at(catalog, catalog.positions(wanted)), catalog.live
        is_known = sources < len(snapshot.model.items)
        is_known[live.find_new_items(sources)[0]] = True
        is_known |= np.isin(sources, live.counts.rows if live.counts else ())
        if not is_known.all():
            raise BadField(
                "items",
                f"nothing says who would want {wanted[int(is_known.argmin())]!r}: nobody has had it, and its "
                "text is like no other item's. Give it a title, a description or attributes, or retrain",
            )
        return partial(self._rows_of, database, snapshot.model, catalog)

    def _rows_of(
        self, database: Database, model: Recommender, catalog: CatalogIndex, users: Sequence[str]
    ) -> Page:
        excluding = None if (types := self.request.exclude_events) is None else frozenset(types)
        with database.read() as connection:
            stored = stored_profiles(connection, [Wanted(user, excluding) for user in users])
        shares = ((user, share_of(model, profile, self.request.items, catalog)) for user, profile in stored)
        return [(user, share) for user, share in shares if share is not None]
