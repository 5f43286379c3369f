"""Starting, answering, undoing and linking questionnaires. All are safe to repeat.

Each is one short transaction. The next question is chosen after it, by `asking.settled`.
"""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy

from sqlalchemy import Connection

from app.core.access.tokens import hash_token
from app.core.database import Database
from app.core.errors import AlreadyLinked, BadField, TooLarge
from app.core.state import lock_state, read_state
from app.core.values import now
from app.events.locks import hold_off_merges
from app.events.merges import resolve_user
from app.questionnaires import store
from app.questionnaires.asking import settle
from app.questionnaires.filters import filters_to_store
from app.questionnaires.flow import Flow, Step
from app.questionnaires.linking import copy_to_user, remove_from_user
from app.questionnaires.schemas import (
    MAX_ANSWERS,
    MAX_VISITOR_CHANGES,
    MOST_UNKNOWN_CATEGORIES,
    AnswersRequest,
    StartRequest,
    Tick,
)
from app.questionnaires.store import Questionnaire, StoredAnswer
from app.questionnaires.tokens import new_token
from app.ratings.picks import write_picks
from app.ratings.scale import check_on_scale, required_scale
from app.serving.index import CatalogIndex
from app.serving.schemas import MAX_INTERESTS, Answer
from app.serving.snapshot import Snapshot
from app.traits.service import offer_traits, write_traits


def start(
    database: Database, snapshot: Snapshot, request: StartRequest, days: int, *, is_public: bool
) -> tuple[Questionnaire, str]:
    """A new questionnaire, and its token."""
    token, expires_at = new_token(days)
    filters = filters_to_store(request, snapshot.catalog if is_public else None)
    started = Questionnaire(
        uuid.uuid4().hex, hash_token(token), expires_at, filters, request.max_questions, created_at=now()
    )
    started.flow = Flow(list(dict.fromkeys(request.steps or _default_steps(snapshot))), request.max_screens)
    started.flow.interests = _interests_to_store(request.interests, snapshot.catalog)
    started.traits = request.traits or None
    if request.user is not None:
        offer_traits(database, {request.user: request.traits})
        started.linked_at = started.created_at
        with database.read() as connection:
            _give_to(connection, started, request.user)
    settle(database, snapshot, started)
    with database.write() as connection:
        if request.user is not None:
            if started.flow.interests:
                lock_state(connection)
            hold_off_merges(connection)
            _give_to(connection, started, request.user)
            if started.flow.interests:
                _copy_picks(connection, started)
        store.add(connection, started)
    return started, token


def answer(
    connection: Connection,
    snapshot: Snapshot,
    questionnaire: Questionnaire,
    request: AnswersRequest,
    *,
    is_visitor: bool,
) -> None:
    given = request.answers
    with _changing_flow(connection, questionnaire):
        _answer_steps(snapshot, questionnaire, request)
    _check_scale(connection, [each.rating for each in given])
    changed = _changes(snapshot, questionnaire, given)
    if len(questionnaire.answers.keys() | changed.keys()) > MAX_ANSWERS:
        raise TooLarge(f"A questionnaire holds at most {MAX_ANSWERS:,} answers.")
    if is_visitor and len(changed) > MAX_VISITOR_CHANGES:
        raise TooLarge(f"A token gives or changes at most {MAX_VISITOR_CHANGES} answers in one request.")
    earlier = {item: questionnaire.answers.pop(item) for item in changed if item in questionnaire.answers}
    recorded = [_record(questionnaire, item, rating, earlier.get(item)) for item, rating in changed.items()]
    if recorded:
        questionnaire.answers |= {each.item_id: each for each in recorded}
        questionnaire.question = None
    if questionnaire.user_id is not None:
        remove_from_user(connection, questionnaire.user_id, list(earlier.values()))
        copy_to_user(connection, questionnaire.user_id, recorded, replacing=not questionnaire.token_is_merged)
    store.save(connection, questionnaire, recorded)


def undo(connection: Connection, questionnaire: Questionnaire, item: str) -> None:
    has_pick = item in questionnaire.flow.picks and item not in questionnaire.flow.unrated
    if undone := questionnaire.answers.pop(item, None):
        questionnaire.withdrawn.add(item)
        if questionnaire.user_id is not None:
            remove_from_user(connection, questionnaire.user_id, [undone])
        if undone.question is not None:
            questionnaire.question, questionnaire.question_score = undone.question, undone.question_score
        questionnaire.done_at = None  # whether it is done is decided anew
        if undone.asked or "rating" not in questionnaire.flow.skipped:
            questionnaire.flow.reopen("rating")
        if has_pick:
            questionnaire.flow.unrated.append(item)  # or a repeat of this request would take the pick too
    elif has_pick:
        with _changing_flow(connection, questionnaire) as flow:
            flow.undo_pick(item)
    store.save(connection, questionnaire)


