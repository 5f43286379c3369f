"""Reading stored users. Requests that arrive together share one statement."""

import asyncio
from collections.abc import Sequence

from app.core.errors import Unavailable
from app.core.http.grouping import GroupReader
from app.ratings.profiles import Stored, Wanted, read_users, short_profiles, stored_profiles

_Waiting = tuple[Wanted, asyncio.Future[Stored]]


class ProfileReader(GroupReader[Wanted, Stored]):
    async def _settle(self, waiting: Sequence[_Waiting], *, alone: bool = False) -> None:
        """A user with a very long history is read alone, after the others. So are all, if one is at fault."""

        wanted = [each for each, _ in waiting]
        found: Sequence[Stored | None]
        try:
            if alone:
                found = await self._with_connection(stored_profiles, wanted)
            else:  # parsed here, so that the profiles are in this core's cache
                found = short_profiles(await self._with_connection(read_users, wanted), wanted)
        except Exception as error:
            found = [None] * len(waiting)
            for _, reply in waiting if len(waiting) == 1 or isinstance(error, Unavailable) else ():
                if not reply.done():
                    reply.set_exception(error)
        for (_, reply), stored in zip(waiting, found, strict=True):
            if stored is not None and not reply.done():
                reply.set_result(stored)
        if left := [self._settle([each], alone=True) for each in waiting if not each[1].done()]:
            await asyncio.gather(*left)
