"""Routes of stored questionnaires. `AccessGuard` has checked the key or token before any of them runs."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Request

from app.core.access.roles import Role, allow
from app.core.access.tokens import FROM_VISITOR
from app.core.database import Database
from app.core.errors import Unauthorized
from app.core.http.parameters import AppDatabase, AppWriter
from app.core.values import Id, from_microseconds
from app.questionnaires import asking, replies, searching, service, store
from app.questionnaires.filters import check_offered
from app.questionnaires.schemas import (
    MAX_SCREENS,
    AnswersRequest,
    DroppedAnswer,
    FoundItems,
    LinkedQuestionnaire,
    LinkRequest,
    NewToken,
    Page,
    QuestionnaireState,
    Search,
    StartedQuestionnaire,
    StartRequest,
)
from app.questionnaires.store import Questionnaire
from app.serving import lists
from app.serving.parameters import AppLive
from app.serving.schemas import CategoriesReply, PageQuery, RecommendationsReply
from app.serving.snapshot import Snapshot

router = APIRouter(prefix="/v1/questionnaires", tags=["Questionnaires"])


async def _token_days(request: Request) -> int:
    days: int = request.app.state.questionnaire_days
    return days


def _is_visitor(request: Request) -> bool:
    return FROM_VISITOR in request.scope


async def _only_a_key_names_a_user(request: Request) -> None:
    """A dependency, so that it comes before the body is validated."""
    if _is_visitor(request):
        with suppress(ValueError):  # no body
            body = await request.json()
            if isinstance(body, dict) and body.get("user") is not None:
                raise Unauthorized("Naming a `user` needs the API key. Link the user from your server.")


Key = Annotated[Id, Path(alias="id", description="The questionnaire's `id`.")]
PathItem = Annotated[Id, Path(description="Percent-encoded; it may hold `/`.")]
TokenDays = Annotated[int, Depends(_token_days)]


@router.post(
    "",
    status_code=201,
    dependencies=[Depends(_only_a_key_names_a_user)],
    summary="Start a questionnaire",
)
@allow(Role.SERVER, Role.KEYLESS)
def start_questionnaire(
    request: Request, database: AppDatabase, live: AppLive, days: TokenDays, body: StartRequest | None = None
) -> StartedQuestionnaire:
    """Give its `id` and `token` to the browser. The token opens nothing else."""
    snapshot, body = live.snapshot, body or StartRequest()
    if _is_visitor(request):
        check_offered(body, request.app.state.public_attributes)
    questionnaire, token = service.start(database, snapshot, body, days, is_public=_is_visitor(request))
    return {
        **replies.state(snapshot, questionnaire),
        "token": token,
        **lists.warned(snapshot, body.filters(), body, interests=body.interests),
    }


@router.get("/{id}", summary="Resume a questionnaire")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def read_questionnaire(key: Key, database: AppDatabase, live: AppLive) -> QuestionnaireState:
    """The pending question stays the same until an answer comes, unless its item stops being eligible."""
    snapshot = live.snapshot
    with database.read() as connection:
        questionnaire = store.read(connection, key)
    return _state(database, snapshot, questionnaire)


@router.delete("/{id}", status_code=204, summary="Delete a questionnaire")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def delete_questionnaire(key: Key, database: AppDatabase) -> None:
    """What has become a user's stays theirs."""
    with database.write() as connection:
        store.remove(connection, key)


@router.post("/{id}/answers", summary="Answer, pick, or name interests")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def answer_questionnaire(
    key: Key, body: AnswersRequest, request: Request, database: AppDatabase, live: AppLive
) -> QuestionnaireState:
    """All or nothing, and safe to repeat.

    An item that is unknown, hidden or filtered out gets 422, unless it is the pending question or already
    has an answer. A finished questionnaire still takes ratings.
    """
    snapshot = live.snapshot
    with store.changing(database, key) as (connection, questionnaire):
        service.answer(connection, snapshot, questionnaire, body, is_visitor=_is_visitor(request))
    return _state(database, snapshot, questionnaire)


@router.delete("/{id}/answers/{item:id}", summary="Undo an answer")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def undo_answer(key: Key, item: PathItem, database: AppDatabase, live: AppLive) -> QuestionnaireState:
    """Its question comes back. Of an item without an answer, the pick is undone. Safe to repeat."""
    snapshot = live.snapshot
    with store.changing(database, key) as (connection, questionnaire):
        service.undo(connection, questionnaire, item)
    return _state(database, snapshot, questionnaire)


