"""Reading stored users. Requests that arrive together share one statement."""

from collections.abc import Sequence

from app.core.http.grouping import GroupReader
from app.ratings.profiles import Stored, Wanted, read_users, short_profiles, stored_profiles


class ProfileReader(GroupReader[Wanted, Stored]):
    async def _find(self, asked: Sequence[Wanted], *, alone: bool) -> Sequence[Stored | None]:
        if alone:
            return await self._with_connection(stored_profiles, asked)
        # Parsed here, so that the profiles are in this core's cache.
        return short_profiles(await self._with_connection(read_users, asked), asked)
