"""The owner's search, which reads every field of every item, hidden ones too."""

import numpy as np
from sqlalchemy import Connection

from app.catalog import service
from app.catalog.schemas import ItemPage, ItemSearch
from app.serving.index import CatalogIndex, Filters
from app.serving.searching import lexicon_of
from app.serving.snapshot import Snapshot
from models.compute.arrays import Mask
from models.compute.top import best
from models.scorers.text.coverage import Scope
from models.scorers.text.matching import match


def find_items(connection: Connection, snapshot: Snapshot, search: ItemSearch) -> ItemPage:
    """An exact id, then what has all the words, then the ids that hold the text."""
    catalog, lexicon, typed = snapshot.catalog, lexicon_of(snapshot), search.q.strip()
    within, end = _within(connection, catalog, search), search.offset + search.n

    def present(ids: list[str]) -> list[str]:
        passing = within[rows := catalog.positions(ids)] & (rows >= 0)
        return [
            item
            for item, own in zip(ids, passing, strict=True)
            if own and not catalog.records[item].is_deleted
        ]

    exact = present([typed] if typed in catalog.records else [])
    scope = Scope(within, lexicon.index.weights({}, None))
    text = match(search.q, lexicon, scope, within, catalog.positions(exact), in_part=False)
    scores = text.tiers * 100.0 + text.relevance - catalog.ranks_of(text.rows) * 1e-12
    ids, corrected = exact + catalog.ids_at(text.rows[best(scores, end + 1)]), text.corrected
    if corrected or len(text.rows) <= end:
        part = typed.casefold()
        by_id = present(sorted(item for item in list(catalog.records) if part in item.casefold()))
        ids, corrected = (by_id, None) if corrected and by_id else (ids + by_id, corrected)
    ids = list(dict.fromkeys(ids))
    items = service.read_items(connection, ids[search.offset : end])
    return ItemPage(items=items, next_offset=end if len(ids) > end else None, corrected=corrected)


def _within(connection: Connection, catalog: CatalogIndex, search: ItemSearch) -> Mask:
    listed = catalog.eligible(Filters())
    within = np.ones_like(listed) if search.hidden is None else listed != search.hidden
    if search.group is not None:
        members = np.zeros_like(listed)
        members[catalog.rows_of(service.members_of(connection, search.group))] = True
        within &= members
    return within
