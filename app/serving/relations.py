"""How the items of a list are to stand to an item or a cart."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from app.catalog.attributes import Name
from app.core.values import Request
from app.serving.index import CatalogIndex, Filters
from app.serving.keys import keys_of
from app.serving.where import All, AnyOf, Condition, Not, Within, among
from models.data.query import Relation

MAX_SAME = 10


class RelationFields(Request):
    relation: Relation = Field(
        default="similar",
        description="`complements` are other kinds that are bought with it; `alternatives` are its kind.",
    )
    same: Annotated[list[Name], Field(max_length=MAX_SAME, fail_fast=True)] | None = Field(
        default=None,
        description="Attributes whose values must equal the item's, or those of any item of a cart.",
    )

    def cart_work(self, cart: Sequence[str] | None) -> int:
        """In entries of a list."""
        return 20 * len(cart or ()) * (self.relation == "complements")

    def narrowed(self, filters: Filters, catalog: CatalogIndex, cart: Sequence[str]) -> Filters:
        """An item that lacks an attribute is the same as others that lack it."""
        if not self.same:
            return filters
        values = [catalog.records[item].values() if item in catalog.records else {} for item in cart]
        conditions: list[Condition] = [filters.where] if filters.where else []
        for name in self.same:
            having = among(name, (key for own in values for key in keys_of(own.get(name))))
            is_lacking = any(name not in own for own in values)
            conditions.append(AnyOf((having, Not(Within(name)))) if is_lacking else having)
        return filters._replace(where=All(tuple(conditions)))

    def warnings(self, catalog: CatalogIndex, cart: Sequence[str]) -> list[str]:
        if not self.same:
            return []
        had = {name for item in cart if item in catalog.records for name in catalog.records[item].values()}
        return [
            f"same: {'the item lacks' if len(cart) == 1 else 'all of the cart lack'} the attribute {name!r}, "
            "so only items that lack it too are listed."
            if not (unknown := catalog.attributes.warnings([Within(name)]))
            else unknown[0]
            for name in self.same
            if name not in had
        ]
