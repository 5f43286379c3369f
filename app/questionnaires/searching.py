"""A visitor's search for an item to rate: the closest matches first, and of equal ones the most rated."""

from collections.abc import Collection

from sqlalchemy import Connection

from app.questionnaires import store
from app.questionnaires.schemas import FoundItems, Search
from app.serving import lists, searching
from app.serving.rules import RuleFields
from app.serving.searching import QueryFields, Searcher
from app.serving.snapshot import Snapshot
from models.data.profile import Profile


def search(
    connection: Connection,
    snapshot: Snapshot,
    key: str,
    request: Search,
    public: Collection[str],
    *,
    by_id: bool,
) -> FoundItems:
    """A page of items for the visitor to rate. `public` are the attributes that anyone may see."""
    questionnaire = store.read(connection, key)
    own = {item: each.rating for item, each in questionnaire.answers.items() if each.rating is not None}
    rated = store.read_profile(connection, questionnaire).rated.keys()
    filters = questionnaire.within.without(rated - own.keys() if request.rated else rated)
    n, asked, corrected = request.limit or request.n, QueryFields(query=request.q), None
    if asked.has_text:
        offered = {*public, *(questionnaire.rule_fields.attributes or ())}
        searcher = Searcher(questionnaire.within, {}, offered, "all" if by_id else "none", in_part=False)
        results = searching.search(
            snapshot, Profile(), searcher, asked, (filters, n, request.offset), RuleFields()
        )
        found, corrected = results["items"], results["corrected"]
    else:
        found = lists.next_questions(snapshot, Profile(), filters, request.offset + n, "popular")[
            request.offset :
        ]
    return {"items": [{**each, "rating": own.get(each["item"])} for each in found], "corrected": corrected}
