"""What a questionnaire shows. A browser sees all of it, so none of it names the user's other ratings."""

from dataclasses import replace

from sqlalchemy import Connection, select

from app.catalog.service import fold
from app.catalog.tables import items
from app.inference import service as inference
from app.inference.live import Snapshot
from app.inference.service import Reply
from app.inference.shelf import Card
from app.questionnaires import store
from app.questionnaires.schemas import Page, Search
from app.questionnaires.store import Questionnaire
from app.values import from_microseconds
from models.data.profile import Profile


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
    filters = questionnaire.within
    rated = store.read_profile(connection, questionnaire).rated
    filters = replace(filters, exclude=filters.exclude.union(rated))
    if words := set(fold(request.q).split()):
        conditions = (items.c.search_text.contains(word, autoescape=True) for word in words)
        matches = frozenset(connection.scalars(select(items.c.id).where(*conditions)))
        allowed = matches if filters.candidates is None else matches & filters.candidates
        filters = replace(filters, candidates=allowed)
    end = request.offset + (request.limit or request.n)
    return {"items": inference.next_questions(snapshot, Profile(), filters, end, "popular")[request.offset :]}


def _entry(snapshot: Snapshot, item: str, score: float) -> Reply:
    # Another replica may have taken an answer about an item that this one has yet to load.
    card = snapshot.shelf.cards.get(item) or Card(item, None, None, None, None, (), listed=False)
    return inference.entry(card, score)
