"""What a request for placements needs to have read, and what a visitor may ask of one."""

from collections.abc import Sequence

from app.catalog.attributes import CATEGORIES
from app.core.errors import Forbidden
from app.placements.schemas import HOLDOUT, Listing, ListRequest
from app.ratings.profiles import Wanted
from app.serving import lists
from app.serving.where import parse, tests_in

MAX_VISITOR_N = 100


def wanted(user: str | None, listings: Sequence[Listing]) -> Wanted:
    """What to read of the user, so that one read serves all these listings."""
    named = [each.exclude_events for each in listings if each.exclude_events is not None]
    excluding = frozenset[str]().union(*named) if named else None
    return Wanted(user or "", excluding, any(each.kind == "buy-again" for each in listings))


def needs_profile(listing: Listing) -> bool:
    if listing.kind == "trending":
        return listing.exclude_events is not None or listing.rotation > 0
    return listing.kind != HOLDOUT


def check_visitor(user: str, listing: Listing, body: ListRequest) -> None:
    if body.user not in (None, user):
        raise Forbidden("user: a visitor's token stands for its own user alone.")
    if (body.n or 0) > max(MAX_VISITOR_N, listing.n):
        raise Forbidden(f"n: a visitor may ask for {max(MAX_VISITOR_N, listing.n)} items at most.")
    lists.check_visitor_offset(body.offset)
    offered = (CATEGORIES, *(listing.attributes or ()))
    if listing.kind == "search" and any(name not in offered for name in body.facets or ()):
        raise Forbidden("facets: a visitor may name only the placement's `attributes`.")
    for field, where in (("where", body.where), *(("boost", each.where) for each in body.boost or ())):
        if where and any(test.name not in offered for test in tests_in(parse(where))):
            raise Forbidden(f"{field}: a visitor may name only the placement's `attributes`.")
