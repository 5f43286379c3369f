"""The entry point of every list: filters become a mask, the version ranks, and items are described."""

from collections.abc import Collection, Sequence
from itertools import chain, repeat
from typing import cast

from app.core.errors import Forbidden
from app.serving.index import Filters
from app.serving.records import ItemRecord
from app.serving.rules import RuleFields
from app.serving.schemas import (
    CategoriesReply,
    ListedItem,
    ListEntry,
    PageQuery,
    Reason,
    Recommendation,
    RecommendationsReply,
    Warned,
)
from app.serving.snapshot import Snapshot
from app.serving.where import categories_in
from models.data.profile import Events, Profile
from models.ranking.onboarding import Strategy
from models.version.recommender import Page, Ranking

MAX_VISITOR_OFFSET = 1_000

_UNRULED = RuleFields()
_MOST_WARNINGS = 20  # of each kind


def recommendations(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    n: int,
    offset: int,
    reasons_from: Collection[str] | None = None,
    ruled: RuleFields = _UNRULED,
) -> RecommendationsReply:
    """One page of the eligible items, best first. `reasons_from` limits what `because` may name."""
    catalog, records = snapshot.catalog, snapshot.catalog.records

    def may_name(item: str) -> bool:
        return (reasons_from is None or item in reasons_from) and catalog.may_name(item, filters)

    naming = may_name if reasons_from is None or reasons_from else None
    found = snapshot.model.recommend(
        profile, Page(catalog.eligible(filters), n, offset, ruled.rules(catalog), catalog, naming)
    )
    entries = cast(list[Recommendation], _entries(snapshot, found, ruled.attributes))
    events = Events.of(profile.events)
    types = dict(zip(events.items, events.types, strict=True))
    for own, rating, because, interests in zip(
        entries, found.ratings, found.because, found.interests, strict=True
    ):
        own["rating"], own["because"], own["interests"] = rating, [], interests
        for item in because:
            reason: Reason = {"item": item, "title": records[item].title}
            own["because"].append(reason)
            # A browser may see the reasons that are ratings and picks, so those tell nothing of events.
            if item in types and not (item in profile.rated or profile.picks.get(item)):
                reason["type"] = types[item]
    return {"model_version": snapshot.version, "personal": found.is_personal, "recommendations": entries}


def similar_items(
    snapshot: Snapshot,
    cart: Sequence[str],
    profile: Profile,
    filters: Filters,
    n: int,
    offset: int,
    ruled: RuleFields,
) -> list[ListEntry]:
    catalog = snapshot.catalog
    found = snapshot.model.similar(
        cart, Page(catalog.eligible(filters), n, offset, ruled.rules(catalog), catalog), profile
    )
    return _entries(snapshot, found, ruled.attributes)


def next_questions(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    n: int,
    strategy: Strategy,
    *,
    explore: bool = False,
) -> list[ListEntry]:
    """Return the next items to ask about. With `explore`, the configured share of them are new items."""
    share = snapshot.new_item_share if explore else 0.0
    return _entries(snapshot, snapshot.model.questions(profile, _page(snapshot, filters, n), strategy, share))


def grid(snapshot: Snapshot, profile: Profile, filters: Filters, n: int) -> list[ListEntry]:
    return _entries(snapshot, snapshot.model.grid(profile, _page(snapshot, filters, n)))


def categories(snapshot: Snapshot, filters: Filters, page: PageQuery) -> CategoriesReply:
    stop = page.offset + page.n
    found = snapshot.catalog.category_counts(filters, stop + 1)
    return {
        "categories": [{"name": name, "items": size} for name, size in found[page.offset : stop]],
        "next_offset": stop if len(found) > stop else None,
    }


def worth_asking(snapshot: Snapshot, profile: Profile, filters: Filters) -> bool:
    return snapshot.model.worth_asking(profile, _page(snapshot, filters, 1))


def check_visitor_offset(offset: int) -> None:
    """A page costs as much as all those before it."""
    if offset > MAX_VISITOR_OFFSET:
        raise Forbidden(f"offset: a visitor may skip {MAX_VISITOR_OFFSET:,} items at most.")


def describe(record: ItemRecord) -> ListedItem:
    return {
        "item": record.item,
        "title": record.title,
        "subtitle": record.subtitle,
        "url": record.url,
        "image_url": record.image_url,
        "categories": record.categories,
    }


def entry(record: ItemRecord, score: float, shown: Sequence[str] | None = None) -> ListEntry:
    """`describe` is spelt out again, since this runs for each entry of every list."""
    item, title, subtitle, url, image_url, categories, _, _, _ = record
    listed: ListEntry = {
        "item": item,
        "title": title,
        "subtitle": subtitle,
        "url": url,
        "image_url": image_url,
        "categories": categories,
        "score": score,
    }
    if shown:
        own = record.values()
        listed["attributes"] = {name: own[name] for name in shown if name in own}
    return listed


def warned(
    snapshot: Snapshot,
    filters: Filters,
    ruled: RuleFields = _UNRULED,
    types: Collection[str] = (),
    interests: Collection[str] = (),
) -> Warned:
    """About the names that stand for nothing, which are likely to be misspelt."""
    catalog = snapshot.catalog
    if not (filters.where or filters.categories or types or interests or ruled.names_attributes):
        return {}
    conditions = [each for _, each in ruled.conditions()] + ([filters.where] if filters.where else [])
    categories = {*(filters.categories or ()), *interests, *chain(*map(categories_in, conditions))}
    unknown_types = sorted(set(types) - snapshot.event_types)[:_MOST_WARNINGS]
    unknown_categories = catalog.unknown_categories(categories)[:_MOST_WARNINGS] if categories else []
    warnings = [
        *(f"There is no type of event {name!r}." for name in unknown_types),
        *catalog.attributes.warnings(conditions)[:_MOST_WARNINGS],
        *(f"No listed item has the category {name!r}." for name in unknown_categories),
    ]
    return {"warnings": warnings} if warnings else {}


def _page(snapshot: Snapshot, filters: Filters, n: int) -> Page:
    return Page(snapshot.catalog.eligible(filters), n, catalog=snapshot.catalog)


def _entries(snapshot: Snapshot, ranking: Ranking, shown: Sequence[str] | None = None) -> list[ListEntry]:
    return list(
        map(entry, map(snapshot.catalog.records.__getitem__, ranking.items), ranking.scores, repeat(shown))
    )
