"""What a questionnaire shows. A browser sees all of it, so none of it names the user's other ratings."""

from sqlalchemy import Connection

from app.core.values import from_microseconds
from app.questionnaires import store
from app.questionnaires.schemas import MOST_UNKNOWN_CATEGORIES, Page, QuestionnaireState
from app.questionnaires.store import Questionnaire
from app.serving import lists
from app.serving.records import ItemRecord
from app.serving.schemas import ListedItem, ListEntry, RecommendationsReply
from app.serving.snapshot import Snapshot


def state(snapshot: Snapshot, questionnaire: Questionnaire) -> QuestionnaireState:
    question = questionnaire.question
    pending: list[ListEntry] = []
    if question is not None:
        pending.append({**_describe(snapshot, question), "score": questionnaire.question_score})
    unknown = snapshot.catalog.unknown_categories(questionnaire.within.categories or ())
    return {
        "id": questionnaire.id,
        "scale": snapshot.scale_reply,
        "answers": [
            {**_describe(snapshot, item), "rating": answer.rating, "asked": answer.asked}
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


def recommendations(connection: Connection, snapshot: Snapshot, key: str, page: Page) -> RecommendationsReply:
    questionnaire = store.read(connection, key)
    profile = store.read_profile(connection, questionnaire)
    own = {item for item, answer in questionnaire.answers.items() if answer.rating is not None}
    return lists.recommendations(snapshot, profile, questionnaire.within, page.n, page.offset, own)


def _describe(snapshot: Snapshot, item: str) -> ListedItem:
    # Another replica may have taken an answer about an item that this one has yet to load.
    record = snapshot.catalog.records.get(item) or ItemRecord(item, None, None, None, None, (), listed=False)
    return lists.describe(record)
