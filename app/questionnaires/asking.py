"""Which question is pending, and when a questionnaire is done."""

from app.core.database import Database
from app.core.values import now
from app.questionnaires import store
from app.questionnaires.store import Questionnaire
from app.serving import lists
from app.serving.snapshot import Snapshot
from models.data.profile import Profile

FEWEST_ANSWERS = 5


def settled(database: Database, snapshot: Snapshot, questionnaire: Questionnaire) -> Questionnaire:
    """Return the questionnaire with its next question chosen and stored, if it needs one.

    No lock is held while the model chooses.
    """
    if questionnaire.withdrawn:  # or they would come back with the user's next rating of their items
        with database.write() as connection:
            store.save(connection, questionnaire := store.lock(connection, questionnaire.id))
    while True:
        before = questionnaire.question, questionnaire.done_at
        settle(database, snapshot, questionnaire)
        if (questionnaire.question, questionnaire.done_at) == before:
            return questionnaire
        with database.write() as connection:
            if store.save_question(connection, questionnaire):
                return questionnaire
        with database.read() as connection:
            questionnaire = store.read(connection, questionnaire.id)


def _profile(database: Database, questionnaire: Questionnaire) -> Profile:
    if questionnaire.user_id is None:
        return store.own_profile(questionnaire)
    with database.read() as connection:
        return store.read_profile(connection, questionnaire)


def _is_settled(snapshot: Snapshot, questionnaire: Questionnaire, profile: Profile) -> bool:
    """Whether the pending question, or the end, still stands."""
    count, item = len(questionnaire.answers), questionnaire.question
    if item is None:
        # One that ran out of items early goes on if the catalogue has grown.
        ended = questionnaire.done_at is not None
        return ended and count >= min(FEWEST_ANSWERS, questionnaire.max_questions)
    return (
        count < questionnaire.max_questions
        and item not in questionnaire.answers
        and item not in profile.rated
        and item in snapshot.catalog.eligible_among([item], questionnaire.within)
    )


def settle(database: Database, snapshot: Snapshot, questionnaire: Questionnaire) -> None:
    """Unless what is pending still stands, choose the next question or end the questionnaire."""
    profile = _profile(database, questionnaire)
    if _is_settled(snapshot, questionnaire, profile):
        return
    count, filters = len(questionnaire.answers), questionnaire.within
    goes_on = count < questionnaire.max_questions and (
        count < FEWEST_ANSWERS or lists.worth_asking(snapshot, profile, filters)
    )
    # The first question decides whether a person stays, so it is never spent on a new item.
    explore = any(answer.asked for answer in questionnaire.answers.values())
    if goes_on and (
        chosen := lists.next_questions(snapshot, profile, filters, 1, "bayesian", explore=explore)
    ):
        questionnaire.question, questionnaire.question_score = chosen[0]["item"], chosen[0]["score"]
        questionnaire.done_at = None
    else:
        questionnaire.question = None
        questionnaire.done_at = questionnaire.done_at or now()
