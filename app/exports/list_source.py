"""Users' lists outside a server: plain recommendations, or those of a placement. None is recorded."""

import asyncio

from sqlalchemy import Connection

from app.core.database import Database
from app.core.errors import BadInput
from app.placements import service
from app.placements.definitions import read_placement
from app.placements.registry import Served
from app.placements.schemas import ListRequest, PlacedItem, Placement
from app.ratings.service import stored_profile
from app.serving.live import Live
from app.serving.snapshot import Snapshot
from app.trending.service import Trending
from models.data.profile import Profile


class ListSource:
    def __init__(self, database: Database, placement: str | None, n: int | None) -> None:
        with database.read() as connection:
            self._served = Served(Placement() if placement is None else read_placement(connection, placement))
        if any(each.kind == "similar-items" for each in self._served.listings.values()):
            raise BadInput(
                f"The placement {placement!r} lists similar items, which need an item and not a user."
            )
        live = Live(database)
        snapshots: dict[int | None, Snapshot] = {None: _loaded(live)}
        snapshots.update((each, _loaded(live.pinned_to(each))) for each in self._served.versions)
        self.version, self._listers = snapshots[None].version, {}
        for name, own in self._served.listings.items():
            snapshot, body = snapshots[own.model_version], ListRequest(n=n)
            lister = service.lister(snapshot, Trending(live.windows), name, own, body, warn=False)
            self._listers[name] = asyncio.run(lister)

    def profile_of(self, connection: Connection, user: str) -> Profile:
        listing = self._served.listings[self._served.variant_of(user)]
        return stored_profile(connection, user, service.excluding(listing))

    def list_of(self, user: str, profile: Profile) -> list[PlacedItem]:
        return self._listers[self._served.variant_of(user)](profile)["items"]


def _loaded(live: Live) -> Snapshot:
    live.refresh()
    if live.loaded.active_version is not None:
        live.loaded.require_version()
    live.refresh_news()
    return live.snapshot
