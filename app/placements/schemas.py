"""Placements as the admin defines them, and as pages ask for their lists."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, field_validator, model_validator
from typing_extensions import TypedDict

from app.catalog import attributes
from app.catalog.schemas import Corrected
from app.core.errors import BadField
from app.core.values import MAX_N, MAX_OFFSET, Entries, Id, Number, Request
from app.events.schemas import TypeName
from app.events.tables import CLICK
from app.recommendations.schemas import CartFields, ProfileRequest
from app.serving.index import Filters
from app.serving.rules import Boosts, RelationFields, RuleFields
from app.serving.schemas import FilterFields, ListEntry, Reason, Warned
from app.serving.searching import FacetCounts, QueryFields, Total, WeightFields
from app.trending.schemas import TrendFields

MAX_VARIANTS = 10
MAX_ROWS = 20
MAX_FOLLOW_UP_DAYS = 90
HOLDOUT = "none"
NAME = {"type": "string", "pattern": r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"}

_EXAMPLE: dict[str, Any] = {"kind": "recommendations", "n": 8, "goal": "purchase", "measure": "value"}
_EXAMPLE["variants"] = [{"name": "holdout", "share": 0.1, "kind": "none"}, {"name": "personal", "share": 0.9}]

Name = Annotated[str, Field(pattern=NAME["pattern"], examples=["home"])]
Kind = Literal[
    "recommendations",
    "similar-items",
    "trending",
    "buy-again",
    "recent",
    "because",
    "segment",
    "search",
    "none",
]
Measure = Literal["rate", "value"]
FollowUp = Annotated[int, Field(ge=0, le=MAX_FOLLOW_UP_DAYS, strict=True)]
Revision = Annotated[int, Field(ge=0, le=2**31 - 1, strict=True)]


class Listing(WeightFields, TrendFields, RelationFields, RuleFields, FilterFields):
    """All that makes a list, but for the person.

    `hours` is for the kind `trending`, `types` for that and `recent`, `relation` and `same` for
    `similar-items` and `because`, `by` for `segment`, and `weights` for `search`.
    The kind `none` is a holdout, whose lists are empty.
    """

    kind: Kind = "recommendations"
    n: int = Field(default=10, ge=1, le=MAX_N, strict=True)
    exclude_events: Entries[TypeName] | None = Field(
        default=None,
        description="As for recommendations. `trending` and `recent` leave nothing out unless this is set.",
    )
    model_version: int | None = Field(
        default=None, ge=1, le=2**31 - 1, strict=True, description="By default, the active one."
    )
    by: attributes.Name | None = Field(default=None, description="An attribute, or `categories`.")
    rotation: Number = Field(
        default=0,
        ge=0,
        le=1,
        description="How far to mark down what the user was shown here and passed over.",
    )

    @property
    def own_version(self) -> int | None:
        """None where no model makes the list."""
        return None if self.kind in ("trending", "recent", HOLDOUT) else self.model_version


class PublicListing(Listing):
    """Visitors see it, whoever asks for it."""

    def filters(self) -> Filters:
        return super().filters()._replace(for_visitors=True)


class Variant(Listing):
    """A field that is given replaces the placement's."""

    name: Name
    share: Number = Field(ge=0, le=1, description="Of the users. The shares add up to 1.")


class Placement(Listing):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    name: Name | None = Field(default=None, description="Optional in a write, where the path gives it.")
    public: StrictBool = Field(default=False, description="Whether a visitor's token opens it.")
    goal: TypeName = Field(default=CLICK, description="The type of event by which variants are judged.")
    measure: Measure = Field(
        default="rate", description="Whether the verdict compares shares of users, or value per user."
    )
    follow_up_days: FollowUp = Field(
        default=7,
        description="How long after a person's first list their events count. 0 is all so far. "
        "Changing it counts everyone again. If some of the comparison's records have "
        "expired, it starts a new comparison instead.",
    )
    currency: Annotated[str, Field(pattern="^[A-Z]{3}$", examples=["EUR"])] | None = Field(
        default=None, description="That of the events' values, for the verdict's sentences."
    )
    variants: Annotated[list[Variant], Field(max_length=MAX_VARIANTS, fail_fast=True)] = Field(
        default_factory=list, description="The others are compared with the first."
    )
    revision: Revision | None = Field(
        default=None,
        description="Rises with each change. A write that sends another than the stored one gets 409, "
        "so 0 writes only a new placement.",
    )

    @field_validator("variants")
    @classmethod
    def _check_variants(cls, variants: list[Variant]) -> list[Variant]:
        if len({each.name for each in variants}) < len(variants):
            raise ValueError("two variants have the same name")
        if variants and abs((total := sum(each.share for each in variants)) - 1) > 0.011:
            raise ValueError(f"the shares must add up to 1, not to {total:g}")
        return variants

    @model_validator(mode="after")
    def _check_by(self) -> Self:
        if any(each.kind == "segment" and not each.by for each in map(self.listing, self.all_variants())):
            raise ValueError("the kind `segment` needs `by`: an attribute, or `categories`")
        return self

    def all_variants(self) -> list[Variant]:
        return self.variants or [Variant(name="default", share=1)]

    def listing(self, variant: Variant) -> Listing:
        given = variant.model_fields_set
        return (PublicListing if self.public else Listing).model_construct(
            **{name: getattr(variant if name in given else self, name) for name in Listing.model_fields}
        )


