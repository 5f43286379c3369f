from app.training import store
from app.training.tables import model_chunks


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
    admin.put("/v1/items/i0", json={"title": "Zero"})
    with database.write() as connection:
        store.add_version(connection, store.pack(trained))
    served, stored = (admin.get(f"/v1/admin/models/{version}").json() for version in (1, 2))
    assert served["history"] == trained.record["history"]
    assert (served["styles"], served["tastes"]) == (stored["styles"], stored["tastes"])
    assert {len(style["probabilities"]) for style in served["styles"]} == {len(served["scale"]["values"])}
    named = [each for taste in served["tastes"] for each in taste["likes"] + taste["dislikes"]]
    assert {(each["item"], each["title"]) for each in named if each["title"]} == {("i0", "Zero")}


def test_a_missing_or_damaged_version_is_refused(admin, database, trained):
    with database.write() as connection:
        store.add_version(connection, store.PackedModel(dict(trained.record), b"damaged"))
    replies = [admin.get(f"/v1/admin/models/{version}") for version in (2, 3, 10**30)]
    assert [reply.json()["code"] for reply in replies] == ["damaged_model", "not_found", "not_found"]
