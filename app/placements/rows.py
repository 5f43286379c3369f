"""One variant's list for one request, of whichever kind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Self, cast

from app.catalog.attributes import CATEGORIES
from app.core.values import to_microseconds
from app.events.visitors import CLICK
from app.placements import headings
from app.placements.impressions import Visit, opened_by
from app.placements.schemas import HOLDOUT, About, Listing, ListRequest, PlacedItem, Preview
from app.serving import lists
from app.serving.index import Filters
from app.serving.lists import Surroundings
from app.serving.schemas import Warned
from app.serving.snapshot import Snapshot
from app.serving.where import All, any_value
from app.trending.counting import Counted
from app.trending.service import Trending
from models.data.profile import Events, Profile
from models.ranking import rotation
from models.ranking.order import NOTHING
from models.version.recommender import Worked

_WITH_ABOUT = ("because", "segment", "recent", "buy-again")
_TRIES = 3  # items or segments for a row to be about; one that would give it nothing is passed over

_Found = tuple[Sequence[object], About | None]


@dataclass
class Neighbours:
    """What the other rows of a page have come to so far."""

    taken: set[str] = field(default_factory=set)  # items
    subjects: list[About] = field(default_factory=list)
    worked: Worked = field(default_factory=list)


@dataclass
class Row:
    """No list holds the request's `item` or `items`."""

    snapshot: Snapshot
    variant: str
    listing: Listing
    body: ListRequest
    filters: Filters
    cart: list[str]
    trending: Trending
    counted: Counted | None

    @classmethod
    async def of(
        cls, snapshot: Snapshot, trending: Trending, variant: str, listing: Listing, body: ListRequest
    ) -> Self:
        filters = _narrowed(listing.filters(), body.filters())
        cart = body.cart() if listing.kind == "similar-items" or body.item or body.items else []
        if listing.kind == "similar-items":
            snapshot.require_version()
        elif cart:
            filters = filters.without(cart)
        if body.exclude_products:
            filters = filters.without(body.exclude_products)
        if body.boost:
            listing = listing.model_copy(update={"boost": [*(listing.boost or ()), *body.boost]})
        # A page is better served by the newest events than by no list.
        counted = (
            await trending.recent(snapshot, listing, or_part=True) if listing.kind == "trending" else None
        )
        return cls(snapshot, variant, listing, body, filters, cart, trending, counted)

    @property
    def n(self) -> int:
        return self.body.n or self.listing.n

    @property
    def work(self) -> int:
        """In entries of a list."""
        listing, body = self.listing, self.body
        return listing.work(body.offset + self.n) + listing.cart_work(body.items)

    @property
    def is_ready(self) -> bool:
        """Whether nothing must be counted first."""
        return self.counted is None or self.trending.has_counted(self.snapshot.catalog, self.counted)

    def fill(
        self,
        profile: Profile,
        visit: Visit | None = None,
        page: Neighbours | None = None,
        *,
        explain: bool = True,
    ) -> Preview:
        listing, around = self.listing, lists.ALONE
        if page or (visit and visit.earlier):
            marked, catalog = NOTHING, self.snapshot.catalog
            if visit and visit.earlier:
                at = to_microseconds(self.body.at) if self.body.at else visit.began
                marked = rotation.markdowns(catalog, visit.earlier, opened_by(profile), listing.rotation, at)
            around = Surroundings(page.taken, marked, page.worked) if page else Surroundings((), marked)
        items, about = self._entries(profile, around, page.subjects if page else (), explain)
        reply = empty_reply(self.snapshot, self.variant, listing)
        reply["items"] = cast(list[PlacedItem], items)
        if about and items:
            reply["about"] = about
        return reply

    def warnings(self, *, to_visitor: bool, goal: str = CLICK) -> Warned:
        """A visitor hears only of the categories that they named themselves."""
        snapshot, listing, body = self.snapshot, self.listing, self.body
        if to_visitor:
            return lists.warned(
                snapshot, Filters(categories=body.filters().categories), interests=body.interests
            )
        types = body.named_types().union(listing.exclude_events or (), listing.types or (), {goal} - {CLICK})
        further = listing.warnings(snapshot.catalog, self.cart) if listing.kind == "similar-items" else []
        further += (
            lists.segment_warnings(snapshot, listing.by) if listing.kind == "segment" and listing.by else []
        )
        found = lists.warned(snapshot, self.filters, listing, types, body.interests, further)
        return found if self.counted is None else self.counted.warned(found)

    def _entries(
        self, profile: Profile, around: Surroundings, subjects: Collection[About], explain: bool
    ) -> _Found:
        snapshot, listing, filters = self.snapshot, self.listing, self.filters
        kind, n, offset = listing.kind, self.n, self.body.offset
        if kind == HOLDOUT:
            return [], None
        if kind in ("trending", "recent") and listing.exclude_events is not None:
            filters = filters.without(profile.known if kind == "trending" else profile.excluded)
        if kind == "because":
            return self._because(profile, around, subjects)
        if kind == "similar-items":
            return lists.similar_items(
                snapshot, self.cart, profile, filters, n, offset, listing, listing, around
            ), None
        if self.counted is not None:
            return self.trending.page(snapshot, self.counted, listing, filters, n, offset, around)[
                "items"
            ], None
        if kind == "buy-again":
            return lists.buy_again(snapshot, profile, filters, n, offset, listing, around), headings.BUY_AGAIN
        if kind == "recent":
            return lists.seen(
                snapshot, self._viewed(profile), filters, n, offset, listing, around
            ), headings.RECENT
        if kind == "segment":
            by = listing.by or CATEGORIES
            used = [each["value"] for each in subjects if each.get("by") == by]
            ranked = lists.segments(snapshot, profile, filters, by, n, offset, listing, around)
            for found in islice(ranked, len(used) + _TRIES):
                if found["value"] not in used and (found["items"] or offset):
                    return found["items"], headings.about_segment(by, found["value"])
            return [], None
        reply = lists.recommendations(
            snapshot, profile, filters, n, offset, None, listing, around, explain=explain
        )
        return reply["recommendations"], None

    def _viewed(self, profile: Profile) -> list[str]:
        """The latest first. A purchase is no view, unless `types` names it."""
        events, types = Events.of(profile.events), self.listing.types
        wanted = set(types or set(events.types) - self.snapshot.senses.knowing(events.types).declared)
        pairs = zip(events.items[::-1], events.types[::-1], strict=True)
        return list(dict.fromkeys(item for item, kind in pairs if kind in wanted))

    def _because(self, profile: Profile, around: Surroundings, subjects: Collection[About]) -> _Found:
        snapshot, listing, catalog = self.snapshot, self.listing, self.snapshot.catalog
        n, offset, used = self.n, self.body.offset, {each.get("item") for each in subjects}
        named = (
            (shown, kind)
            for item, kind in (headings.favourites(profile, snapshot.scale) if snapshot.version else ())
            if (shown := catalog.named_for(item, self.filters))
            and shown not in used
            and item not in self.cart
        )
        for item, kind in islice(named, _TRIES):
            asked = snapshot, [item], profile, self.filters
            found = lists.similar_items(*asked, n, offset, listing, listing, around)
            firsts = lists.similar_items(*asked, n, 0, listing, listing, around) if offset else found
            if any(each["why"] not in ("popular", "pinned") for each in firsts):
                return found, headings.about_item(catalog.records[item], kind, snapshot.senses)
        return [], None


def empty_reply(snapshot: Snapshot, variant: str, listing: Listing) -> Preview:
    reply = Preview(variant=variant, kind=listing.kind, model_version=snapshot.version, items=[])
    if listing.kind in _WITH_ABOUT:
        reply["about"] = None
    return reply


def _narrowed(own: Filters, further: Filters) -> Filters:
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
