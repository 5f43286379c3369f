"""Interests and screens of covers, before the first model and with one."""

import pytest

from app.ratings.picks import read_picks_for_training
from tests.app.support import ITEMS

STEPS = ["interests", "grid", "rating"]


@pytest.fixture(params=["counted", "trained"])
def shop(request, client):
    request.getfixturevalue(request.param)
    items = [{"item": item, "categories": ["Odd" if n % 2 else "Even"]} for n, item in enumerate(ITEMS)]
    client.post("/v1/items", json={"items": items}).raise_for_status()


def post(visitor, **body):
    return visitor.send("POST", "/answers", json=body).raise_for_status().json()


def shown(state):
    return [each["item"] for each in state["questions"]]


def tap(visitor, *items):
    return post(visitor, picks=[{"item": item, "picked": True} for item in items])


def test_the_steps_follow_each_other_and_each_can_be_undone(shop, start):
    visitor = start(steps=STEPS, max_screens=2, max_questions=1)
    assert (visitor.get()["step"], shown(visitor.get())) == ("interests", [])
    assert {each["name"] for each in visitor.get("/categories")["categories"]} == {"Even", "Odd"}
    first = shown(post(visitor, interests=["Odd"]))
    assert len(set(first)) == 12
    assert shown(visitor.get()) == first
    state = tap(visitor, first[3])
    assert {each["item"]: each["picked"] for each in state["picks"]} == {x: x == first[3] for x in first}
    assert tap(visitor, first[3]) == state
    second = shown(state)
    assert second
    assert not set(second) & set(first)
    state = tap(visitor, second[0])
    assert state["step"] == "rating"
    assert shown(state)[0] in (first[3], second[0])
    assert visitor.reply(5)["done"]
    listed = visitor.get("/recommendations", n=100)
    assert listed["personal"]
    assert {each["item"] for each in listed["recommendations"]} == set(ITEMS) - {first[3], second[0]}

    visitor.undo(shown(state)[0])
    state = visitor.send("DELETE", "/screens/1").json()
    assert (state["step"], shown(state), state["picks"]) == ("grid", first, [])
    state = visitor.send("DELETE", "/interests").json()
    assert (state["step"], state["interests"]) == ("interests", [])


def test_a_linked_users_picks_are_read_trained_on_and_erased_but_are_no_ratings(
    shop, start, client, database
):
    visitor = start(steps=["grid"], interests=["Odd"])
    favourite = visitor.question
    tap(visitor, favourite)
    visitor.link("ada").raise_for_status()
    user = client.get("/v1/users/ada").json()
    assert (user["ratings"], user["interests"], len(user["picks"])) == ([], ["Odd"], 12)
    by_user = client.post("/v1/recommendations", json={"user": "ada"}).json()["recommendations"]
    assert by_user == visitor.get("/recommendations")["recommendations"]
    with database.read() as connection:
        [profile] = read_picks_for_training(connection)
    assert [item for item, is_picked in profile.picks.items() if is_picked] == [favourite]
    visitor.send("DELETE", "/screens/1")
    assert client.get("/v1/users/ada").json()["picks"] == []
    client.delete("/v1/users/ada")
    assert client.get("/v1/users/ada").json()["interests"] == []
    with database.read() as connection:
        assert read_picks_for_training(connection) == []


def test_a_bad_pick_is_named_and_nothing_is_stored(shop, start):
    visitor = start(steps=["grid"], exclude=[ITEMS[0]])
    before = visitor.get()
    picks = [{"item": visitor.question, "picked": True}, {"item": ITEMS[0], "picked": True}]
    reply = visitor.send("POST", "/answers", json={"picks": picks, "interests": ["Odd"]})
    assert (reply.status_code, "picks[1].item" in reply.text) == (422, True)
    assert visitor.get() == before


def test_a_stateless_grid_leaves_out_what_was_shown_and_an_interest_steers(shop, client):
    def ask(route, **body):
        return client.post(f"/v1/{route}", json=body).raise_for_status().json()

    first = shown(ask("questions", format="grid", n=12))
    picks = [{"item": item, "picked": False} for item in first]
    assert sorted(first + shown(ask("questions", format="grid", n=len(ITEMS), picks=picks))) == sorted(ITEMS)
    assert not ask("recommendations", picks=picks)["personal"]
    for name in ("Odd", "Even"):
        listed = ask("recommendations", interests=[name], n=100)["recommendations"]
        assert len(listed) == len(ITEMS)
        assert [each["categories"] for each in listed[:3]] == [[name]] * 3


