"""Which variant a person gets: that of their first list, under whichever id it was."""

from collections import defaultdict
from collections.abc import Sequence

import sqlalchemy as sa

from app.core.http.grouping import GroupReader
from app.events.lists import ask_each
from app.placements import service
from app.placements.registry import Served
from app.ratings.profiles import Stored, Wanted, read_users, short_profiles, stored_profiles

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


class VariantReader(GroupReader[_Asked, tuple[str, Stored]]):
    """Gives a user's variant, and the profile for its list. A second hop would cost a quarter of the rate."""

    async def _find(self, asked: Sequence[_Asked], *, alone: bool) -> Sequence[tuple[str, Stored] | None]:
        variants: dict[_Asked, str] = {}
        wanted: list[Wanted] = []

        def read(connection: sa.Connection, asked: Sequence[_Asked]) -> str | list[Stored]:
            variants.update(_read_variants(connection, asked))
            for served, user in asked:
                listing = served.listings[variants[served, user]]
                wanted.append(service.wanted(user if service.needs_profile(listing) else None, listing))
            return (stored_profiles if alone else read_users)(connection, wanted)

        found = await self._with_connection(read, asked)
        profiles = short_profiles(found, wanted) if isinstance(found, str) else found
        return [own and (variants[each], own) for each, own in zip(asked, profiles, strict=True)]


def _read_variants(connection: sa.Connection, asked: Sequence[_Asked]) -> dict[_Asked, str]:
    users = defaultdict(list)
    for served, user in asked:
        users[served].append(user)
    return {
        (served, user): variant
        for served, own in users.items()
        for user, variant in zip(own, variants_of(connection, served, own), strict=True)
    }