class Placements(BaseModel):
    placements: list[Placement]


class Rollout(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"variant": "personal"}]})

    variant: Name
    revision: Revision | None = Field(default=None, description="As in a write of the placement.")


class ListRequest(QueryFields, CartFields, FilterFields, ProfileRequest):
    """Filters narrow the placement's. A visitor's token stands for `user`. `query` is for a `search`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "u17"}]})

    n: int | None = Field(
        default=None, ge=1, le=MAX_N, strict=True, description="By default, the placement's."
    )
    offset: int = Field(default=0, ge=0, le=MAX_OFFSET, strict=True, description="How many to skip.")
    boost: Boosts | None = Field(default=None, description="Added to the placement's.")
    exclude_products: Entries[Id] | None = Field(
        default=None, description="None of these items, nor any of their groups, such as what the page shows."
    )
    visit: Id | None = Field(
        default=None,
        description="Any name. Rotation marks down only what other visits showed. "
        "By default, each request without an `offset` begins a visit.",
    )


class RowRequest(CartFields):
    """What is given here replaces the page's."""

    placement: Name
    n: int | None = Field(default=None, ge=1, le=MAX_N, strict=True)


class PageRequest(ListRequest):
    """All but `placements` holds for every row."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"user": "u17", "placements": ["home"]}]})

    placements: Annotated[list[Name | RowRequest], Field(min_length=1, max_length=MAX_ROWS, fail_fast=True)]

    def rows(self) -> Iterator[tuple[str, ListRequest]]:
        for own in (self, *self.placements):
            if not isinstance(own, str) and own.item and own.items:
                raise BadField("item", "give either `item` or `items`")
        for each in self.placements:
            if isinstance(each, str):
                yield each, self
                continue
            cart = {"item": each.item, "items": each.items} if each.item or each.items else {}
            yield each.placement, self.model_copy(update={"n": each.n or self.n, **cart})


class PreviewRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"placement": {"n": 4}, "request": {"user": "u17"}}]}
    )

    placement: Placement
    variant: Name | None = Field(default=None, description="By default, the first.")
    request: ListRequest = Field(default_factory=ListRequest)


class PlacedItem(ListEntry):
    """The kinds `recommendations` and `buy-again` add their own fields."""

    rating: NotRequired[float | None]
    because: NotRequired[list[Reason]]
    interests: NotRequired[list[str]]
    times_bought: NotRequired[int]
    last_bought: NotRequired[datetime]
    due_at: NotRequired[datetime | None]


class About(TypedDict):
    heading: Annotated[str, Field(description='In English, such as "Because you viewed Dune".')]
    item: NotRequired[Annotated[str, Field(description="The one that a `because` row is like.")]]
    title: NotRequired[str | None]
    type: NotRequired[Annotated[str, Field(description="Of the event on it. Absent for a rating or a pick.")]]
    by: NotRequired[str]
    value: NotRequired[Annotated[attributes.Scalar, Field(description="That of a `segment` row.")]]


class Preview(Warned):
    """`total`, `facets` and `corrected` come with the kind `search`."""

    variant: str
    kind: Kind
    model_version: int | None
    items: list[PlacedItem]
    total: NotRequired[Total]
    facets: NotRequired[FacetCounts]
    corrected: NotRequired[Corrected]
    about: NotRequired[
        Annotated[
            About | None,
            Field(
                description="For `because`, `segment`, `recent` and `buy-again`. Null if there are no items. "
                "A `because` row is never about an item that is hidden, disliked or named in the "
                "request. A second such row on a page takes the person's next item."
            ),
        ]
    ]


class PlacementList(Preview):
    recommendation: Annotated[
        str, Field(description="This list's id. Name it in the events that it leads to.")
    ]


class RowError(TypedDict):
    status: int
    code: str
    detail: str


class PageRow(PlacementList):
    placement: str
    error: NotRequired[
        Annotated[RowError, Field(description="Why it could not be made, as a request for it alone is told.")]
    ]


class PageReply(TypedDict):
    rows: Annotated[list[PageRow], Field(description="In the order of `placements`.")]
