"""A visitor's search for an item to rate: the closest matches first, and of equal ones the most rated."""

from sqlalchemy import ColumnElement, Connection, select

from app.catalog.search import Match, Query
from app.catalog.tables import items
from app.questionnaires import store
from app.questionnaires.schemas import FoundItem, Search
from app.serving import lists
from app.serving.index import Filters
from app.serving.schemas import ListEntry
from app.serving.snapshot import Snapshot
from models.data.profile import Profile

_LARGE_CATALOG, _FAMOUS = 20_000, 2_000


def search(
    connection: Connection, snapshot: Snapshot, key: str, request: Search, *, by_id: bool
) -> list[FoundItem]:
    questionnaire = store.read(connection, key)
    own = {item: each.rating for item, each in questionnaire.answers.items() if each.rating is not None}
    rated = store.read_profile(connection, questionnaire).rated.keys()
    filters = questionnaire.within.without(rated - own.keys() if request.rated else rated)
    end, query = request.offset + (request.limit or request.n), Query(request.q, by_id)
    found: list[ListEntry] = []
    for group in _matches(connection, snapshot, filters, query, end) if query.words else [filters.candidates]:
        if len(found) < end:
            own_filters = filters.without(each["item"] for each in found)._replace(candidates=group)
            found += _best_known(snapshot, own_filters, end - len(found))
    return [{**each, "rating": own.get(each["item"])} for each in found[request.offset :]]


def _matches(
    connection: Connection, snapshot: Snapshot, filters: Filters, query: Query, n: int
) -> list[frozenset[str]]:
    """Return matching ids, grouped by `Match`, that include the best n.

    In a large catalogue, searching the most rated items is often enough.
    """

    def matching(*conditions: ColumnElement[bool]) -> dict[str, int]:
        found = select(items.c.id, query.match_rank()).where(query.matches(), *conditions)
        return dict(connection.execute(found).all())

    if len(snapshot.catalog.records) > _LARGE_CATALOG:
        famous = [each["item"] for each in _best_known(snapshot, filters, _FAMOUS)]
        found = matching(items.c.id.in_(famous))
        is_enough = len(famous) < _FAMOUS or sum(match < Match.ANYWHERE for match in found.values()) >= n
        found = found | matching(query.is_exact()) if is_enough else matching()
    else:
        found = matching()
    groups = [frozenset(item for item, own in found.items() if own == match) for match in Match]
    return [
        group if filters.candidates is None else group.intersection(filters.candidates)
        for group in groups
        if group
    ]


def _best_known(snapshot: Snapshot, filters: Filters, n: int) -> list[ListEntry]:
    return lists.next_questions(snapshot, Profile(), filters, n, "popular")
