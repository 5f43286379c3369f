"""Which step, screen or question is pending, and when a questionnaire is done."""

from dataclasses import replace

from app.core.database import Database
from app.core.values import now
from app.questionnaires import store
from app.questionnaires.flow import SCREEN_SIZE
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
        with store.changing(database, questionnaire.id) as (connection, questionnaire):
            store.save(connection, questionnaire)
    while True:
        before = _pending(questionnaire)
        settle(database, snapshot, questionnaire)
        if _pending(questionnaire) == before:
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


def _pending(questionnaire: Questionnaire) -> tuple[object, ...]:
    return (
        questionnaire.question,
        questionnaire.done_at,
        questionnaire.flow.step,
        list(questionnaire.flow.screen),
    )


def settle(database: Database, snapshot: Snapshot, questionnaire: Questionnaire) -> None:
    """Find the first step that has something to show, or else end the questionnaire."""
    profile, flow = _profile(database, questionnaire), questionnaire.flow
    has_more = {"interests": _offer_interests, "grid": _offer_screen, "rating": _offer_question}
    still_open = (step for step in flow.steps if step not in flow.closed)
    flow.step = next((step for step in still_open if has_more[step](snapshot, questionnaire, profile)), None)
    if flow.step != "rating":
        questionnaire.question = None
    if flow.step != "grid":
        flow.screen = {}
    if flow.step is not None:  # what was passed over must not come up again amid a later step
        for step in flow.steps[: flow.steps.index(flow.step)]:
            flow.pass_over(step)
    questionnaire.done_at = None if flow.step else questionnaire.done_at or now()


def _offer_interests(snapshot: Snapshot, questionnaire: Questionnaire, _profile: Profile) -> bool:
    """Whether there are categories to choose among."""
    return len(snapshot.catalog.category_counts(questionnaire.within, 2)) > 1


def _offer_screen(snapshot: Snapshot, questionnaire: Questionnaire, profile: Profile) -> bool:
    """Keep what is still eligible of the pending screen, or else choose one."""
    flow, filters = questionnaire.flow, questionnaire.within
    if len(flow.answered) >= flow.max_screens:
        return False
    eligible = snapshot.catalog.eligible_among(flow.screen, filters)
    flow.withdrawn += [item for item in flow.screen if item not in eligible]
    flow.screen = {item: score for item, score in flow.screen.items() if item in eligible}
    if not flow.screen:
        # Ticks that outlasted an undo belong on the screen that comes back, so they must not change it.
        picks = {item: own for item, own in profile.picks.items() if item not in flow.ticks}
        profile = replace(profile, picks=picks | flow.picks)
        flow.screen = {
            each["item"]: each["score"] for each in lists.grid(snapshot, profile, filters, SCREEN_SIZE)
        }
    return bool(flow.screen)


def _offer_question(snapshot: Snapshot, questionnaire: Questionnaire, profile: Profile) -> bool:
    """Keep the pending question, or the end, while it still stands, or else choose the next question."""
    if snapshot.scale is None and questionnaire.flow.steps != ["rating"]:  # a site that has only events
        return False
    count, item, filters = len(questionnaire.answers), questionnaire.question, questionnaire.within
    # One that ran out of items early goes on if the catalogue has grown.
    has_ended = item is None and questionnaire.done_at is not None and count >= FEWEST_ANSWERS
    if has_ended or count >= questionnaire.max_questions:
        return False
    if item and snapshot.catalog.eligible_among(
        [item], filters.without([*questionnaire.answers, *profile.rated])
    ):
        return True
    if count >= FEWEST_ANSWERS and not lists.worth_asking(snapshot, profile, filters):
        return False
    # The first question decides whether a person stays, so it is never spent on a new item.
    explore = any(answer.asked for answer in questionnaire.answers.values())
    for chosen in lists.next_questions(snapshot, profile, filters, 1, "bayesian", explore=explore):
        questionnaire.question, questionnaire.question_score = chosen["item"], chosen["score"]
        return True
    return False
