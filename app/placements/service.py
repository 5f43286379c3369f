"""One variant's list for one request."""

from collections.abc import Callable, Collection
from typing import cast

from app.catalog.attributes import CATEGORIES
from app.core.errors import Forbidden
from app.placements.schemas import Listing, ListRequest, PlacedItem, Preview
from app.serving import lists
from app.serving.index import Filters
from app.serving.keys import key_of
from app.serving.schemas import Warned
from app.serving.snapshot import Snapshot
from app.serving.where import All, among, tests_in
from app.trending.service import Trending
from models.data.profile import Profile

MAX_VISITOR_N = 100

Lister = Callable[[Profile], Preview]


def excluding(listing: Listing) -> frozenset[str] | None:
    return None if listing.exclude_events is None else frozenset(listing.exclude_events)


def needs_profile(listing: Listing) -> bool:
    return listing.kind != "trending" or listing.exclude_events is not None


def check_visitor(user: str, listing: Listing, body: ListRequest) -> None:
    if body.user not in (None, user):
        raise Forbidden("user: a visitor's token stands for its own user alone.")
    if (body.n or 0) > max(MAX_VISITOR_N, listing.n):
        raise Forbidden(f"n: a visitor may ask for {max(MAX_VISITOR_N, listing.n)} items at most.")
    offered, where = (CATEGORIES, *(listing.attributes or ())), body.filters().where
    if where and any(test.name not in offered for test in tests_in(where)):
        raise Forbidden("where: a visitor may name only the placement's `attributes`.")


async def lister(
    snapshot: Snapshot,
    trending: Trending,
    variant: str,
    listing: Listing,
    body: ListRequest,
    *,
    warn: bool,
    explain: bool = True,
) -> Lister:
    """Gives what makes the list from a profile. No list holds the request's `item` or `items`."""
    filters, n = narrowed(listing.filters(), body.filters()), body.n or listing.n
    cart = body.cart() if listing.kind == "similar-items" or body.item or body.items else []
    if listing.kind == "similar-items":
        snapshot.require_version()
    elif cart:
        filters = filters.without(cart)
    windows = await trending.recent(snapshot, listing) if listing.kind == "trending" else []

    def entries(profile: Profile) -> Collection[object]:
        if listing.kind == "recommendations":
            reasons = None if explain else ()
            found = lists.recommendations(snapshot, profile, filters, n, body.offset, reasons, listing)
            return found["recommendations"]
        if listing.kind == "similar-items":
            return lists.similar_items(snapshot, cart, profile, filters, n, body.offset, listing)
        own = filters.without(profile.known) if needs_profile(listing) else filters
        return trending.page(snapshot, windows, listing, listing, own, n, body.offset)["items"]

    return lambda profile: {
        "variant": variant,
        "kind": listing.kind,
        "model_version": snapshot.version,
        "items": cast(list[PlacedItem], entries(profile)),
        **(lists.warned(snapshot, filters, listing) if warn else Warned()),
    }


def narrowed(own: Filters, further: Filters) -> Filters:
    """What passes both."""
    conditions = [each for each in (own.where, further.where) if each]
    if own.categories and further.categories:
        conditions.append(among(CATEGORIES, map(key_of, further.categories)))
    if own.candidates is None or further.candidates is None:
        candidates = further.candidates if own.candidates is None else own.candidates
    else:
        candidates = set(own.candidates).intersection(further.candidates)
    where = All(tuple(conditions)) if conditions else None
    return Filters(candidates, own.categories or further.categories, own.exclude | further.exclude, where)
