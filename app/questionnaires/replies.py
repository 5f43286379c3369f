"""What a questionnaire shows. A browser sees all of it, so none of it names the user's other ratings."""

from sqlalchemy import Connection, select

from app.catalog.service import fold
from app.catalog.tables import items
from app.inference import service as inference
from app.inference.live import Snapshot
from app.inference.service import Reply
from app.inference.shelf import Card, Filters
from app.questionnaires import store
from app.questionnaires.schemas import Page, Search
from app.questionnaires.store import Questionnaire
from app.values import from_microseconds
from models.data.profile import Profile

_LARGE_CATALOG, _FAMOUS = 20_000, 2_000


def state(snapshot: Snapshot, questionnaire: Questionnaire) -> Reply:
    question = questionnaire.question
    pending = [] if question is None else [_entry(snapshot, question, questionnaire.question_score)]
    return {
        "id": questionnaire.id,
        "scale": snapshot.scale_reply,
        "answers": [
            {**_entry(snapshot, item, 0), "rating": answer.rating, "asked": answer.asked}
            for item, answer in questionnaire.answers.items()
        ],
        "questions": pending,
        "progress": len(questionnaire.answers) / questionnaire.max_questions if pending else 1.0,
        "done": not pending,
        "max_questions": questionnaire.max_questions,
        "model_version": snapshot.version,
        "expires_at": from_microseconds(questionnaire.expires_at),
    }


def recommendations(connection: Connection, snapshot: Snapshot, key: str, page: Page) -> Reply:
    questionnaire = store.read(connection, key)
    profile = store.read_profile(connection, questionnaire)
    own = {item for item, answer in questionnaire.answers.items() if answer.rating is not None}
    found = inference.recommendations(snapshot, profile, questionnaire.within, page.n, page.offset, own)
    return {"model_version": snapshot.version, "recommendations": found}


def search(connection: Connection, snapshot: Snapshot, key: str, request: Search) -> Reply:
    """The eligible items that match, best known first."""
    questionnaire = store.read(connection, key)
    filters = questionnaire.within.without(store.read_profile(connection, questionnaire).rated)
    end = request.offset + (request.limit or request.n)
    if words := set(fold(request.q).split()):
        filters = filters._replace(candidates=_matches(connection, snapshot, filters, words, end))
    return {"items": _best_known(snapshot, filters, end)[request.offset :]}


def _matches(
    connection: Connection, snapshot: Snapshot, filters: Filters, words: set[str], n: int
) -> frozenset[str]:
    """They include the n best known. Of a large catalogue, the few best known often hold enough."""
    query = select(items.c.id).where(*(items.c.search_text.contains(word, autoescape=True) for word in words))
    if len(snapshot.shelf.cards) > _LARGE_CATALOG:
        famous = [each["item"] for each in _best_known(snapshot, filters, _FAMOUS)]
        found = frozenset(connection.scalars(query.where(items.c.id.in_(famous))))
        if len(found) >= n or len(famous) < _FAMOUS:
            return found
    found = frozenset(connection.scalars(query))
    return found if filters.candidates is None else found & filters.candidates


def _best_known(snapshot: Snapshot, filters: Filters, n: int) -> list[Reply]:
    return inference.next_questions(snapshot, Profile(), filters, n, "popular")


def _entry(snapshot: Snapshot, item: str, score: float) -> Reply:
    # Another replica may have taken an answer about an item that this one has yet to load.
    card = snapshot.shelf.cards.get(item) or Card(item, None, None, None, None, (), listed=False)
    return inference.entry(card, score)
