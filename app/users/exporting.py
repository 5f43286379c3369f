"""Exporting all that is stored of a person, as for a data-protection request."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date, datetime
from typing import Any
from urllib.parse import unquote_to_bytes

import sqlalchemy as sa
from fastapi import APIRouter, Request
from fastapi.routing import APIRoute
from starlette.routing import Match
from starlette.types import Scope

from app.audiences.tables import audience_members
from app.catalog.groups import GROUP_MARK
from app.core.access.roles import Role, allow
from app.core.database import ADMIN_SECONDS, limit_time
from app.core.http.parameters import AppDatabase, PathId
from app.core.values import batches, from_microseconds, now
from app.events.by_user import history, read_history
from app.events.merges import resolve_user
from app.events.tables import events, user_merges, visitor_tokens
from app.imports.tables import imports
from app.jobs.tables import jobs
from app.placements import tables as placements
from app.placements.batches import stored_batches, time_of
from app.placements.outcomes.people import totals_in
from app.questionnaires.flow import Flow
from app.questionnaires.tables import answers, questionnaires
from app.ratings.tables import dont_knows, rating_deletions, user_picks
from app.traits.service import read_traits
from app.users import export_schemas as schemas
from app.users.schemas import UserPick, UserRating
from app.users.service import ratings_of
from models.data.profile import DAY

_Row = sa.Row[*tuple[Any, ...]]


class _ExportRoute(APIRoute):
    """Paths are decoded before routing, but `/v1/users/a%2Fexport` must still read the user `a/export`."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        found = super().matches(scope)
        if (
            found[0] is not Match.NONE
            and unquote_to_bytes(scope["raw_path"].rpartition(b"/")[2]) != b"export"
        ):
            return Match.NONE, {}
        return found


router = APIRouter(prefix="/v1", route_class=_ExportRoute)


@router.get("/users/{id:id}/export", tags=["Ratings"], summary="Export all that is stored of a person")
@allow(Role.SERVER)
def export_user(user: PathId, request: Request, database: AppDatabase) -> schemas.UserExport:
    """As for a data-protection request. Merged ids are one person, and an unknown user has empty lists.

    Files that wait to be imported, and their rejects, are not searched.
    """
    request.app.state.recorder.flush()
    with database.read() as connection:
        limit_time(connection, ADMIN_SECONDS)  # a long history must not fail at every try
        return _Exporter(connection, user).export()