@router.delete("/{id}/screens/{number}", summary="Undo a screen of covers")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def undo_screen(
    key: Key,
    number: Annotated[int, Path(ge=1, le=MAX_SCREENS)],
    database: AppDatabase,
    live: AppLive,
    keep_ticks: Annotated[bool, Query(description="Its picks become ticks again.")] = False,
) -> QuestionnaireState:
    """It comes back, and later screens are undone too. The first is 1. Safe to repeat."""
    snapshot = live.snapshot
    with store.changing(database, key) as (connection, questionnaire):
        service.undo_screens(connection, questionnaire, number, keep_ticks=keep_ticks)
    return _state(database, snapshot, questionnaire)


@router.delete("/{id}/interests", summary="Undo the interests")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def undo_interests(key: Key, database: AppDatabase, live: AppLive) -> QuestionnaireState:
    """Their step comes back, if the questionnaire has one. Safe to repeat."""
    snapshot = live.snapshot
    with store.changing(database, key) as (connection, questionnaire):
        service.undo_interests(connection, questionnaire)
    return _state(database, snapshot, questionnaire)


@router.get("/{id}/categories", summary="List the categories to choose from")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def list_questionnaire_categories(
    key: Key, page: Annotated[PageQuery, Query()], database: AppDatabase, live: AppLive
) -> CategoriesReply:
    """Those of its eligible items, the largest first."""
    with database.read() as connection:
        filters = store.read(connection, key).within
    return lists.categories(live.snapshot, filters, page)


@router.get("/{id}/recommendations", summary="Recommend from answers")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def recommend_from_questionnaire(
    key: Key, page: Annotated[Page, Query()], request: Request, database: AppDatabase, live: AppLive
) -> RecommendationsReply:
    """Within the questionnaire's filters. `because` names only its own answers."""
    if _is_visitor(request):
        lists.check_visitor_offset(page.offset)
    with database.read() as connection:
        return replies.recommendations(connection, live.snapshot, key, page)


@router.get("/{id}/items", summary="Search for an item to rate")
@allow(Role.SERVER, Role.QUESTIONNAIRE)
def search_questionnaire_items(
    key: Key, search: Annotated[Search, Query()], request: Request, database: AppDatabase, live: AppLive
) -> FoundItems:
    """Eligible items only: the closest first, and of equal ones the best known.

    A token matches no titled item's id.
    """
    if _is_visitor(request):
        lists.check_visitor_offset(search.offset)
    with database.read() as connection:
        public, by_id = request.app.state.public_attributes, not _is_visitor(request)
        return searching.search(connection, live.snapshot, key, search, public, by_id=by_id)


@router.put("/{id}/user", summary="Link a questionnaire to a user")
@allow(Role.SERVER)
def link_questionnaire(
    key: Key, body: LinkRequest, database: AppDatabase, writer: AppWriter, live: AppLive
) -> LinkedQuestionnaire:
    """Its answers, later ones and "don't know" too, become the user's. A token cannot do this."""
    snapshot = live.snapshot
    with store.changing(database, key, is_linking=True) as (connection, questionnaire):
        off_scale = service.link(connection, questionnaire, body.user)
    writer.after_commit()
    dropped: list[DroppedAnswer] = [
        {"item": answer.item_id, "rating": answer.rating} for answer in off_scale if answer.rating is not None
    ]
    return {**_state(database, snapshot, questionnaire), "off_scale": dropped}


@router.post("/{id}/token", summary="Replace a questionnaire's token")
@allow(Role.SERVER)
def replace_token(key: Key, database: AppDatabase, days: TokenDays) -> NewToken:
    """Earlier tokens stop working. A token cannot do this."""
    with store.changing(database, key) as (connection, questionnaire):
        token = service.replace_token(connection, questionnaire, days)
    return NewToken(token=token, expires_at=from_microseconds(questionnaire.expires_at))


def _state(database: Database, snapshot: Snapshot, questionnaire: Questionnaire) -> QuestionnaireState:
    return replies.state(snapshot, asking.settled(database, snapshot, questionnaire))
