"""The meaning and the role of each type of event, and the sets of types that follow from them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import sqlalchemy as sa

from app.events.tables import Meaning, Role, event_types, events
from models.data.purchases import PURCHASE, RETURN

_ROLES: dict[str, Role] = dict.fromkeys(("purchase", "order", "transaction", "buy"), "purchase")
_ROLES |= dict.fromkeys(("return", "refund"), "return")
_SELECT = sa.select(*event_types.c["type", "meaning", "role"]).order_by(event_types.c.type)

KnownType: TypeAlias = tuple[str, Meaning, Role | None]  # of the type with this name


def usual_role(name: str) -> Role | None:
    return _ROLES.get(name.casefold())


@dataclass(frozen=True)
class KnownTypes:
    """The stored types, each with its meaning and role."""

    types: tuple[KnownType, ...] = ()

    def knowing(self, names: Collection[str]) -> "KnownTypes":
        """With these types too. One that is not stored means `interest`, and has the role of its name."""
        if self.names.issuperset(names):
            return self
        new = sorted(set(names) - self.names)
        return KnownTypes((*self.types, *((name, "interest", usual_role(name)) for name in new)))

    @cached_property
    def meanings(self) -> dict[str, Meaning]:
        return {name: meaning for name, meaning, _ in self.types}

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.meanings)

    @cached_property
    def returns(self) -> frozenset[str]:
        """The types with the role `return`. They cancel a purchase whatever their meaning."""
        return frozenset(name for name, _, role in self.types if role == "return")

    @cached_property
    def interests(self) -> frozenset[str]:
        return frozenset(name for name, meaning, _ in self.types if meaning == "interest") - self.returns

    @cached_property
    def declared(self) -> frozenset[str]:
        """The types with the role `purchase`, whatever their meaning."""
        return frozenset(name for name, _, role in self.types if role == "purchase")

    @cached_property
    def purchases(self) -> frozenset[str]:
        """The types that count as purchases in lists. If none has that role, all that mean `interest` do."""
        return self.declared & self.interests if self.declared else self.interests

    def signs(self, types: Sequence[str], values: Sequence[float | None]) -> list[int]:
        """For each event: PURCHASE, RETURN or 0."""
        usual = dict.fromkeys(self.purchases, PURCHASE) | dict.fromkeys(self.returns, RETURN)
        return [
            RETURN if value and value < 0 and name in usual else usual.get(name, 0)
            for name, value in zip(types, values, strict=True)
        ]

    def is_return(self) -> sa.ColumnElement[bool]:
        is_negative = events.c.type.in_(self.purchases) & (sa.func.coalesce(events.c.value, 0) < 0)
        return events.c.type.in_(self.returns) | is_negative


known_types_of = lru_cache(maxsize=4)(KnownTypes)  # so that what follows from them is worked out once


def read_known_types(connection: sa.Connection) -> KnownTypes:
    return known_types_of(tuple((name, meaning, role) for name, meaning, role in connection.execute(_SELECT)))