class _Exporter:
    """Each table is read through its index of users."""

    def __init__(self, connection: sa.Connection, user: str) -> None:
        self._connection, self._user = connection, user
        self._account = resolve_user(connection, user)
        merges = user_merges.select().filter_by(into_id=self._account).order_by("merged_at", "user_id")
        self._merges = connection.execute(merges).all()
        self._names = {self._account, *(row.user_id for row in self._merges)}
        self._placements: dict[int, str] = dict(
            connection.execute(sa.select(*placements.comparisons.c["id", "placement"])).all()
        )

    def export(self) -> schemas.UserExport:
        return schemas.UserExport(
            user=self._user,
            merged_into=None if self._account == self._user else self._account,
            exported_at=from_microseconds(now()),
            merged_ids=[
                schemas.ExportedMerge(
                    user=row.user_id,
                    merged_at=_time(row.merged_at or None),
                    last_used_at=_time(row.used_at or None),
                )
                for row in self._merges
            ],
            traits=dict(read_traits(self._connection, [self._account]).get(self._account, {})),
            ratings=ratings_of(self._connection, self._account),
            deleted_ratings=list(map(_deletion, self._rows(rating_deletions, "item_id"))),
            dont_knows=list(map(_dont_know, self._rows(dont_knows, "item_id"))),
            picks=list(map(_stored_picks, self._rows(user_picks, "timestamp"))),
            events=self._events(),
            questionnaires=list(map(self._questionnaire, self._rows(questionnaires, "created_at"))),
            tokens=list(map(_token, self._rows(visitor_tokens, "expires_at"))),
            lists=self._lists(),
            impressions=list(map(_impression, self._rows(placements.impressions, "list_id"))),
            responses=self._responses(),
            missed_searches=list(map(_search, self._rows(placements.missed_searches, "list_id"))),
            experiments=list(map(self._membership, self._rows(placements.participants, "comparison"))),
            last_activity=list(map(self._activity, self._rows(placements.comparison_users, "comparison"))),
            audiences=self._audiences(),
            imports=list(_imports_naming(self._connection, self._names)),
        )

    def _rows(self, table: sa.Table, order: str, *more: Any) -> list[_Row]:
        """Those under any of the person's ids."""
        rows = (
            row
            for some in batches(sorted(self._names))
            for row in self._connection.execute(sa.select(table, *more).where(table.c.user_id.in_(some)))
        )
        return sorted(rows, key=lambda row: row._mapping[order])

    def _events(self) -> list[schemas.ExportedEvent]:
        numbers: dict[int, int | None] = dict(
            self._connection.execute(sa.select(*imports.c["id", "number"])).all()
        )
        query = history(
            "item_id", "type", "timestamp", "value", "id", "recommendation", "order_id", "import_id"
        )
        return [
            schemas.ExportedEvent(
                item=row.item_id,
                type=row.type,
                timestamp=from_microseconds(row.timestamp),
                value=row.value,
                id=row.id,
                recommendation=row.recommendation,
                order=row.order_id,
                import_number=numbers.get(row.import_id),
            )
            for row in read_history(self._connection, query, self._account)
        ]

    def _questionnaire(self, row: _Row) -> schemas.ExportedQuestionnaire:
        given = answers.select().filter_by(questionnaire_id=row.id).order_by("answered_at", "item_id")
        flow = Flow(**row.flow or {})
        return schemas.ExportedQuestionnaire(
            id=row.id,
            created_at=from_microseconds(row.created_at),
            linked_at=_time(row.linked_at),
            answered_at=_time(row.answered_at),
            done_at=_time(row.done_at),
            expires_at=from_microseconds(row.expires_at),
            filters=row.filters,
            traits=row.traits or {},
            steps=flow.steps,
            skipped=flow.skipped,
            question=row.question,
            answers=list(map(_answer, self._connection.execute(given))),
            interests=flow.interests,
            screens=[list(screen) for screen in (*flow.answered, flow.screen) if screen],
            picks=_picks(flow.picks),
            ticks=flow.ticks,
        )

    def _lists(self) -> list[schemas.ExportedList]:
        """With those that wait in a batch, which may have been stored twice."""
        waiting = (record for _, batch in stored_batches(self._connection) for record in batch.lists)
        records = {each[0]: each for each in waiting if each[3] in self._names}
        records |= {row.id: tuple(row) for row in self._rows(placements.served_lists, "id")}
        return [
            schemas.ExportedList(
                recommendation=list_id,
                timestamp=from_microseconds(time_of(list_id)),
                user=user or "",
                placement=self._placements.get(comparison),
                comparison=comparison,
                variant=variant,
                items=items or [],
            )
            for list_id, comparison, variant, user, items in map(records.__getitem__, sorted(records))
        ]

    def _responses(self) -> list[schemas.ExportedResponse]:
        table = placements.list_responses
        item = sa.select(events.c.item_id).where(events.c.arrival == table.c.arrival).label("item")
        return [
            schemas.ExportedResponse(
                recommendation=row.list_id,
                timestamp=from_microseconds(row.timestamp),
                item=row.item if (is_group := row.item_id.startswith(GROUP_MARK)) else row.item_id,
                group=row.item_id.removeprefix(GROUP_MARK) if is_group else None,
            )
            for row in self._rows(table, "timestamp", item)
        ]

    def _membership(self, row: _Row) -> schemas.ExportedMembership:
        return schemas.ExportedMembership(
            placement=self._placements.get(row.comparison),
            comparison=row.comparison,
            variant=row.variant,
            first_list=from_microseconds(row.first_list),
            mixed=row.is_mixed,
            spent_before=row.earlier,
            outcomes={
                name: schemas.ExportedOutcome(count=count, value=value)
                for name, (count, value) in totals_in(row.totals).items()
            },
        )

    def _activity(self, row: _Row) -> schemas.ExportedActivity:
        return schemas.ExportedActivity(
            user=row.user_id,
            placement=self._placements.get(row.comparison),
            comparison=row.comparison,
            type=row.type or None,
            day=_date(row.day),
        )

    def _audiences(self) -> list[schemas.ExportedAudience]:
        of_job = (
            sa.select(column).where(jobs.c.id == audience_members.c.job_id).label(column.name)
            for column in jobs.c["created_at", "request"]
        )
        return [
            schemas.ExportedAudience(
                job=row.job_id,
                created_at=_time(row.created_at),
                items=row.request["items"] if row.request else [],
                position=row.position,
                score=row.score,
            )
            for row in self._rows(audience_members, "job_id", *of_job)
        ]


