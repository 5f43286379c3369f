"""The questionnaire record, and reading and writing it in the database."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select

from app.core.database import Database, upsert
from app.core.errors import NotFound
from app.core.state import lock_state
from app.questionnaires.deletion import remove_where
from app.questionnaires.flow import Flow
from app.questionnaires.tables import answers, questionnaires
from app.ratings.profiles import stored_profile
from app.ratings.service import read_pairs
from app.ratings.tables import Source
from app.serving.index import Filters
from app.serving.rules import RuleFields
from app.serving.where import parse
from models.data.profile import Profile, Traits


@dataclass
class StoredAnswer:
    item_id: str
    rating: float | None
    asked: bool
    answered_at: int
    question: str | None
    question_score: float
    replaced_rating: float | None = None
    replaced_timestamp: int | None = None
    replaced_source: Source | None = None

    @property
    def source(self) -> Source:
        return "asked" if self.asked else "volunteered"


@dataclass
class Questionnaire:
    id: str
    token_hash: str
    expires_at: int
    filters: dict[str, Any]  # and the rules for its list, under `rules`
    max_questions: int
    created_at: int
    user_id: str | None = None
    token_is_merged: bool = False
    question: str | None = None
    question_score: float = 0.0
    answered_at: int | None = None
    done_at: int | None = None
    linked_at: int | None = None
    revision: int = 0
    traits: Traits | None = None
    flow: Flow = field(default_factory=Flow)
    answers: dict[str, StoredAnswer] = field(default_factory=dict)  # by item, oldest first
    # Once linked, the answers whose rating the user has since changed or deleted in another way.
    overwritten: set[str] = field(default_factory=set)
    withdrawn: set[str] = field(default_factory=set)  # taken out of `answers`; `save` deletes their rows

    @property
    def answer_count(self) -> int:
        return len(self.answers) + self.flow.answer_count

    @property
    def stages(self) -> str | None:
        return None if self.flow.steps == ["rating"] else ",".join(self.flow.stages)

    @property
    def asked_count(self) -> int:
        return sum(answer.asked for answer in self.answers.values())

    @property
    def dont_know_count(self) -> int:
        return sum(answer.rating is None for answer in self.answers.values())

    @cached_property
    def within(self) -> Filters:
        candidates, categories = self.filters["candidates"], self.filters["categories"]
        return Filters(
            candidates=None if candidates is None else frozenset(candidates),
            categories=frozenset(categories) if categories else None,
            exclude=frozenset(self.filters["exclude"] or ()),
            where=parse(where) if (where := self.filters.get("where")) else None,
            for_visitors=True,
        )

    @property
    def rule_fields(self) -> RuleFields:
        return RuleFields.model_validate(self.filters.get("rules", {}))


_FIXED = {"id", "filters", "max_questions", "created_at", "traits"}
_CHANGING = [column.name for column in questionnaires.c if column.name not in _FIXED]
_READ = tuple(each.name for each in fields(Questionnaire) if each.name in questionnaires.c)

# Built once, since building a statement costs more than running it.
_SELECT = select(*questionnaires.c[_READ]).where(questionnaires.c.id == bindparam("key"))
_LOCK = _SELECT.with_only_columns(questionnaires.c.revision).with_for_update()
_UPDATE = questionnaires.update().where(questionnaires.c.id == bindparam("key"))
_UPDATE_IF_UNCHANGED = _UPDATE.where(questionnaires.c.revision == bindparam("seen"))
_SELECT_ANSWERS = (
    select(*(answers.c[each.name] for each in fields(StoredAnswer)))
    .where(answers.c.questionnaire_id == bindparam("key"))
    .order_by(answers.c.answered_at)
)


def add(connection: Connection, questionnaire: Questionnaire) -> None:
    connection.execute(questionnaires.insert(), _row(questionnaire, questionnaires.c.keys()))


def read(connection: Connection, key: str) -> Questionnaire:
    row = connection.execute(_SELECT, {"key": key}).mappings().first()
    if row is None:
        raise NotFound("There is no such questionnaire. It may have expired or been deleted.")
    given = (StoredAnswer(*values) for values in connection.execute(_SELECT_ANSWERS, {"key": key}))
    flow = Flow(**row["flow"]) if row["flow"] else Flow(step=None if row["question"] is None else "rating")
    questionnaire = Questionnaire(
        **{**row, "flow": flow}, answers={answer.item_id: answer for answer in given}
    )
    if questionnaire.user_id is not None:
        _compare_with_user(connection, questionnaire, questionnaire.user_id)
    return questionnaire


@contextmanager
def changing(
    database: Database, key: str, *, is_linking: bool = False
) -> Iterator[tuple[Connection, Questionnaire]]:
    """A transaction that keeps the questionnaire's other writers out.

    A linked one writes ratings, so the state's lock comes first, as in erasure. Other users' writes wait
    for that, so the answers are read beforehand. Anonymous ones do without it.
    """
    while True:
        with database.read() as connection:
            questionnaire = read(connection, key)
        with database.write() as connection:
            if is_linking or questionnaire.user_id is not None:
                lock_state(connection)
            if connection.scalar(_LOCK, {"key": key}) == questionnaire.revision:
                yield connection, questionnaire
                return


def save(connection: Connection, questionnaire: Questionnaire, changed: Sequence[StoredAnswer] = ()) -> None:
    """Store the questionnaire and its changed answers. The caller must hold its lock."""
    questionnaire.revision += 1
    values = _row(questionnaire, _CHANGING)
    connection.execute(_UPDATE, {"key": questionnaire.id, **values})
    if questionnaire.withdrawn:
        own = delete(answers).filter_by(questionnaire_id=questionnaire.id)
        connection.execute(own.where(answers.c.item_id.in_(questionnaire.withdrawn)))
        questionnaire.withdrawn.clear()
    if changed:
        statement = upsert(connection, answers)
        replacement = {each.name: statement.excluded[each.name] for each in fields(StoredAnswer)}
        connection.execute(
            statement.on_conflict_do_update(index_elements=answers.primary_key, set_=replacement),
            [{"questionnaire_id": questionnaire.id, **vars(answer)} for answer in changed],
        )


def save_question(connection: Connection, questionnaire: Questionnaire) -> bool:
    """Store its question or its end, unless it has changed since it was read."""
    values = _row(questionnaire, ("question", "question_score", "done_at", "flow", "stages"))
    values |= {
        "key": questionnaire.id,
        "seen": questionnaire.revision,
        "revision": questionnaire.revision + 1,
    }
    return bool(connection.execute(_UPDATE_IF_UNCHANGED, values).rowcount)


def remove(connection: Connection, key: str) -> None:
    remove_where(connection, questionnaires.c.id == key)


def read_profile(connection: Connection, questionnaire: Questionnaire) -> Profile:
    """Return the profile to rank for.

    Once linked, it has the user's stored ratings, so that a request by `user` gets the same lists.
    """
    if questionnaire.user_id is None or questionnaire.token_is_merged:
        return own_profile(questionnaire)
    stored, flow = stored_profile(connection, questionnaire.user_id), questionnaire.flow
    unknown = (item for item, answer in questionnaire.answers.items() if answer.rating is None)
    return replace(
        stored,
        answers={**dict.fromkeys(unknown), **stored.answers},
        picks={**flow.picks_and_ticks, **stored.picks},
        interests=(*stored.interests, *flow.interests),
    )


def own_profile(questionnaire: Questionnaire) -> Profile:
    given = questionnaire.answers.values()
    return Profile(
        {each.item_id: each.rating for each in given if each.rating is not None and not each.asked},
        {each.item_id: each.rating for each in given if each.asked},
        {each.item_id: each.answered_at for each in given},
        questionnaire.flow.picks_and_ticks,
        questionnaire.flow.interests,
        traits=questionnaire.traits or {},
    )


def _row(questionnaire: Questionnaire, names: Collection[str]) -> dict[str, object]:
    flow = None if questionnaire.flow.is_plain else asdict(questionnaire.flow)
    return {name: getattr(questionnaire, name) for name in names} | {"flow": flow}


def _compare_with_user(connection: Connection, questionnaire: Questionnaire, user: str) -> None:
    rated = {item: each.rating for item, each in questionnaire.answers.items() if each.rating is not None}
    stored = read_pairs(connection, [(user, item) for item in rated]) if rated else {}
    for item, rating in rated.items():
        if (user, item) not in stored:
            del questionnaire.answers[item]
            questionnaire.withdrawn.add(item)
        elif stored[user, item][0] != rating:
            questionnaire.overwritten.add(item)
