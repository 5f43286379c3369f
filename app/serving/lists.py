"""The entry point of every list: filters become a mask, the version ranks, and items are described."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, cast

from app.core.errors import Forbidden
from app.core.values import from_microseconds
from app.serving.index import Filters
from app.serving.records import ItemRecord
from app.serving.rules import RelationFields, RuleFields
from app.serving.schemas import (
    BoughtItem,
    CategoriesReply,
    ListedItem,
    ListEntry,
    PageQuery,
    Reason,
    Recommendation,
    RecommendationsReply,
    Segment,
    Warned,
)
from app.serving.segments import Segmenting
from app.serving.snapshot import Snapshot
from app.serving.where import Within, categories_in
from models.data.profile import Events, Profile
from models.ranking.onboarding import Strategy
from models.ranking.order import NOTHING, Ranked
from models.version.pages import Page, SharedOrders
from models.version.replies import Ranking, Recommendations

MAX_VISITOR_OFFSET = 1_000

_NO_RULES = RuleFields()
_MOST_WARNINGS = 20  # of each kind


class PageContext(NamedTuple):
    """What a list takes from the other lists of its page, and from the person's earlier visits."""

    taken: Collection[str] = ()
    markdowns: Ranked = NOTHING
    orders: SharedOrders | None = None


ALONE = PageContext()


def recommendations(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    n: int,
    offset: int,
    reasons_from: Collection[str] | None = None,
    rule_fields: RuleFields = _NO_RULES,
    around: PageContext = ALONE,
    *,
    explain: bool = True,
) -> RecommendationsReply:
    """One page of the eligible items, best first. `reasons_from` limits what `because` may name."""
    page = page_of(snapshot, filters, n, offset, rule_fields, around)
    page.may_name = None if not explain else bool if reasons_from is None else reasons_from.__contains__
    found = snapshot.model.recommend(profile, page)
    listed = _with_reasons(snapshot, found, profile, filters, rule_fields)
    return {"model_version": snapshot.version, "personal": found.is_personal, "recommendations": listed}


def segments(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    by: str,
    n: int,
    offset: int,
    rule_fields: RuleFields,
    around: PageContext = ALONE,
    skipped: int = 0,
) -> Iterator[Segment]:
    """The values of `by` that draw the person most, best first, each with this page of its items."""
    catalog, segmenting = snapshot.catalog, Segmenting.of(snapshot.catalog, by)
    page = page_of(snapshot, filters, n, offset, rule_fields, around)
    for number, score, rows, found in snapshot.model.segments(profile, page, segmenting.segments, skipped):
        values = (segmenting.value(number, catalog.record_at(row).values().get(by)) for row in rows)
        if (value := next((each for each in values if each is not None), None)) is not None:
            yield {
                "value": value,
                "score": score,
                "items": _with_reasons(snapshot, found, profile, filters, rule_fields),
            }


def segment_warnings(snapshot: Snapshot, by: str) -> list[str]:
    return snapshot.catalog.attributes.warnings([Within(by)])


def seen(
    snapshot: Snapshot,
    items: Sequence[str],
    filters: Filters,
    n: int,
    offset: int,
    rule_fields: RuleFields,
    around: PageContext,
) -> list[ListEntry]:
    page = page_of(snapshot, filters, n, offset, rule_fields, around)
    return entries(snapshot, snapshot.model.listed(items, page), rule_fields)


def _with_reasons(
    snapshot: Snapshot, found: Recommendations, profile: Profile, filters: Filters, rule_fields: RuleFields
) -> list[Recommendation]:
    catalog, listed = snapshot.catalog, cast(list[Recommendation], entries(snapshot, found, rule_fields))
    events = Events.of(profile.events)
    types = dict(zip(events.items, events.types, strict=True))
    for own, rating, because, interests in zip(
        listed, found.ratings, found.because, found.interests, strict=True
    ):
        own["rating"], own["because"], own["interests"] = rating, [], interests
        for item in because:
            if (named := catalog.named_for(item, filters)) is None:
                continue
            reason: Reason = {"item": named, "title": catalog.records[named].title}
            own["because"].append(reason)
            # A browser may see the reasons that are ratings and picks, so those tell nothing of events.
            if item in types and not (item in profile.rated or profile.picks.get(item)):
                reason["type"] = types[item]
    return listed


