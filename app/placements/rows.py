"""One variant's list for one request, of whichever kind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self, cast

from app.catalog.attributes import CATEGORIES
from app.core.values import to_microseconds
from app.events.tables import CLICK
from app.placements import headings
from app.placements.impressions import Visit, opened_by
from app.placements.schemas import HOLDOUT, About, Listing, ListRequest, PlacedItem, Preview
from app.serving import lists, searching
from app.serving.index import Filters
from app.serving.lists import PageContext
from app.serving.schemas import Warned
from app.serving.snapshot import Snapshot
from app.serving.where import All, any_value
from app.trending.counting import Counted
from app.trending.service import Trending
from models.data.profile import Events, Profile
from models.ranking import rotation
from models.ranking.order import NOTHING
from models.version.pages import SharedOrders

_WITH_ABOUT = ("because", "segment", "recent", "buy-again")
_TRIES = 4  # items or segments for a row to be about; one that would give it too little is passed over

_Found = tuple[Sequence[object], About | None]


@dataclass
class OtherRows:
    """The items and subjects that the other rows of a page have taken so far."""

    taken: set[str] = field(default_factory=set)  # items
    subjects: list[About] = field(default_factory=list)
    orders: SharedOrders = field(default_factory=list)


@dataclass
class Row:
    """One variant of a placement, for one request. It never lists the request's `item` or `items`."""

    snapshot: Snapshot
    variant: str
    listing: Listing
    body: ListRequest
    filters: Filters
    cart: list[str]
    trending: Trending
    counted: Counted | None
    about: About | None = None  # if an earlier page has decided it
    has_ended: bool = False  # an earlier page was empty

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
        if listing.kind == "search" and body.has_text:  # then what was bought before may come first
            listing = listing.model_copy(update={"exclude_events": []})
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
    def is_search(self) -> bool:
        return self.listing.kind == "search" and self.body.has_text

    @property
    def work(self) -> int:
        """The cost of making it, in entries of a list."""
        listing, body = self.listing, self.body
        return listing.work(body.offset + self.n) + listing.cart_work(body.items)

    @property
    def is_ready(self) -> bool:
        """Whether nothing must be counted first."""
        return self.counted is None or self.trending.has_counted(self.snapshot.catalog, self.counted)

    def continued(self, turn: int, so_far: Preview | None) -> Self:
        """This row's page number `turn`. It has no offset, since what earlier pages held is left out."""
        if not (turn or self.body.offset):
            return self
        pins = [
            each.model_copy(update={"position": each.position - turn * self.n})
            for each in self.listing.pin or ()
            if each.position > turn * self.n
        ]
        listing, body = (
            self.listing.model_copy(update={"pin": pins}),
            self.body.model_copy(update={"offset": 0}),
        )
        if so_far is None:
            return replace(self, listing=listing, body=body)
        return replace(
            self, listing=listing, body=body, about=so_far.get("about"), has_ended=not so_far["items"]
        )

    def fill(
        self,
        profile: Profile,
        visit: Visit | None = None,
        page: OtherRows | None = None,
        *,
        explain: bool = True,
    ) -> Preview:
        listing, around = self.listing, lists.ALONE
        if page or (visit and visit.earlier):
            marked, catalog = NOTHING, self.snapshot.catalog
            if visit and visit.earlier:
                at = to_microseconds(self.body.at) if self.body.at else visit.began
                marked = rotation.markdowns(catalog, visit.earlier, opened_by(profile), listing.rotation, at)
            around = PageContext(page.taken, marked, page.orders) if page else PageContext((), marked)
        reply = empty_reply(self.snapshot, self.variant, listing)
        if listing.kind == "search":
            return cast(Preview, {**reply, **self._searched(profile, around)})
        items, about = self._entries(profile, around, page.subjects if page else (), explain)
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
        further += searching.warnings(snapshot.catalog, body, listing) if listing.kind == "search" else []
        found = lists.warned(snapshot, self.filters, listing, types, body.interests, further)
        return found if self.counted is None else self.counted.warned(found)

    def _searched(self, profile: Profile, around: PageContext) -> searching.Results:
        listing, within = self.listing, self.listing.filters()
        searcher = searching.Searcher(within, listing.weights or {})
        if within.for_visitors:
            searcher = searcher._replace(offered=listing.attributes or (), ids="seen")
        page = self.filters, self.n, self.body.offset
        return searching.search(self.snapshot, profile, searcher, self.body, page, listing, around)

    def _entries(
        self, profile: Profile, around: PageContext, subjects: Collection[About], explain: bool
    ) -> _Found:
        snapshot, listing, filters, kind = self.snapshot, self.listing, self.filters, self.listing.kind
        if kind in ("trending", "recent") and listing.exclude_events is not None:
            filters = filters.without(profile.known if kind == "trending" else profile.excluded)
        asked = filters, self.n, self.body.offset
        if kind == HOLDOUT or self.has_ended:
            return [], None
        if kind in ("because", "segment"):
            find = Row._because if kind == "because" else Row._segment
            if self.about or not self.body.offset:
                return find(self, profile, around, subjects)
            # The first page decides what the row is about.
            about = find(self.continued(0, None), profile, around, subjects)[1]
            return find(replace(self, about=about), profile, around, subjects) if about else ([], None)
        if kind == "similar-items":
            return lists.similar_items(snapshot, self.cart, profile, *asked, listing, listing, around), None
        if self.counted is not None:
            return self.trending.page(snapshot, self.counted, listing, *asked, around)["items"], None
        if kind == "buy-again":
            return lists.buy_again(snapshot, profile, *asked, listing, around), headings.about_buy_again(
                snapshot.known_types
            )
        if kind == "recent":
            about = headings.about_recent(listing.types or (), snapshot.known_types)
            return lists.seen(snapshot, self._viewed(profile), *asked, listing, around), about
        reply = lists.recommendations(snapshot, profile, *asked, None, listing, around, explain=explain)
        return reply["recommendations"], None

    def _viewed(self, profile: Profile) -> list[str]:
        """What the user viewed, the latest first. A purchase is no view, unless `types` names it."""
        events, types = Events.of(profile.events), self.listing.types
        wanted = set(types or set(events.types) - self.snapshot.known_types.knowing(events.types).declared)
        pairs = zip(events.items[::-1], events.types[::-1], strict=True)
        return list(dict.fromkeys(item for item, kind in pairs if kind in wanted))

    def _because(self, profile: Profile, around: PageContext, subjects: Collection[About]) -> _Found:
        snapshot, listing, catalog = self.snapshot, self.listing, self.snapshot.catalog
        used = [*self.cart, *(each["item"] for each in subjects if "item" in each)]
        named = (
            headings.about_item(catalog.records[shown], kind, snapshot.known_types)
            for item, kind in (headings.favourites(profile, snapshot, used) if snapshot.version else ())
            if (shown := catalog.named_for(item, self.filters))
        )
        for about in [self.about] if self.about else islice(named, _TRIES):
            asked = snapshot, [about["item"]], profile, self.filters, self.n, self.body.offset
            found = lists.similar_items(*asked, listing, listing, around)
            if self.about or any(each["why"] not in ("popular", "pinned") for each in found):
                return found, about
        return [], None

    def _segment(self, profile: Profile, around: PageContext, subjects: Collection[About]) -> _Found:
        """The best value that fills half of the row, or else the best."""
        by, short = self.listing.by or CATEGORIES, list[_Found]()
        used = [each["value"] for each in subjects if each.get("by") == by]
        asked = self.snapshot, profile, self.filters, by, self.n, self.body.offset, self.listing, around
        for found in islice(lists.segments(*asked), len(used) + _TRIES):
            own = found["items"], headings.about_segment(by, found["value"])
            is_free = not self.about and found["value"] not in used
            if own[1] == self.about or (is_free and 2 * len(found["items"]) >= self.n):
                return own
            short += [own] * (is_free and bool(found["items"]))
        return short[0] if short else ([], None)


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