def test_categories_are_counted_and_paged(shop, client):
    client.put(f"/v1/items/{ITEMS[0]}", json={"categories": ["Even"], "hidden": True}).raise_for_status()
    pages = [
        client.get("/v1/categories", params={"n": 1, "offset": n}).json()["categories"] for n in range(3)
    ]
    half = len(ITEMS) // 2
    assert pages == [[{"name": "Odd", "items": half}], [{"name": "Even", "items": half - 1}], []]


def test_the_funnel_counts_each_stage_and_outlasts_deletion(shop, start, admin):
    start(steps=STEPS)
    visitor = start(steps=["interests", "grid"], max_screens=1)
    post(visitor, skip="interests")
    assert tap(visitor, visitor.question)["done"]
    for _ in range(2):
        assert admin.get("/v1/admin/onboarding").json()["stages"] == [
            {"stage": "interests", "reached": 2, "finished": 0, "dropped": 0, "open": 1},
            {"stage": "grid 1", "reached": 1, "finished": 1, "dropped": 0, "open": 0},
        ]
        visitor.send("DELETE")


def picked(state):
    return {each["item"] for each in state["picks"] if each["picked"]}


def test_repeating_the_undo_of_a_rating_leaves_the_pick(shop, start):
    visitor = start(steps=["grid", "rating"], max_screens=1)
    tap(visitor, favourite := visitor.question)
    visitor.reply(5)
    visitor.undo(favourite)
    visitor.undo(favourite)
    assert (picked(visitor.get()), visitor.get()["answers"]) == ({favourite}, [])


def test_a_screen_can_be_answered_after_one_of_its_covers_was_hidden(shop, start, client):
    visitor = start(steps=["grid"])
    screen = shown(visitor.get())
    client.put(f"/v1/items/{screen[-1]}", json={"hidden": True}).raise_for_status()
    assert shown(visitor.get()) == screen[:-1]
    state = post(visitor, picks=[{"item": item, "picked": item == screen[0]} for item in screen])
    assert (picked(state), state["screens"]) == ({screen[0]}, 1)


def test_undoing_a_screen_takes_back_a_pick_of_an_earlier_cover_that_came_with_it(shop, start):
    visitor = start(steps=["grid"])
    first = shown(visitor.get())
    before = tap(visitor, first[0])
    assert first[1] in picked(tap(visitor, shown(before)[0], first[1]))
    assert visitor.send("DELETE", "/screens/2").json()["picks"] == before["picks"]


def test_a_pick_that_is_rated_lowest_steers_nothing_and_an_interest_steers_questions(shop, client):
    body = {"picks": [{"item": ITEMS[1], "picked": True}], "answers": [{"item": ITEMS[1], "rating": 1}]}
    assert not client.post("/v1/recommendations", json=body).json()["personal"]
    for name in ("Odd", "Even"):
        [asked] = client.post("/v1/questions", json={"interests": [name]}).json()["questions"]
        assert asked["categories"] == [name]


def test_a_users_second_questionnaire_lists_what_a_request_by_user_does(shop, start, client):
    first, second = start(steps=["grid"], user="ada"), start(steps=["grid"], user="ada")
    tap(first, favourite := first.question)
    post(second, picks=[{"item": favourite, "picked": False}])
    by_user = client.post("/v1/recommendations", json={"user": "ada"}).json()["recommendations"]
    by_token = second.get("/recommendations")["recommendations"]
    assert [each["item"] for each in by_user] == [each["item"] for each in by_token]
    assert [each["score"] for each in by_user] == [each["score"] for each in by_token]


def test_few_unknown_interests_are_kept(shop, start):
    visitor = start(interests=[*(f"text {n}" for n in range(99)), "Odd"])
    assert (len(kept := visitor.get()["interests"]), kept[-1]) == (21, "Odd")


def test_the_funnel_leaves_out_interests_where_there_are_no_categories(trained, start, admin):
    start(steps=STEPS)
    assert [each["stage"] for each in admin.get("/v1/admin/onboarding").json()["stages"]] == ["grid 1"]


def test_a_pick_that_is_not_known_is_not_asked_again(shop, start, client):
    visitor = start(steps=["grid", "rating"], max_screens=1)
    tap(visitor, favourite := visitor.question)
    assert visitor.question == favourite
    assert shown(visitor.reply(None)) != [favourite]
    body = {"picks": [{"item": favourite, "picked": True}], "answers": [{"item": favourite, "rating": None}]}
    for strategy in ("bayesian", "prediction-error", "popular", "random"):
        asked = client.post("/v1/questions", json=body | {"n": len(ITEMS), "strategy": strategy}).json()
        assert sorted(shown(asked)) == sorted(set(ITEMS) - {favourite})


