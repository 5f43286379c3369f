"""One variant's list for one request."""

from collections.abc import Callable, Collection
from typing import cast

from app.catalog.attributes import CATEGORIES
from app.core.errors import Forbidden
from app.events.visitors import CLICK
from app.placements.schemas import HOLDOUT, Listing, ListRequest, PlacedItem, Preview
from app.ratings.profiles import Wanted
from app.serving import lists
from app.serving.index import Filters
from app.serving.schemas import Warned
from app.serving.snapshot import Snapshot
from app.serving.where import All, any_value, tests_in
from app.trending.service import Trending
from models.data.profile import Profile

MAX_VISITOR_N = 100

Lister = Callable[[Profile], Preview]


def wanted(user: str | None, listing: Listing) -> Wanted:
    excluding = None if listing.exclude_events is None else frozenset(listing.exclude_events)
    return Wanted(user or "", excluding, all_purchases=listing.kind == "buy-again")


def needs_profile(listing: Listing) -> bool:
    return listing.kind != HOLDOUT and (listing.kind != "trending" or listing.exclude_events is not None)


def check_visitor(user: str, listing: Listing, body: ListRequest) -> None:
    if body.user not in (None, user):
        raise Forbidden("user: a visitor's token stands for its own user alone.")
    if (body.n or 0) > max(MAX_VISITOR_N, listing.n):
        raise Forbidden(f"n: a visitor may ask for {max(MAX_VISITOR_N, listing.n)} items at most.")
    lists.check_visitor_offset(body.offset)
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
    goal: str = CLICK,
) -> Lister:
    """Gives what makes the list from a profile. No list holds the request's `item` or `items`."""
    asked = body.filters()
    filters, n = narrowed(listing.filters(), asked), body.n or listing.n
    cart = body.cart() if listing.kind == "similar-items" or body.item or body.items else []
    if listing.kind == "similar-items":
        snapshot.require_version()
    elif cart:
        filters = filters.without(cart)
    # A page is better served by the newest events than by no list.
    counted = await trending.recent(snapshot, listing, or_part=True) if listing.kind == "trending" else None

    def entries(profile: Profile) -> Collection[object]:
        if listing.kind == HOLDOUT:
            return []
        if listing.kind == "recommendations":
            found = lists.recommendations(
                snapshot, profile, filters, n, body.offset, None, listing, explain=explain
            )
            return found["recommendations"]
        if listing.kind == "buy-again":
            return lists.buy_again(snapshot, profile, filters, n, body.offset, listing)
        if counted is None:
            return lists.similar_items(snapshot, cart, profile, filters, n, body.offset, listing, listing)
        own = filters.without(profile.known) if needs_profile(listing) else filters
        return trending.page(snapshot, counted, listing, own, n, body.offset)["items"]

    def warnings() -> Warned:
        """A visitor hears only of the categories that they named themselves."""
        if not warn:
            return lists.warned(snapshot, Filters(categories=asked.categories), interests=body.interests)
        types = body.named_types().union(listing.exclude_events or (), listing.types or (), {goal} - {CLICK})
        further = listing.warnings(snapshot.catalog, cart) if listing.kind == "similar-items" else ()
        found = lists.warned(snapshot, filters, listing, types, body.interests, further)
        return found if counted is None else counted.warned(found)

    return lambda profile: {
        "variant": variant,
        "kind": listing.kind,
        "model_version": snapshot.version,
        "items": cast(list[PlacedItem], entries(profile)),
        **warnings(),
    }


def narrowed(own: Filters, further: Filters) -> Filters:
    """What passes both."""
    conditions = [each for each in (own.where, further.where) if each]
    if own.categories and further.categories:
        conditions.append(any_value(CATEGORIES, list(further.categories)))
    if own.candidates is None or further.candidates is None:
        candidates = further.candidates if own.candidates is None else own.candidates
    else:
        candidates = set(own.candidates).intersection(further.candidates)
    where = All(tuple(conditions)) if conditions else None
    categories, exclude = own.categories or further.categories, own.exclude | further.exclude
    return Filters(candidates, categories, exclude, where, own.for_visitors)
