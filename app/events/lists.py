"""Statements about each member of a long list, which travels as one JSON parameter."""

import json
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa

_MEMBERS = {
    "sqlite": "json_each(:members) AS member",
    "postgresql": "json_array_elements_text(CAST(:members AS json)) AS member (value)",
}


def ask_each(
    connection: sa.Connection, members: Iterable[str], lookup: str, **values: object
) -> dict[str, Any]:
    """What `lookup`, a query of one value about `member.value`, finds. Members with no row are left out.

    As a subquery it probes an index once for each member, whatever the planner believes of the table.
    """
    if not (members := list(members)):
        return {}
    query = sa.text(f"SELECT member.value, ({lookup}) FROM {_MEMBERS[connection.dialect.name]}")
    with connection.execute(query, {"members": json.dumps(members, ensure_ascii=False), **values}) as result:
        return {member: found for member, found in result.cursor.fetchall() if found is not None}
