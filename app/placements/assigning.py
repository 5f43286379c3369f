"""Reading a person's variants, profile and impressions. Their variant is that of their first list."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import sqlalchemy as sa

from app.core.http.grouping import GroupReader
from app.events.lookups import ask_each
from app.placements import service
from app.placements.impressions import Impression, read_impressions
from app.placements.registry import Served
from app.ratings.profiles import Stored, Wanted, read_users, short_profiles, stored_profiles

_Asked = tuple[Sequence[Served], str]  # the placements of a page, and a user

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


class Known(NamedTuple):
    """What a page needs to know of a user."""

    variants: Sequence[str]  # one for each placement
    stored: Stored | None = None
    impressions: Mapping[str, list[Impression]] = MappingProxyType({})  # by placement, if it rotates


class VisitorReader(GroupReader[_Asked, Known]):
    """Reads all that a page needs in one hop to a thread. A second would cost a quarter of the rate."""

    async def _find(self, asked: Sequence[_Asked], *, alone: bool) -> Sequence[Known | None]:
        known: list[Known] = []
        wanted: list[Wanted] = []

        def read(connection: sa.Connection, asked: Sequence[_Asked]) -> str | list[Stored]:
            chosen = _read_variants(connection, asked)
            for page, user in asked:
                variants = [chosen[served, user] for served in page]
                listings = [served.listings[own] for served, own in zip(page, variants, strict=True)]
                rotating = {served.name for served, own in zip(page, listings, strict=True) if own.rotation}
                known.append(
                    Known(
                        variants, None, {name: read_impressions(connection, user, name) for name in rotating}
                    )
                )
                wanted.append(
                    service.wanted(user if any(map(service.needs_profile, listings)) else None, listings)
                )
            return (stored_profiles if alone else read_users)(connection, wanted)

        found = await self._with_connection(read, asked)
        profiles = short_profiles(found, wanted) if isinstance(found, str) else found
        return [own and each._replace(stored=own) for each, own in zip(known, profiles, strict=True)]


def _read_variants(connection: sa.Connection, asked: Sequence[_Asked]) -> dict[tuple[Served, str], str]:
    users = defaultdict(list)
    for page, user in asked:
        for served in page:
            users[served].append(user)
    return {
        (served, user): variant
        for served, own in users.items()
        for user, variant in zip(own, variants_of(connection, served, own), strict=True)
    }
