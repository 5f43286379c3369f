"""Starting, answering, undoing and linking questionnaires. Each is one transaction, and safe to repeat."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from app.database import Database
from app.errors import AlreadyLinked, BadField, TooLarge
from app.inference.live import Snapshot
from app.inference.schemas import Answer
from app.questionnaires import store
from app.questionnaires.asking import is_offered, is_settled, settle
from app.questionnaires.linking import hand_over, take_back
from app.questionnaires.schemas import MAX_ANSWERS, StartRequest
from app.questionnaires.store import Questionnaire, StoredAnswer
from app.questionnaires.tokens import hash_of, new_token
from app.ratings.scale import check_on_scale, required_scale
from app.state import lock_state, read_state
from app.values import now


def start(
    connection: Connection, snapshot: Snapshot, request: StartRequest, days: int
) -> tuple[Questionnaire, str]:
    """A new questionnaire, and its token."""
    token, expires_at = new_token(days)
    filters = request.model_dump(include={"candidates", "exclude", "categories"})
    started = Questionnaire(
        uuid.uuid4().hex, hash_of(token), expires_at, filters, request.max_questions, created_at=now()
    )
    if request.user is not None:
        started.user_id, started.linked_at = request.user, started.created_at
    settle(snapshot, started, store.read_profile(connection, started))
    store.add(connection, started)
    return started, token


def resume(database: Database, snapshot: Snapshot, key: str) -> Questionnaire:
    """Read a questionnaire. This writes only if its question has to be replaced."""
    with database.read() as connection:
        questionnaire = store.read(connection, key)
        if is_settled(snapshot, questionnaire, store.read_profile(connection, questionnaire)):
            return questionnaire
    with database.write() as connection:
        return _settle_and_save(connection, snapshot, store.lock(connection, key))


def answer(connection: Connection, snapshot: Snapshot, key: str, given: Sequence[Answer]) -> Questionnaire:
    questionnaire = store.lock(connection, key)
    _check_scale(connection, [each.rating for each in given])
    changed = _changes(snapshot, questionnaire, given)
    if len(questionnaire.answers.keys() | changed.keys()) > MAX_ANSWERS:
        raise TooLarge(f"A questionnaire holds at most {MAX_ANSWERS:,} answers.")
    user = questionnaire.user_id
    for item, rating in changed.items():
        before = questionnaire.answers.pop(item, None)
        if before is not None and user is not None:
            take_back(connection, user, before)
        questionnaire.answers[item] = _record(questionnaire, item, rating, before)
    recorded = [questionnaire.answers[item] for item in changed]
    if recorded:
        questionnaire.question = None
    if user is not None:
        hand_over(connection, user, recorded)
    return _settle_and_save(connection, snapshot, questionnaire, recorded)


def undo(connection: Connection, snapshot: Snapshot, key: str, item: str) -> Questionnaire:
    questionnaire = store.lock(connection, key)
    if undone := questionnaire.answers.pop(item, None):
        store.remove_answer(connection, key, item)
        if questionnaire.user_id is not None:
            take_back(connection, questionnaire.user_id, undone)
        if undone.question is not None:
            questionnaire.question, questionnaire.question_score = undone.question, undone.question_score
        questionnaire.done_at = None  # whether it is done is decided anew
    return _settle_and_save(connection, snapshot, questionnaire)


def link(connection: Connection, snapshot: Snapshot, key: str, user: str) -> Questionnaire:
    lock_state(connection)  # before the questionnaire, the order that every writer of ratings keeps
    questionnaire = store.lock(connection, key)
    given: list[StoredAnswer] = []
    if questionnaire.user_id is None:
        given = list(questionnaire.answers.values())
        _check_scale(connection, [each.rating for each in given])
        questionnaire.user_id, questionnaire.linked_at = user, now()
        hand_over(connection, user, given)
    elif questionnaire.user_id != user:
        raise AlreadyLinked("The questionnaire belongs to another user. Start a new one for this user.")
    return _settle_and_save(connection, snapshot, questionnaire, given)


def replace_token(connection: Connection, key: str, days: int) -> tuple[Questionnaire, str]:
    token, expires_at = new_token(days)
    questionnaire = replace(store.lock(connection, key), token_hash=hash_of(token), expires_at=expires_at)
    store.save(connection, questionnaire)
    return questionnaire, token


def _check_scale(connection: Connection, ratings: Sequence[float | None]) -> None:
    if any(rating is not None for rating in ratings):
        check_on_scale(required_scale(read_state(connection)), ratings, "answers")


def _changes(
    snapshot: Snapshot, questionnaire: Questionnaire, given: Sequence[Answer]
) -> dict[str, float | None]:
    """The answers that differ from the stored ones. The last one wins, but null never replaces a rating."""
    stored = {item: each.rating for item, each in questionnaire.answers.items()}
    latest = dict(stored)
    for index, each in enumerate(given):
        # A question that was hidden while on the screen may still be answered.
        was_shown = each.item in stored or each.item == questionnaire.question
        if not (was_shown or is_offered(snapshot, questionnaire, each.item)):
            raise BadField(f"answers[{index}].item", "this questionnaire has no such item to rate")
        if each.rating is not None or each.item not in latest:
            latest[each.item] = each.rating
    return {item: rating for item, rating in latest.items() if item not in stored or stored[item] != rating}


def _record(
    questionnaire: Questionnaire, item: str, rating: float | None, before: StoredAnswer | None
) -> StoredAnswer:
    # Times rise even if a replica's clock is behind, because they are also the answers' order.
    time = questionnaire.answered_at = max(now(), (questionnaire.answered_at or 0) + 1)
    if before is not None:
        return StoredAnswer(item, rating, before.asked, time, before.question, before.question_score)
    if rating is None and item != questionnaire.question:
        return StoredAnswer(item, None, True, time, item, 0.0)  # nobody volunteers "don't know"
    asked = item == questionnaire.question
    return StoredAnswer(item, rating, asked, time, questionnaire.question, questionnaire.question_score)


def _settle_and_save(
    connection: Connection,
    snapshot: Snapshot,
    questionnaire: Questionnaire,
    changed: Sequence[StoredAnswer] = (),
) -> Questionnaire:
    settle(snapshot, questionnaire, store.read_profile(connection, questionnaire))
    store.save(connection, questionnaire, changed)
    return questionnaire
