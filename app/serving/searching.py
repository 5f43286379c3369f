"""Searches. Their text becomes matches, as filters become a mask, and the rest is as in every list."""

from collections.abc import Collection, Mapping
from typing import Annotated, Literal, NamedTuple, cast

from pydantic import Field
from typing_extensions import TypedDict

from app.catalog.attributes import CATEGORIES, MAX_ATTRIBUTES, Name
from app.catalog.schemas import MAX_QUERY_LENGTH, Corrected
from app.core.values import MAX_N, STORABLE, Number, Request
from app.serving import lists
from app.serving.facets import Facets, FacetValue
from app.serving.index import CatalogIndex, Filters
from app.serving.lists import ALONE, PageContext
from app.serving.records import ItemRecord
from app.serving.rules import RuleFields
from app.serving.schemas import ListEntry
from app.serving.snapshot import Snapshot
from app.serving.where import Within
from models.compute.arrays import NO_ROWS, Mask
from models.data.profile import Profile
from models.data.query import PART, Matches
from models.ranking.products import size_of
from models.scorers.text.coverage import Scope
from models.scorers.text.index import WEIGHTS, WordIndex
from models.scorers.text.matching import match
from models.scorers.text.words import Lexicon

MAX_FACETS, MAX_WEIGHT = 10, 10


class QueryFields(Request):
    query: Annotated[str, Field(max_length=MAX_QUERY_LENGTH), STORABLE] = Field(
        default="", description="What was typed. No character is special. Empty gives the ordinary list."
    )
    facets: Annotated[list[Name], Field(max_length=MAX_FACETS, fail_fast=True)] | None = Field(
        default=None, description="Attributes, or `categories`, whose values are counted among all matches."
    )
    values_each: int = Field(
        default=100, ge=1, le=MAX_N, strict=True, description="How many of a facet's commonest values."
    )

    @property
    def has_text(self) -> bool:
        return bool(self.query.strip())


class WeightFields(Request):
    weights: (
        Annotated[dict[Name, Annotated[Number, Field(ge=0, le=MAX_WEIGHT)]], Field(max_length=MAX_ATTRIBUTES)]
        | None
    ) = Field(
        default=None,
        description="How much a word counts in `title` (1), `subtitle` (0.8), `categories` (0.7), "
        "`description` (0.5) or an attribute (0.7). At 0 it is not searched.",
    )


Total = Annotated[int, Field(description="How many entries there are on all pages.")]
FacetCounts = Annotated[dict[str, list[FacetValue]], Field(description="The commonest values first.")]


class Results(TypedDict):
    items: list[ListEntry]
    total: Total
    facets: FacetCounts
    corrected: Corrected


class Searcher(NamedTuple):
    """What somebody may search in. Nothing else has a say in their matches, counts and corrections."""

    within: Filters = Filters()
    weights: Mapping[str, float] = {}
    offered: Collection[str] | None = None  # the attributes that they see, if they do not see all fields
    ids: Literal["all", "seen", "none"] = "all"  # "seen" is for visitors, who mostly mean a number as a word
    in_part: bool = True  # whether an item that lacks some words may match


def search(
    snapshot: Snapshot,
    profile: Profile,
    searcher: Searcher,
    asked: QueryFields,
    page: tuple[Filters, int, int],
    rule_fields: RuleFields,
    around: PageContext = ALONE,
) -> Results:
    """One page of results. `page` has filters that narrow the searcher's, a size and an offset."""
    catalog, filters, wanted = snapshot.catalog, page[0], lists.page_of(snapshot, *page, rule_fields, around)
    text = _matches(snapshot, searcher, asked.query, wanted.eligible) if asked.has_text else None
    found = snapshot.model.search(profile, wanted, text)
    facets = Facets(catalog, found.rows, filters, grouped=rule_fields.grouped) if asked.facets else None
    return {
        "items": lists.entries(snapshot, found, rule_fields),
        "total": facets.total
        if facets
        else size_of(found.rows, catalog.products if rule_fields.grouped else None),
        "facets": {name: facets.of(name, asked.values_each) for name in asked.facets or () if facets},
        "corrected": text.corrected if text else None,
    }


def warnings(catalog: CatalogIndex, asked: QueryFields, weighed: WeightFields) -> list[str]:
    names = (
        *(asked.facets or ()),
        *(each for each in weighed.weights or () if each not in (*WEIGHTS, "series")),
    )
    return catalog.attributes.warnings(map(Within, names))


def lexicon_of(snapshot: Snapshot) -> Lexicon:
    return Lexicon(cast(WordIndex, snapshot.catalog.text), snapshot.synonyms)


def warm_up_search() -> None:
    """Run one small search, so that no request waits for a kernel to compile."""
    records = [
        ItemRecord(each, "salt road", None, None, None, (each,), each < "c", group="g") for each in "abc"
    ]
    snapshot = Snapshot(catalog=CatalogIndex(text=WordIndex()).updated(records))
    asked = QueryFields(query="saltroad raod", facets=[CATEGORIES])
    search(snapshot, Profile(), Searcher(), asked, (Filters(where=Within(CATEGORIES)), 1, 0), RuleFields())


def _matches(snapshot: Snapshot, searcher: Searcher, text: str, eligible: Mask) -> Matches:
    catalog, lexicon, offered = snapshot.catalog, lexicon_of(snapshot), searcher.offered
    weights = lexicon.index.weights(searcher.weights, offered)
    scope, typed = Scope(catalog.eligible(searcher.within), weights), text.strip()
    if (stand_ins := catalog.stand_ins(searcher.within.for_visitors)) is not None:
        scope = scope._replace(
            stand_ins=stand_ins, members=stand_ins.is_member & catalog.members(searcher.within)
        )
    named = NO_ROWS if searcher.ids == "none" else catalog.rows_of({typed, typed.upper(), typed.lower()})
    named = named if searcher.ids == "all" else named[scope.rows[named]]  # a hidden member's id is not seen
    if searcher.ids == "seen" and typed.isdigit() and len(named):
        found = match(text, lexicon, scope, scope.rows, in_part=searcher.in_part)
        named = NO_ROWS if (found.tiers > PART).any() else named
    return match(text, lexicon, scope, eligible, named, in_part=searcher.in_part)
