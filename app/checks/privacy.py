"""Keeping people out of the examples, even where a person's id was sent as an item's by mistake."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.checks.schemas import MAX_EXAMPLES
from app.events.lookups import ask_each

_SHORT_NUMBER = 6  # digits; users and items often share such ids by chance
_IS_A_USER = """
    SELECT 1 WHERE EXISTS (SELECT 1 FROM events WHERE user_id = member.value)
    OR EXISTS (SELECT 1 FROM ratings WHERE user_id = member.value)
    OR EXISTS (SELECT 1 FROM user_merges WHERE user_id = member.value)
"""


def showable(connection: sa.Connection, ids: Sequence[str]) -> list[str]:
    some = [each for each in ids[: 10 * MAX_EXAMPLES] if "@" not in each]
    users = ask_each(connection, (each for each in some if not is_short_number(each)), _IS_A_USER)
    return [each for each in some if each not in users][:MAX_EXAMPLES]


def is_short_number(name: str) -> bool:
    return name.isdecimal() and len(name) <= _SHORT_NUMBER