def similar_items(
    snapshot: Snapshot,
    cart: Sequence[str],
    profile: Profile,
    filters: Filters,
    n: int,
    offset: int,
    rule_fields: RuleFields,
    related: RelationFields,
    around: PageContext = ALONE,
) -> list[ListEntry]:
    page = page_of(
        snapshot, related.narrowed(filters, snapshot.catalog, cart), n, offset, rule_fields, around
    )
    return entries(snapshot, snapshot.model.similar(cart, page, profile, related.relation), rule_fields)


def buy_again(
    snapshot: Snapshot,
    profile: Profile,
    filters: Filters,
    n: int,
    offset: int,
    rule_fields: RuleFields,
    around: PageContext = ALONE,
) -> list[BoughtItem]:
    found = snapshot.model.buy_again(profile, page_of(snapshot, filters, n, offset, rule_fields, around))
    listed = cast(list[BoughtItem], entries(snapshot, found, rule_fields))
    for own, count, last, due in zip(listed, found.counts, found.last_times, found.due_times, strict=True):
        own["times_bought"], own["last_bought"] = count, from_microseconds(last)
        own["due_at"] = None if due is None else from_microseconds(due)
    return listed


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
    return entries(snapshot, snapshot.model.questions(profile, _page(snapshot, filters, n), strategy, share))


def grid(snapshot: Snapshot, profile: Profile, filters: Filters, n: int) -> list[ListEntry]:
    return entries(snapshot, snapshot.model.grid(profile, _page(snapshot, filters, n)))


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
    """Refuse a visitor a deep page, since a page costs as much as all those before it."""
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
        "group": record.group,
    }


def entries(snapshot: Snapshot, ranking: Ranking, rule_fields: RuleFields = _NO_RULES) -> list[ListEntry]:
    """A ranking as a reply's entries. `describe` is inlined, as this runs for each entry of every list."""
    records = list(map(snapshot.catalog.records.__getitem__, ranking.items))
    listed: list[ListEntry] = [
        {
            "item": item,
            "title": title,
            "subtitle": subtitle,
            "url": url,
            "image_url": image_url,
            "categories": categories,
            "group": group,
            "score": score,
        }
        for (item, title, subtitle, url, image_url, categories, _, _, _, group, _, _, _, _), score in zip(
            records, ranking.scores, strict=True
        )
    ]
    for own, why in zip(listed, ranking.why, strict=False):
        own["why"] = why
    for own, record in zip(listed, records, strict=True) if rule_fields.attributes else ():
        values = record.values()
        own["attributes"] = {name: values[name] for name in rule_fields.attributes or () if name in values}
    return listed


def warned(
    snapshot: Snapshot,
    filters: Filters,
    rule_fields: RuleFields = _NO_RULES,
    types: Collection[str] = (),
    interests: Collection[str] = (),
    further: Sequence[str] = (),
) -> Warned:
    """Warn of attributes, categories and types that nothing has, which are likely to be misspelt."""
    catalog = snapshot.catalog
    if not (
        filters.where or filters.categories or types or interests or further or rule_fields.names_attributes
    ):
        return {}
    conditions = [each for _, each in rule_fields.conditions()] + ([filters.where] if filters.where else [])
    categories = {*(filters.categories or ()), *interests, *chain(*map(categories_in, conditions))}
    unknown_types = sorted(set(types) - snapshot.known_types.names)[:_MOST_WARNINGS]
    unknown_categories = catalog.unknown_categories(categories)[:_MOST_WARNINGS] if categories else []
    warnings = [
        *(f"There is no type of event {name!r}." for name in unknown_types),
        *catalog.attributes.warnings(conditions)[:_MOST_WARNINGS],
        *(f"No listed item has the category {name!r}." for name in unknown_categories),
        *further,
    ]
    return {"warnings": warnings} if warnings else {}


def _page(snapshot: Snapshot, filters: Filters, n: int) -> Page:
    return Page(snapshot.catalog.eligible(filters), n, catalog=snapshot.catalog)


def page_of(
    snapshot: Snapshot, filters: Filters, n: int, offset: int, rule_fields: RuleFields, around: PageContext
) -> Page:
    """What the version is to rank. With named candidates, a series may offer any of its volumes."""
    catalog, in_order = snapshot.catalog, rule_fields.in_order and filters.candidates is None
    rules = rule_fields.rules(catalog)
    if around.taken or around.markdowns is not NOTHING:
        taken = catalog.rows_of(around.taken)
        taken = taken if catalog.products is None else catalog.products.with_siblings(taken)
        rules = replace(rules, taken=taken, markdowns=around.markdowns)
    eligible = catalog.eligible(filters)
    return Page(eligible, n, offset, rules, catalog, bool, rule_fields.grouped, in_order, around.orders)
