"""Routes that read, merge and erase users, delete their events, and make and end their tokens."""

from typing import Annotated

from fastapi import APIRouter, Query, Request

from app.core.access.roles import Role, allow
from app.core.access.tokens import FROM_VISITOR
from app.core.database import Database
from app.core.errors import BadField, Forbidden
from app.core.http.parameters import AppDatabase, AppWriter, PathId
from app.core.values import from_microseconds
from app.events.merges import resolve_user
from app.events.removal import delete_events
from app.events.schemas import DeletedEvents, DeletionQuery
from app.events.timeline import read_newest
from app.events.tokens import add_token
from app.placements.erasure import forget_events
from app.ratings.picks import read_picks
from app.ratings.service import read_dont_knows
from app.traits.schemas import TraitsWrite, UserTraits
from app.traits.service import Way, offer_traits, read_traits, write_all_traits
from app.users import merging, service
from app.users.schemas import (
    NEWEST_EVENTS,
    MergeCounts,
    MergeRequest,
    TokenRequest,
    TokensQuery,
    User,
    UserAnswer,
    UserPick,
    VisitorToken,
)

router = APIRouter(prefix="/v1")


@router.get("/users/{id:id}", tags=["Ratings"], summary="Read what is stored about a user")
@allow(Role.SERVER)
def read_user(user: PathId, database: AppDatabase) -> User:
    """An unknown user has empty lists."""
    with database.read() as connection:
        owner = resolve_user(connection, user)
        events = read_newest(connection, owner, NEWEST_EVENTS)
        ratings = service.ratings_of(connection, owner)
        answers = [UserAnswer(item=item, rating=None) for item in read_dont_knows(connection, owner)]
        told = read_picks(connection, owner)
        traits = read_traits(connection, [owner]).get(owner, {})
    picks = [UserPick(item=item, picked=is_picked) for item, is_picked in told.picks.items()]
    return User(
        user=user,
        ratings=ratings,
        answers=answers,
        picks=picks,
        interests=list(told.interests),
        traits=dict(traits),
        events=events,
        merged_into=None if owner == user else owner,
    )


@router.put("/users/{id:id}/traits", tags=["Ratings"], summary="Replace a user's traits")
@allow(Role.SERVER)
def put_traits(user: PathId, body: TraitsWrite, database: AppDatabase) -> UserTraits:
    """They count in the user's next list. An empty object removes them all."""
    return _write_traits(database, user, body, "replace")


@router.patch("/users/{id:id}/traits", tags=["Ratings"], summary="Change some of a user's traits")
@allow(Role.SERVER)
def patch_traits(user: PathId, body: TraitsWrite, database: AppDatabase) -> UserTraits:
    """Those that are not named stay, and null removes one."""
    return _write_traits(database, user, body, "patch")


def _write_traits(database: Database, user: str, body: TraitsWrite, way: Way) -> UserTraits:
    with database.write() as connection:
        write_all_traits(connection, user, body.root, way)
        owner = resolve_user(connection, user)
        return UserTraits(user=user, traits=dict(read_traits(connection, [owner]).get(owner, {})))


@router.delete("/users/{id:id}", status_code=204, tags=["Ratings"], summary="Erase a user")
@allow(Role.SERVER)
def erase_user(user: PathId, request: Request, writer: AppWriter) -> None:
    """Takes the user's events, ratings, "don't know" answers, picks, interests, traits and linked
    questionnaires, and their served lists and tokens.

    Merged ids are one user, so naming any of them erases all.
    """
    service.erase_in_parts(writer, user)
    request.app.state.recorder.forget_shown(user)


@router.post("/user-merges", tags=["Ratings"], summary="Merge a user into another")
@allow(Role.SERVER)
def merge_users(body: MergeRequest, request: Request, writer: AppWriter) -> MergeCounts:
    """All that `from` had becomes `into`'s, as do later writes that name it. Safe to repeat.

    If `from` was merged into somebody else before, it is 409 `already_merged`.
    """
    request.app.state.recorder.flush()  # a list that was just served may be the first, and decide the variant
    return merging.merge_in_parts(writer, body.source, body.into)


@router.delete("/events", name="delete_events", tags=["Events"], summary="Delete a user's events")
@allow(Role.SERVER)
async def delete_events_of_user(
    query: Annotated[DeletionQuery, Query()], request: Request, writer: AppWriter
) -> DeletedEvents:
    """All of them, or those of an `item` and a `type`. Safe to repeat.

    They are taken out of a report's `outcomes`, but stay in its `events`.
    """

    def delete() -> int:
        deleted = delete_events(writer.database, query.user, query.item, query.type, forget_events)
        writer.after_commit()
        return deleted

    return DeletedEvents(deleted=await request.app.state.queues.with_database(delete))


@router.post(
    "/visitor-tokens", status_code=201, tags=["Placements"], summary="Make a token for a visitor's browser"
)
@allow(Role.SERVER)
def create_visitor_token(body: TokenRequest, database: AppDatabase) -> VisitorToken:
    """It opens public placements, and sends clicks and public types of events, for this user alone."""
    offer_traits(database, {body.user: body.traits})
    with database.write() as connection:
        token, expires_at = add_token(connection, body.user, body.days)
    return VisitorToken(token=token, expires_at=from_microseconds(expires_at))


@router.delete("/visitor-tokens", status_code=204, tags=["Placements"], summary="End tokens")
@allow(Role.SERVER, Role.VISITOR, Role.QUESTIONNAIRE)
def end_visitor_tokens(
    query: Annotated[TokensQuery, Query()], request: Request, database: AppDatabase
) -> None:
    """With a key, all of the `user`'s, under any merged id and for their questionnaires too.

    With a visitor's or a questionnaire's token and no `user`, that token.
    """
    token_hash: str | None = request.scope.get(FROM_VISITOR)
    if token_hash and query.user is not None:
        raise Forbidden("user: a token can end only itself.")
    if not token_hash and query.user is None:
        raise BadField("user", "Field required")
    with database.write() as connection:
        if token_hash:
            service.end_own_token(connection, token_hash)
        elif query.user is not None:
            service.end_tokens(connection, query.user)