def undo_screens(
    connection: Connection, questionnaire: Questionnaire, number: int, *, keep_ticks: bool
) -> None:
    with _changing_flow(connection, questionnaire) as flow:
        flow.undo_screens(number, keep_ticks=keep_ticks)
    store.save(connection, questionnaire)


def undo_interests(connection: Connection, questionnaire: Questionnaire) -> None:
    with _changing_flow(connection, questionnaire) as flow:
        flow.interests = []
        flow.reopen("interests")
    store.save(connection, questionnaire)


def link(connection: Connection, questionnaire: Questionnaire, user: str) -> list[StoredAnswer]:
    """Link a questionnaire to a user. Return the answers dropped as no longer on the scale."""
    state = read_state(connection)
    if questionnaire.user_id == resolve_user(connection, user):
        return []
    if questionnaire.user_id is not None:
        raise AlreadyLinked("The questionnaire belongs to another user. Start a new one for this user.")
    off_scale = [
        each
        for each in questionnaire.answers.values()
        if each.rating is not None and not required_scale(state).holds(each.rating)
    ]
    for each in off_scale:
        del questionnaire.answers[each.item_id]
        questionnaire.withdrawn.add(each.item_id)
    given = list(questionnaire.answers.values())
    questionnaire.linked_at = now()
    copy_to_user(connection, _give_to(connection, questionnaire, user), given)
    _copy_picks(connection, questionnaire)
    if questionnaire.traits:  # a browser may have given them, so the user's own stay
        write_traits(connection, {user: questionnaire.traits}, "fill")
    store.save(connection, questionnaire, given)
    return off_scale


def replace_token(connection: Connection, questionnaire: Questionnaire, days: int) -> str:
    token, questionnaire.expires_at = new_token(days)
    questionnaire.token_hash, questionnaire.token_is_merged = hash_token(token), False
    store.save(connection, questionnaire)
    return token


def _give_to(connection: Connection, questionnaire: Questionnaire, name: str) -> str:
    """Link it to the user that `name` stands for, and return them.

    If `name` is a merged id, it may be in the next person's browser by now, so the token is marked.
    """
    user = resolve_user(connection, name)
    questionnaire.user_id, questionnaire.token_is_merged = user, user != name
    return user


def _default_steps(snapshot: Snapshot) -> list[Step]:
    """Without a scale nothing can be rated, but covers can be picked."""
    return ["grid"] if snapshot.scale is None and snapshot.catalog.records else ["rating"]


@contextmanager
def _changing_flow(connection: Connection, questionnaire: Questionnaire) -> Iterator[Flow]:
    """Note a change to the flow as an answer, and pass it on to the linked user."""
    before = deepcopy(questionnaire.flow)
    yield questionnaire.flow
    if questionnaire.flow != before:
        _note_answer(questionnaire)
        _copy_picks(connection, questionnaire)


def _note_answer(questionnaire: Questionnaire) -> int:
    """Return its time. Times rise even if a replica's clock is behind, as they are the answers' order."""
    questionnaire.answered_at = max(now(), (questionnaire.answered_at or 0) + 1)
    return questionnaire.answered_at


def _copy_picks(connection: Connection, questionnaire: Questionnaire) -> None:
    if (user := questionnaire.user_id) is not None:
        flow = questionnaire.flow
        write_picks(connection, user, questionnaire.id, flow.picks_and_ticks, flow.interests)


def _answer_steps(snapshot: Snapshot, questionnaire: Questionnaire, request: AnswersRequest) -> None:
    flow = questionnaire.flow
    if request.ticks:
        _tick(snapshot, questionnaire, request.ticks)
    if request.interests is not None:
        flow.interests = _interests_to_store(request.interests, snapshot.catalog)
        if "interests" in flow.steps:
            flow.close("interests")
    if picks := {each.item: each.picked for each in request.picks}:
        offered = _pickable(snapshot, questionnaire, picks)
        for index, each in enumerate(request.picks):
            if each.item not in offered:
                raise BadField(f"picks[{index}].item", "this questionnaire has no such item to pick")
        flow.add_picks(picks)
    if request.screen == len(flow.answered) + 1:
        flow.answer_screen()
    if request.skip is not None and request.skip in flow.steps:
        flow.skip(request.skip)
    if request.resume is not None and request.resume in flow.closed:
        flow.reopen(request.resume)
        if request.resume == "rating":
            questionnaire.done_at = None  # whether it is done is decided anew
    _check_pick_count(len(flow.picks_and_ticks))


