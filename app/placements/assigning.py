"""Which variant a person gets: that of their first list, under whichever id it was."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from app.core.http.grouping import GroupReader
from app.events.lists import ask_each
from app.placements.registry import Served

_Asked = tuple[Served, str]  # a placement and a user

# A variant after "=", or after "#" the id whose hash decides. A first list takes a moment to be stored, so an
# account that has none yet goes by the first guest who signed in to it during the comparison.
_DECIDING = """
    SELECT coalesce(
        (SELECT '=' || variant FROM participants WHERE user_id = account AND comparison = :comparison),
        (
            SELECT '#' || user_id FROM user_merges
            WHERE into_id = account
            AND merged_at >= (SELECT started_at FROM comparisons WHERE id = :comparison)
            ORDER BY merged_at, user_id LIMIT 1
        ),
        '#' || account
    ) FROM (
        SELECT coalesce((SELECT into_id FROM user_merges WHERE user_id = member.value), member.value)
        AS account
    ) AS who
"""


def variants_of(connection: sa.Connection, served: Served, users: Sequence[str]) -> list[str]:
    if not served.follows_people:
        return list(map(served.variant_of, users))
    found = ask_each(connection, set(users), _DECIDING, comparison=served.comparison)
    deciding = (found[user] for user in users)
    return [each[1:] if each[0] == "=" else served.variant_of(each[1:]) for each in deciding]


class VariantReader(GroupReader[_Asked, str]):
    async def _settle(self, waiting: Sequence[tuple[_Asked, asyncio.Future[str]]]) -> None:
        try:
            found = await self._with_connection(_read_variants, [asked for asked, _ in waiting])
        except Exception as error:
            for _, reply in waiting:
                if not reply.done():
                    reply.set_exception(error)
        else:
            for asked, reply in waiting:
                if not reply.done():
                    reply.set_result(found[asked])


def _read_variants(connection: sa.Connection, asked: Sequence[_Asked]) -> dict[_Asked, str]:
    users = defaultdict(list)
    for served, user in asked:
        users[served].append(user)
    return {
        (served, user): variant
        for served, own in users.items()
        for user, variant in zip(own, variants_of(connection, served, own), strict=True)
    }
