from app.training import store
from app.training.service import train_and_store
from app.training.tables import model_chunks
from models.data.options import TrainingOptions
from tests.app.support import ITEMS


def test_pruning_spares_the_newest_the_active_and_the_previous(admin, database, trained):
    packed = store.pack(trained)
    with database.write() as connection:
        for _ in range(store.KEPT_VERSIONS + 3):
            store.add_version(connection, packed)
    for version in (3, 2, 2):
        admin.post(f"/v1/admin/models/{version}/activate").raise_for_status()
    store.prune_versions(database)
    kept = {2, 3, *range(5, 15)}
    assert {each["version"] for each in admin.get("/v1/admin/models").json()["models"]} == kept
    with database.read() as connection:
        assert {row.version for row in connection.execute(model_chunks.select())} == kept
    assert admin.post("/v1/admin/models/1/activate").status_code == 404


def test_a_version_shows_what_it_learned(admin, database, trained):
    admin.post("/v1/items", json={"items": [{"item": item, "title": item.upper()} for item in ITEMS]})
    with database.write() as connection:
        store.add_version(connection, store.pack(trained))
    served, stored = (admin.get(f"/v1/admin/models/{version}").json() for version in (1, 2))
    assert served["history"] == trained.record["history"]
    assert (served["styles"], served["tastes"]) == (stored["styles"], stored["tastes"])
    assert {len(style["probabilities"]) for style in served["styles"]} == {len(served["scale"]["values"])}
    named = [each for taste in served["tastes"] for each in taste["likes"] + taste["dislikes"]]
    assert {each["title"] == each["item"].upper() for each in named} == {True}


def test_no_taste_is_shown_by_a_deleted_item(admin, trained):
    def named():
        tastes = admin.get("/v1/admin/models/1").raise_for_status().json()["tastes"]
        return [each["item"] for taste in tastes for each in taste["likes"] + taste["dislikes"]]

    gone = named()[0]
    admin.delete(f"/v1/items/{gone}")
    assert gone not in named() != []
    for item in ITEMS:
        admin.delete(f"/v1/items/{item}")
    assert named() == []


def test_the_papers_model_is_stored_with_measured_shares(admin, database, trained):
    train_and_store(database, TrainingOptions("dm-paper"), lambda done: None)
    shares = [style["share"] for style in admin.get("/v1/admin/models/2").json()["styles"]]
    assert max(shares) > 1.1 * min(shares)
    assert 0.9 < sum(shares) < 1.001


def test_a_missing_or_damaged_version_is_refused(admin, database, trained):
    with database.write() as connection:
        store.add_version(connection, store.PackedModel(dict(trained.record), b"damaged"))
    replies = [admin.get(f"/v1/admin/models/{version}") for version in (2, 3, 10**30)]
    assert [reply.json()["code"] for reply in replies] == ["damaged_model", "not_found", "not_found"]
