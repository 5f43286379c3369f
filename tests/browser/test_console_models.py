"""Training in the console, and its pictures of models and of onboarding."""

from playwright.sync_api import expect

from tests.app.support import wait_until
from tests.browser.support import assert_accessible, button, confirm, figure, sign_in, visit, working

SCREENS = ["Overview", "Upload", "Items", "Users", "Placements", "Models", "What it learned", "Onboarding"]


def active_version(api):
    return api.get("/v1/admin/overview").json()["model"]["version"]


def test_training_is_cancelled_followed_through_an_outage_and_rolled_back(page, api, tmp_path):
    sign_in(page, api)
    expect(page.get_by_text("No worker is running")).to_be_visible()
    button(page, "Train a model").click()
    button(page, "Stop").click()
    confirm(page, "Stop training")
    expect(page.locator(".line .badge")).to_have_text(["Cancelled"])

    button(page, "Start training").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    page.context.set_offline(True)
    expect(page.get_by_text("Still trying")).to_be_visible()
    page.context.set_offline(False)
    with working(tmp_path, retrain_every=86_400):
        expect(page.get_by_role("status")).to_have_text("Version 1 went live.", timeout=120_000)
        page.get_by_label("Kind of model").select_option("dm-paper")
        page.get_by_label("Use it as soon as it is ready").uncheck()
        button(page, "Start training").click()
        button(page, "Activate version 2").click(timeout=120_000)
        assert active_version(api) == 1
        confirm(page, "Activate")
        assert active_version(api) == 2
        expect(page.get_by_role("row", name="Version 2").first).to_contain_text("Original")
        button(page, "Roll back to version 1").click()
        confirm(page, "Roll back")
        assert active_version(api) == 1
        expect(page.get_by_text("Automatic retraining is paused.")).to_be_visible()
        button(page, "Resume the schedule").click()
        expect(button(page, "Pause the schedule")).to_be_visible()
        assert not api.get("/v1/admin/schedule").json()["paused"]

    visit(page, "What it learned")
    page.get_by_label("Version").select_option("2")
    styles = api.get("/v1/admin/models/2").json()["styles"]
    expect(page.get_by_role("img", name="How often style")).to_have_count(len(styles))
    page.reload()
    expect(page.get_by_label("Version")).to_have_value("2")


def test_an_empty_database_has_no_broken_screen(page, serve):
    sign_in(page, serve(scale=None))
    for screen in SCREENS:
        visit(page, screen)
        expect(page.locator(".panel").first).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)


def test_every_screen_shows_the_servers_figures_and_is_accessible(page, api, tmp_path):
    api.post("/v1/admin/retrain")
    with working(tmp_path):
        wait_until(lambda: api.get("/v1/admin/models").json()["models"])
    wait_until(lambda: api.post("/v1/questions", json={}).json()["model_version"])
    for ratings in ([5, None], [4, 4]):
        path = f"/v1/questionnaires/{api.post('/v1/questionnaires', json={}).json()['id']}"
        for rating in ratings:
            item = api.get(path).json()["questions"][0]["item"]
            api.post(f"{path}/answers", json={"answers": [{"item": item, "rating": rating}]})
    api.delete(path)
    api.put("/v1/items/i7", json={"title": "Green tea"})
    model = api.get("/v1/admin/models/1").json()
    [prediction] = api.post("/v1/predictions", json={"user": "u1", "items": ["i7"]}).json()["predictions"]

    def overview():
        metrics, kinds = model["metrics"], ("ratings", "picks", "one_view", "similar", "several_views")
        lists = [metrics["lists"][kind][name] for kind in kinds for name in ("ndcg", "popular_ndcg")]
        figures = [metrics["rmse"], metrics["bias_rmse"], *lists]
        expect(page.locator(".comparison strong")).to_have_text([f"{each:.3f}" for each in figures])

    def users():
        page.get_by_label("User id").fill("u1")
        page.keyboard.press("Enter")
        page.get_by_label("Item", exact=True).fill("green")
        page.keyboard.press("Enter")
        expect(page.locator(".tiles")).to_contain_text(f"Predicted {prediction['rating']:.1f}")

    def learned():
        likes = [each["title"] or each["item"] for each in model["tastes"][0]["likes"]]
        expect(page.locator(".tiles ol").first.locator("strong")).to_have_text(likes)
        expect(page.get_by_role("img", name=f"to {model['history'][-1]:.3f}")).to_be_visible()

    def onboarding():
        expect(figure(page, "Started")).to_have_text("2")
        expect(figure(page, "“Don't know”")).to_have_text("25%")
        expect(page.get_by_text("give up is after 2 answers")).to_be_visible()

    checks = {"Overview": overview, "Users": users, "What it learned": learned, "Onboarding": onboarding}
    sign_in(page, api)
    for screen in SCREENS:
        visit(page, screen)
        if screen in checks:
            checks[screen]()
        for width, scheme in [(320, "dark"), (1200, "light")]:
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert_accessible(page, ".panel")
    assert page.evaluate("violations") == []


def test_a_page_load_is_neither_started_nor_given_up(page, api):
    unanswered, answered = (api.post("/v1/questionnaires", json={}).json() for _ in range(2))
    api.delete(f"/v1/questionnaires/{unanswered['id']}")
    answers = [{"item": answered["questions"][0]["item"], "rating": 5}]
    api.post(f"/v1/questionnaires/{answered['id']}/answers", json={"answers": answers}).raise_for_status()
    sign_in(page, api, "onboarding")
    for label, count in {
        "Started": 1,
        "Opened": 2,
        "Not answered": 1,
        "Given up": 0,
        "Still open": 1,
    }.items():
        expect(figure(page, label)).to_have_text(str(count))
