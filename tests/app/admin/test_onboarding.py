from threading import Event

import pytest

from app.questionnaires.deletion import purge_expired
from app.questionnaires.tables import questionnaires
from models.data.profile import DAY


def visit(admin, *ratings, **request):
    state = admin.post("/v1/questionnaires", json={"max_questions": 3, **request}).json()
    path = f"/v1/questionnaires/{state['id']}"
    for rating in ratings:
        answers = [{"item": state["questions"][0]["item"], "rating": rating}]
        state = admin.post(f"{path}/answers", json={"answers": answers}).raise_for_status().json()
    return path


def figures(admin):
    return admin.get("/v1/admin/onboarding", params={"days": 5}).raise_for_status().json()


@pytest.fixture
def visits(admin, database, trained):
    """Five questionnaires of two days ago. Gives one that finished."""
    visit(admin)
    visit(admin)
    visit(admin, None, user="ann")
    admin.put(visit(admin, 5, None, 1) + "/user", json={"user": "bob"})
    finished = visit(admin, 4, 4, 4)
    with database.write() as connection:
        earlier = {name: questionnaires.c[name] - 2 * DAY for name in ("created_at", "answered_at")}
        connection.execute(questionnaires.update().values(earlier))
    return finished


def test_the_figures_by_day_and_by_answers(admin, visits):
    visit(admin, 3)  # still at it
    found = figures(admin)
    counts = {"started": 6, "finished": 2, "linked": 2, "dropped": 3, "asked": 8, "dont_know": 2}
    assert found["total"].items() >= (counts | {"dont_know_share": 0.25}).items()
    assert [day["started"] for day in found["days"]] == [0, 0, 5, 0, 1]
    assert [tuple(step.values()) for step in found["funnel"]] == [
        (0, 6, 0, 2, 0),
        (1, 4, 0, 1, 1),
        (2, 2, 0, 0, 0),
        (3, 2, 2, 0, 0),
    ]


def test_mere_page_loads_and_those_still_open_are_counted_apart(admin, visits):
    visit(admin, 3)
    visit(admin)
    found = figures(admin)
    assert (found["total"]["unanswered"], found["total"]["open"]) == (3, 2)
    assert found["total"]["answered"] == {"started": 4, "finished": 2, "linked": 2, "dropped": 1, "open": 1}
    assert [day["answered"]["started"] for day in found["days"]] == [0, 0, 3, 0, 1]


def test_deleting_erasing_and_purging_change_nothing(admin, database, visits):
    before = figures(admin)
    for path in (visits, visits, "/v1/users/ann", "/v1/users/bob"):
        admin.delete(path)
        assert figures(admin) == before
    with database.write() as connection:
        connection.execute(questionnaires.update().values(expires_at=0))
    purge_expired(database, Event(), batch=1)
    with database.read() as connection:
        assert connection.execute(questionnaires.select()).all() == []
    assert figures(admin) == before


def test_undone_and_volunteered_answers_are_not_counted_as_asked(admin, trained):
    assert figures(admin)["total"]["dont_know_share"] is None
    path = visit(admin, None)
    admin.delete(f"{path}/answers/{admin.get(path).json()['answers'][0]['item']}")
    unasked = "i1" if admin.get(path).json()["questions"][0]["item"] == "i0" else "i0"
    admin.post(f"{path}/answers", json={"answers": [{"item": unasked, "rating": 5}]})
    found = figures(admin)
    assert (found["total"]["asked"], found["total"]["dont_know"], len(found["funnel"])) == (0, 0, 2)
