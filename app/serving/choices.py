"""For someone who is writing a rule: the catalogue's attributes and values, and how many items match."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StrictBool

from app.catalog.attributes import CATEGORIES, Scalar
from app.core.values import MAX_N, Id, Request
from app.serving.index import CatalogIndex, Filters
from app.serving.keys import Kind, key_of
from app.serving.rules import Where
from app.serving.schemas import FilterFields
from app.serving.where import parse
from models.data.vocabulary import UNKNOWN
from models.scorers.text.analysis import fold

MOST_ENTRIES = 1_000_000  # of one attribute; more are sampled
MOST_VALUES = 20_000  # the commonest are searched
MOST_KEYS = 10 * MOST_VALUES  # that one search works out, since an item may hold a long list

State = Literal["passing", "filtered", "blank", "hidden", "unknown"]


class Attribute(BaseModel):
    name: str
    kinds: list[Kind] = Field(description="Those of its values.")


class Attributes(BaseModel):
    attributes: list[Attribute] = Field(description="The commonest first.")
    more: bool


class AttributeValues(BaseModel):
    values: list[Scalar] = Field(description="The commonest first.")
    more: bool = Field(description="Whether others match, or were too rare to be searched.")


def attributes(catalog: CatalogIndex, words: str, n: int) -> Attributes:
    kinds, sizes = defaultdict[str, list[Kind]](list), defaultdict[str, int](int)
    for (name, kind), column in catalog.attributes.columns.items():
        kinds[name].append(kind)
        sizes[name] += column.size
    wanted = fold(words)
    names = sorted((name for name in kinds if wanted in fold(name)), key=lambda name: (-sizes[name], name))
    found = [Attribute(name=name, kinds=sorted(kinds[name])) for name in names[:n]]
    return Attributes(attributes=found, more=len(names) > n)


def attribute_values(catalog: CatalogIndex, name: str, words: str, n: int) -> AttributeValues:
    """The values that hold these words. An exact match comes first, or commoner ones could hide it."""
    values, is_whole = _categories(catalog) if name == CATEGORIES else _values(catalog, name)
    wanted = fold(words)
    matching = (each for each in values if wanted in fold(str(each)))
    found = sorted(matching if wanted else islice(matching, n + 1), key=lambda own: fold(str(own)) != wanted)
    return AttributeValues(values=found[:n], more=len(found) > n or not is_whole)


def _categories(catalog: CatalogIndex) -> tuple[Iterator[Scalar], bool]:
    found = catalog.category_counts(Filters(), MOST_VALUES + 1)
    return (name for name, _ in found), len(found) <= MOST_VALUES


def _values(catalog: CatalogIndex, name: str) -> tuple[Iterator[Scalar], bool]:
    """The commonest first, and whether they are all. A key does not tell its text, so an item is asked."""
    shown = catalog.eligible(Filters())
    if catalog.products is not None:  # a hidden size counts for its product
        shown = np.isin(catalog.products.labels, catalog.products.labels[shown], kind="table")
    commonest: list[tuple[int, Kind, int, int]] = []
    is_whole = True
    for (own, kind), column in catalog.attributes.columns.items():
        if own != name or kind == "empty list":
            continue
        entries, step = column.entries(), -(-column.size // MOST_ENTRIES)
        taken = np.arange(len(entries.rows) // step) * step
        taken += np.random.default_rng(0).integers(step, size=len(taken))  # or lists could keep in step
        rows, keys = entries.rows[taken], entries.keys[taken]
        rows, keys = rows[shown[rows]], keys[shown[rows]]
        keys, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        top = np.argsort(-counts, kind="stable")[:MOST_VALUES]
        commonest += zip(
            (-step * counts[top]).tolist(),
            [kind] * len(top),
            rows[firsts[top]].tolist(),
            keys[top].tolist(),
            strict=True,
        )
        is_whole &= step == 1 and len(keys) <= MOST_VALUES

    def read() -> Iterator[Scalar]:
        known: dict[tuple[Kind, int], Scalar] = {}
        for _, kind, row, key in sorted(commonest):
            if (kind, key) not in known and len(known) < MOST_KEYS:
                value = catalog.record_at(row).values().get(name, [])
                known.update((key_of(each), each) for each in (value if isinstance(value, list) else [value]))
            if (kind, key) in known:  # unless the item has changed since
                yield known[kind, key]

    return read(), is_whole


class CountRequest(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"filters": {"where": {"stock": {"gt": 0}}}}]})

    public: StrictBool = Field(default=False, description="Whether the list is a public placement's.")
    filters: FilterFields = Field(default_factory=FilterFields)
    rule: Where | None = None
    own_values: StrictBool = Field(
        default=False,
        description="Whether `rule` ignores a group's hidden members, as burying and `at_most` do.",
    )
    items: Annotated[list[Id], Field(max_length=MAX_N, fail_fast=True)] = Field(
        default_factory=list, description="Items to tell the state of, such as pins."
    )


class ItemState(BaseModel):
    item: str
    title: str | None
    state: State = Field(description="`blank` has no title or image to show. `hidden` may be deleted.")


class ItemCounts(BaseModel):
    listed: int = Field(description="How many items a list without filters could hold.")
    passing: int = Field(description="How many of those pass `filters`.")
    matching: int = Field(description="How many of those match `rule`.")
    items: list[ItemState]


def count_items(catalog: CatalogIndex, asked: CountRequest) -> ItemCounts:
    """Count by the same masks that make a list."""
    listed = catalog.eligible(Filters(for_visitors=asked.public))
    matching = passing = catalog.eligible(asked.filters.filters()._replace(for_visitors=asked.public))
    if asked.rule is not None:
        matching = passing & (catalog.matching if asked.own_values else catalog.passing)(parse(asked.rule))

    def described(item: str, row: int) -> ItemState:
        if row == UNKNOWN or (record := catalog.records.get(item)) is None:
            return ItemState(item=item, title=None, state="unknown")
        unlisted: State = "blank" if record.listed else "hidden"
        state: State = "passing" if passing[row] else "filtered" if listed[row] else unlisted
        return ItemState(item=item, title=record.title, state=state)

    return ItemCounts(
        listed=int(np.count_nonzero(listed)),
        passing=int(np.count_nonzero(passing)),
        matching=int(np.count_nonzero(matching)),
        items=list(map(described, asked.items, catalog.positions(asked.items).tolist())),
    )
