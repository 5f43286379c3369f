"""Looking up many ids in one statement. They travel as one JSON parameter, however many they are."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

import sqlalchemy as sa

# The answers come as one row too: after each row, SQLite's driver has to wait for the GIL.
_ASK = {
    "sqlite": "SELECT json_group_object(member.value, ({})) FROM json_each(:members) AS member",
    "postgresql": """
        SELECT CAST(json_object_agg(member.value, ({})) AS text)
        FROM json_array_elements_text(CAST(:members AS json)) AS member (value)
    """,
}


def ask_each(
    connection: sa.Connection, members: Iterable[str], lookup: str, **values: object
) -> dict[str, Any]:
    """What `lookup`, a query of one value about `member.value`, finds. Members with no row are left out.

    As a subquery it probes an index once for each member, whatever the planner believes of the table.
    """
    if not (members := list(members)):
        return {}
    values["members"] = json.dumps(members, ensure_ascii=False)
    answers = json.loads(connection.execute(_query(connection.dialect.name, lookup), values).scalar_one())
    return {member: found for member, found in answers.items() if found is not None}


@cache
def _query(dialect: str, lookup: str) -> sa.TextClause:
    return sa.text(_ASK[dialect].format(lookup))


def each_of(connection: sa.Connection, values: Iterable[str | int]) -> sa.TableValuedAlias:
    """The values as a table with the column `value`."""
    members = sa.literal(json.dumps(list(values), ensure_ascii=False))
    if connection.dialect.name == "sqlite":
        return sa.func.json_each(members).table_valued("value")
    return sa.func.json_array_elements_text(members.cast(sa.JSON)).table_valued("value")