def test_a_skip_of_the_ratings_can_be_taken_back(shop, start):
    visitor = start()
    first = visitor.question
    for _ in range(2):
        state = post(visitor, skip="rating")
        assert (state["done"], state["skipped"]) == (True, ["rating"])
    visitor.answer(**{(other := next(item for item in ITEMS if item != first)): 5})
    assert visitor.undo(other)["done"]
    state = post(visitor, resume="rating")
    assert (shown(state), state["skipped"]) == ([first], [])


def tick(visitor, *names, step="grid", ticked=True):
    return post(visitor, ticks=[{"step": step, "name": name, "ticked": ticked} for name in names])


def ticks(state):
    return [each["item"] for each in state["ticks"]]


def test_ticks_end_nothing_and_become_the_linked_users(shop, start, client):
    visitor = start(steps=STEPS, interests=["Even"])
    tick(visitor, "Odd", step="interests")
    state = tick(visitor, "Even", step="interests", ticked=False)
    assert (state["step"], state["interests"]) == ("interests", ["Odd"])
    screen = shown(post(visitor, skip="interests"))
    tick(visitor, *screen[:3])
    state = tick(visitor, screen[1], ticked=False)
    assert (shown(state), ticks(state), state["screens"]) == (screen, [screen[0], screen[2]], 0)
    before = visitor.get("/recommendations")["recommendations"]
    visitor.link("ada").raise_for_status()
    assert visitor.get("/recommendations")["recommendations"] == before
    tick(visitor, screen[3])
    user = client.get("/v1/users/ada").json()
    assert (picked(user), user["interests"]) == ({screen[0], screen[2], screen[3]}, ["Odd"])


@pytest.mark.parametrize("ending", [{"screen": 1}, {"skip": "grid"}])
def test_ticks_become_picks_and_an_undo_can_bring_them_back(shop, start, ending):
    visitor = start(steps=["grid", "rating"])
    screen = shown(visitor.get())
    chosen = [screen[4], next(item for item in ITEMS if item not in screen)]
    tick(visitor, *chosen)
    for _ in range(2):
        state = post(visitor, **ending)
        assert (picked(state), ticks(state), state["screens"], state["skipped"]) == (set(chosen), [], 1, [])
    for _ in range(2):
        state = visitor.send("DELETE", "/screens/1?keep_ticks=true").json()
        assert (shown(state), ticks(state), state["picks"]) == (screen, chosen, [])


def test_ticks_outlast_a_return_to_the_interests_and_late_ones_count(shop, start):
    visitor = start(steps=STEPS, max_screens=1, user="ada")
    screen = shown(post(visitor, skip="interests"))
    tick(visitor, screen[0])
    assert post(visitor, resume="interests")["step"] == "interests"
    state = post(visitor, skip="interests")
    assert (shown(state), ticks(state)) == (screen, screen[:1])
    post(visitor, screen=1)
    assert picked(tick(visitor, screen[1])) == set(screen[:2])


def test_bad_ticks_are_refused(shop, start):
    visitor = start(steps=STEPS, exclude=[ITEMS[0]])
    before = visitor.get()
    for step, names, status in (
        ("grid", [ITEMS[1], ITEMS[0]], 422),
        ("grid", map(str, range(1001)), 413),
        ("interests", map(str, range(101)), 413),
    ):
        body = {"ticks": [{"step": step, "name": name, "ticked": True} for name in names]}
        assert visitor.send("POST", "/answers", json=body).status_code == status
    assert visitor.get() == before


def test_a_site_with_only_purchases_gets_covers_by_default(start, client):
    bought = [{"user": "u", "item": item, "type": "purchase"} for item in ITEMS]
    client.post("/v1/events", json={"events": bought}).raise_for_status()
    state = start().get()
    assert (state["steps"], len(shown(state))) == (["grid"], 12)


def test_a_pick_that_is_named_beats_its_tick(shop, start):
    visitor = start(steps=["grid"])
    first, second = (each["item"] for each in visitor.get()["questions"][:2])
    ticks = [{"step": "grid", "name": item, "ticked": True} for item in (first, second)]
    body = {"ticks": ticks, "picks": [{"item": first, "picked": False}]}
    picks = visitor.send("POST", "/answers", json=body).json()["picks"]
    assert [each["item"] for each in picks if each["picked"]] == [second]