def _imports_naming(connection: sa.Connection, names: Collection[str]) -> Iterator[schemas.ExportedImport]:
    """Neither the file's name nor the summary's messages are shown, since they may name others."""
    query = sa.select(*jobs.c["id", "created_at", "request", "result"]).filter_by(kind="import")
    for job in connection.execute(query.order_by(jobs.c.created_at)):
        sample = ((job.result or {}).get("summary") or {}).get("sample", ())
        rows = [row for row in sample if row.get("user") in names]
        given = (each.partition("=") for each in job.request.get("upload", {}).get("set", ()))
        if rows or any(field == "user" and value in names for field, _, value in given):
            yield schemas.ExportedImport(job=job.id, created_at=from_microseconds(job.created_at), rows=rows)


def _deletion(row: _Row) -> schemas.ExportedDeletion:
    return schemas.ExportedDeletion(
        item=row.item_id,
        timestamp=from_microseconds(row.timestamp),
        deleted_at=from_microseconds(row.written_at),
    )


def _dont_know(row: _Row) -> schemas.ExportedDontKnow:
    return schemas.ExportedDontKnow(item=row.item_id, timestamp=from_microseconds(row.timestamp))


def _stored_picks(row: _Row) -> schemas.ExportedPicks:
    return schemas.ExportedPicks(
        questionnaire=row.questionnaire_id,
        timestamp=from_microseconds(row.timestamp),
        picks=_picks(row.picks),
        interests=row.interests,
    )


def _picks(picks: Mapping[str, bool]) -> list[UserPick]:
    return [UserPick(item=item, picked=is_picked) for item, is_picked in picks.items()]


def _answer(row: _Row) -> schemas.ExportedAnswer:
    replaced = None
    if row.replaced_rating is not None:
        replaced = UserRating(
            item=row.item_id,
            rating=row.replaced_rating,
            timestamp=_time(row.replaced_timestamp),
            source=row.replaced_source or "volunteered",
        )
    return schemas.ExportedAnswer(
        item=row.item_id,
        rating=row.rating,
        asked=row.asked,
        timestamp=from_microseconds(row.answered_at),
        replaced=replaced,
    )


def _token(row: _Row) -> schemas.ExportedToken:
    return schemas.ExportedToken(
        user=row.user_id,
        expires_at=from_microseconds(row.expires_at),
        last_event_day=_date(row.day) if row.day else None,
        events_that_day=row.events,
    )


def _impression(row: _Row) -> schemas.ExportedImpression:
    return schemas.ExportedImpression(
        recommendation=row.list_id,
        timestamp=from_microseconds(time_of(row.list_id)),
        placement=row.placement,
        visit=row.visit,
        items=row.item_ids,
    )


def _search(row: _Row) -> schemas.ExportedSearch:
    return schemas.ExportedSearch(
        timestamp=from_microseconds(time_of(row.list_id)), query=row.query, found_part=row.found_part
    )


def _time(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else from_microseconds(microseconds)


def _date(day: int) -> date:
    return from_microseconds(day * DAY).date()