def _tick(snapshot: Snapshot, questionnaire: Questionnaire, ticks: Sequence[Tick]) -> None:
    flow = questionnaire.flow
    covers = {each.name: each.ticked for each in ticks if each.step == "grid"}
    _check_pick_count(len(covers))
    offered = _pickable(snapshot, questionnaire, covers)
    for index, each in enumerate(ticks):
        if each.step == "grid" and each.ticked and each.name not in offered:
            raise BadField(f"ticks[{index}].name", "this questionnaire has no such item to pick")
    for item, is_ticked in covers.items():
        flow.tick(item, is_ticked)
    interests = dict.fromkeys(flow.interests, True)
    interests |= {each.name: each.ticked for each in ticks if each.step == "interests"}
    names = [name for name, is_ticked in interests.items() if is_ticked]
    if len(names) > MAX_INTERESTS:
        raise TooLarge(f"A questionnaire holds at most {MAX_INTERESTS} interests.")
    flow.interests = _interests_to_store(names, snapshot.catalog)


def _pickable(snapshot: Snapshot, questionnaire: Questionnaire, items: Collection[str]) -> set[str]:
    flow, eligible = questionnaire.flow, _answerable(snapshot, questionnaire, items)
    return {*eligible, *flow.picks, *flow.ticks, *flow.screen, *flow.withdrawn}


def _answerable(snapshot: Snapshot, questionnaire: Questionnaire, items: Collection[str]) -> set[str]:
    """The items that may be answered: untitled ones too, since the host may know more of them than we do."""
    return snapshot.catalog.eligible_among(items, questionnaire.within._replace(for_visitors=False))


def _check_pick_count(count: int) -> None:
    if count > MAX_ANSWERS:
        raise TooLarge(f"A questionnaire holds at most {MAX_ANSWERS:,} picks.")


def _interests_to_store(names: Sequence[str], catalog: CatalogIndex) -> list[str]:
    """Only a few may be unknown to the catalogue, so that a visitor cannot store any amount of text."""
    dropped = catalog.unknown_categories(set(names))[MOST_UNKNOWN_CATEGORIES:]
    return [name for name in dict.fromkeys(names) if name not in dropped]


def _check_scale(connection: Connection, ratings: Sequence[float | None]) -> None:
    if any(rating is not None for rating in ratings):
        check_on_scale(required_scale(read_state(connection)), ratings, "answers")


def _changes(
    snapshot: Snapshot, questionnaire: Questionnaire, given: Sequence[Answer]
) -> dict[str, float | None]:
    """The answers that differ from the stored ones. The last one wins, but null never replaces a rating."""
    stored = {item: each.rating for item, each in questionnaire.answers.items()}
    latest: dict[str, float | None] = {}
    offered = _answerable(snapshot, questionnaire, {each.item for each in given})
    for index, each in enumerate(given):
        # A question that was hidden while on the screen may still be answered.
        was_shown = each.item in stored or each.item == questionnaire.question
        if not (was_shown or each.item in offered):
            raise BadField(f"answers[{index}].item", "this questionnaire has no such item to rate")
        if each.rating is not None or not (each.item in latest or each.item in stored):
            latest[each.item] = each.rating
    unchanged = {item for item, _ in latest.items() & stored.items()} - questionnaire.overwritten
    return {item: rating for item, rating in latest.items() if item not in unchanged}


def _record(
    questionnaire: Questionnaire, item: str, rating: float | None, before: StoredAnswer | None
) -> StoredAnswer:
    time = _note_answer(questionnaire)
    if before is not None:
        return StoredAnswer(item, rating, before.asked, time, before.question, before.question_score)
    if rating is None and item != questionnaire.question:
        return StoredAnswer(item, None, True, time, item, 0.0)  # nobody volunteers "don't know"
    asked = item == questionnaire.question
    return StoredAnswer(item, rating, asked, time, questionnaire.question, questionnaire.question_score)
