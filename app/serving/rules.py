"""The rules that a request may give, its relation to a cart, and what those come to in one catalogue."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import Annotated, Any, cast

from pydantic import AfterValidator, Field, StrictBool, WithJsonSchema, field_validator

from app.catalog.attributes import MAX_ATTRIBUTES, Name
from app.core.values import MAX_N, Id, Number, Request
from app.serving.index import CatalogIndex, Filters
from app.serving.keys import Key, keys_of
from app.serving.where import All, AnyOf, Condition, Not, Parsed, Within, among, parse
from models.compute.arrays import Mask
from models.data.query import Relation
from models.data.vocabulary import UNKNOWN
from models.ranking.rules import NO_RULES, RUN, Rules

MAX_BOOSTS = 10
MAX_PINS = 50
MAX_LIMITS = 5
LARGEST_FACTOR = 1e9

_WHERE = "Conditions on attributes, which must all hold."


Where = Annotated[
    dict[str, Any],
    AfterValidator(Parsed),
    WithJsonSchema({"type": "object", "description": _WHERE, "examples": [{"stock": {"gt": 0}}]}),
]

MAX_SAME = 10


class Boost(Request):
    where: Where
    factor: Number = Field(ge=1 / LARGEST_FACTOR, le=LARGEST_FACTOR, description="Below 1 it buries.")


Boosts = Annotated[list[Boost], Field(max_length=MAX_BOOSTS, fail_fast=True)]


class Pin(Request):
    item: Id
    position: int = Field(ge=1, le=MAX_N, strict=True, description="The first is 1.")


class RuleFields(Request):
    boost: Boosts | None = Field(
        default=None,
        description="Multiplies the scores of the items that match. In a large catalogue, each boost "
        "adds its 2,000 most popular items to those that are scored.",
    )
    pin: Annotated[list[Pin], Field(max_length=MAX_PINS, fail_fast=True)] | None = Field(
        default=None,
        description="Puts eligible items in these places. In a shorter list, a pinned item comes "
        "last. It counts toward `at_most`, but is not moved by it.",
    )
    at_most: (
        Annotated[dict[Name, Annotated[int, Field(ge=1, strict=True)]], Field(max_length=MAX_LIMITS)] | None
    ) = Field(
        default=None,
        description=f"How many of any {RUN} entries in a row may share a value. An item without the "
        "attribute is not limited.",
    )
    variety: Number = Field(
        default=0,
        ge=0,
        le=1,
        description="Marks down an item much like one above it. An exact likeness divides its score "
        "by exp(6 * variety).",
    )
    attributes: Annotated[list[Name], Field(max_length=MAX_ATTRIBUTES, fail_fast=True)] | None = Field(
        default=None, description="Which attributes each entry shows."
    )
    grouped: StrictBool = Field(
        default=True,
        description="Whether only one item of a group is listed. Among equals, it is the one that the "
        "person had last, or else the most chosen.",
    )
    in_order: StrictBool = Field(
        default=True,
        description="Whether recommendations have only the next volume of a series. A volume below 1, "
        "such as a prequel, opens a series only if no other can. Volume 2.5 comes between "
        "2 and 3. With several series under way, their next volumes take every other "
        "place from the top.",
    )

    @field_validator("pin")
    @classmethod
    def _check_pins(cls, pins: list[Pin] | None) -> list[Pin] | None:
        for field in ("item", "position"):
            if len({getattr(each, field) for each in pins or ()}) < len(pins or ()):
                raise ValueError(f"two pins have the same {field}")
        return pins

    def rules(self, catalog: CatalogIndex) -> Rules:
        if not (self.boost or self.pin or self.at_most or self.variety):
            return NO_RULES
        pins = self.pin or []
        rows = zip(pins, catalog.positions([each.item for each in pins]).tolist(), strict=True)
        return Rules(
            [
                # One size that is sold out must not bury its product.
                ((catalog.passing if each.factor > 1 else catalog.matching)(parse(each.where)), each.factor)
                for each in self.boost or ()
            ],
            {each.position - 1: row for each, row in rows if row != UNKNOWN},
            _Limits(catalog, self.at_most) if self.at_most else None,
            self.variety,
        )

    def work(self, entries: int) -> int:
        """The cost of a list, counted in entries. One that rules must arrange counts as ten."""
        return entries * (10 if self.at_most or self.variety or self.pin else 1)

    @property
    def names_attributes(self) -> bool:
        return bool(self.boost or self.at_most or self.attributes)

    def conditions(self) -> Iterator[tuple[str, Condition]]:
        """All that the rules ask of attributes, each with its field."""
        for each in self.boost or ():
            yield "boost", parse(each.where)
        for field, names in (("at_most", self.at_most), ("attributes", self.attributes)):
            yield from ((field, Within(name)) for name in names or ())


class _Limits:
    """The rule `at_most` as ranking asks for it. A value is an attribute's name and a key."""

    def __init__(self, catalog: CatalogIndex, limits: Mapping[str, int]) -> None:
        self._catalog, self._limits = catalog, limits
        self._values: dict[int, frozenset[Hashable]] = {}

    def values_of(self, row: int) -> frozenset[Hashable]:
        if row not in self._values:
            own = self._catalog.record_at(row).values()
            named = (name for name in self._limits if own.get(name) != [])
            self._values[row] = frozenset((name, key) for name in named for key in keys_of(own.get(name)))
        return self._values[row]

    def limit(self, value: Hashable) -> int:
        return self._limits[cast(tuple[str, Key], value)[0]]

    def having(self, values: Collection[Hashable]) -> Mask:
        by_name = defaultdict(list)
        for name, key in cast(Collection[tuple[str, Key]], values):
            by_name[name].append(key)
        return self._catalog.matching(AnyOf(tuple(among(*each) for each in by_name.items())))


class RelationFields(Request):
    relation: Relation = Field(
        default="similar",
        description="`complements` are other kinds that are bought with it; `alternatives` are its kind.",
    )
    same: Annotated[list[Name], Field(max_length=MAX_SAME, fail_fast=True)] | None = Field(
        default=None,
        description="Attributes whose values must equal the item's, or those of any item of a cart. "
        "Lists need one member in common. If the item lacks the attribute, only others "
        "that lack it are listed.",
    )

    def cart_work(self, cart: Sequence[str] | None) -> int:
        """What the cart adds to the cost of a list, counted in entries."""
        return 20 * len(cart or ()) * (self.relation == "complements")

    def narrowed(self, filters: Filters, catalog: CatalogIndex, cart: Sequence[str]) -> Filters:
        """The filters with `same` added. An item that lacks an attribute equals others that lack it."""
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
        lacks, found = "the item lacks" if len(cart) == 1 else "all of the cart lack", list[str]()
        for name in self.same:
            if name not in had:
                lacking = f"same: {lacks} the attribute {name!r}, so only items that lack it too are listed."
                found += catalog.attributes.warnings([Within(name)]) or [lacking]
        return found
