"""What a questionnaire shows. A browser sees all of it, so none of it names the user's other ratings."""

from sqlalchemy import Connection

from app.core.values import from_microseconds
from app.questionnaires import store
from app.questionnaires.schemas import MOST_UNKNOWN_CATEGORIES, Page
from app.questionnaires.store import Questionnaire
from app.serving import service as inference
from app.serving.index import ItemRecord
from app.serving.live import Snapshot
from app.serving.service import Reply


def state(snapshot: Snapshot, questionnaire: Questionnaire) -> Reply:
    question = questionnaire.question
    pending = [] if question is None else [_entry(snapshot, question, questionnaire.question_score)]
    unknown = snapshot.catalog.unknown_categories(questionnaire.within.categories or ())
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
        "unknown_categories": unknown[:MOST_UNKNOWN_CATEGORIES],
        "model_version": snapshot.version,
        "expires_at": from_microseconds(questionnaire.expires_at),
    }


def recommendations(connection: Connection, snapshot: Snapshot, key: str, page: Page) -> Reply:
    questionnaire = store.read(connection, key)
    profile = store.read_profile(connection, questionnaire)
    own = {item for item, answer in questionnaire.answers.items() if answer.rating is not None}
    found = inference.recommendations(snapshot, profile, questionnaire.within, page.n, page.offset, own)
    return {"model_version": snapshot.version, "recommendations": found}


def _entry(snapshot: Snapshot, item: str, score: float) -> Reply:
    # Another replica may have taken an answer about an item that this one has yet to load.
    record = snapshot.catalog.records.get(item) or ItemRecord(item, None, None, None, None, (), listed=False)
    return inference.entry(record, score)
