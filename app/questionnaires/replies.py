"""What a questionnaire shows. A browser sees all of it, so none of it names the user's other ratings."""

from typing import cast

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
    flow, question = questionnaire.flow, questionnaire.question
    shown = flow.screen if question is None else {question: questionnaire.question_score}
    pending = [
        cast(ListEntry, {**_describe(snapshot, item), "score": score}) for item, score in shown.items()
    ]
    unknown = snapshot.catalog.unknown_categories({*(questionnaire.within.categories or ()), *flow.interests})
    return {
        "id": questionnaire.id,
        "scale": snapshot.scale_reply,
        "answers": [
            {**_describe(snapshot, item), "rating": answer.rating, "asked": answer.asked}
            for item, answer in questionnaire.answers.items()
        ],
        "questions": pending,
        "progress": _progress(questionnaire),
        "done": flow.step is None,
        "steps": flow.steps,
        "step": flow.step,
        "interests": flow.interests,
        "picks": [{**_describe(snapshot, item), "picked": picked} for item, picked in flow.picks.items()],
        "ticks": [_describe(snapshot, item) for item in flow.ticks],
        "skipped": flow.skipped,
        "screens": len(flow.answered),
        "max_screens": flow.max_screens,
        "max_questions": questionnaire.max_questions,
        "unknown_categories": unknown[:MOST_UNKNOWN_CATEGORIES],
        "model_version": snapshot.version,
        "expires_at": from_microseconds(questionnaire.expires_at),
    }


def recommendations(connection: Connection, snapshot: Snapshot, key: str, page: Page) -> RecommendationsReply:
    questionnaire = store.read(connection, key)
    profile = store.read_profile(connection, questionnaire)
    own = {item for item, answer in questionnaire.answers.items() if answer.rating is not None}
    own |= {item for item, is_picked in questionnaire.flow.picks_and_ticks.items() if is_picked}
    found = lists.recommendations(
        snapshot, profile, questionnaire.within, page.n, page.offset, own, questionnaire.rule_fields
    )
    if questionnaire.user_id is not None:
        for entry in found["recommendations"]:
            entry["interests"] = [name for name in entry["interests"] if name in questionnaire.flow.interests]
    return found


def _progress(questionnaire: Questionnaire) -> float:
    """The share of all screens and questions that lie behind. The interests are one screen."""
    flow = questionnaire.flow
    if flow.step is None:
        return 1.0
    sizes = {"interests": 1, "grid": flow.max_screens, "rating": questionnaire.max_questions}
    within = {"interests": 0, "grid": len(flow.answered), "rating": len(questionnaire.answers)}[flow.step]
    before = sum(sizes[step] for step in flow.steps[: flow.steps.index(flow.step)])
    return (before + within) / sum(sizes[step] for step in flow.steps)


def _describe(snapshot: Snapshot, item: str) -> ListedItem:
    # Another replica may have taken an answer about an item that this one has yet to load.
    record = snapshot.catalog.records.get(item) or ItemRecord(item, None, None, None, None, (), listed=False)
    return lists.describe(record)
