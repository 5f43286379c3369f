from dataclasses import replace

import pytest
import sqlalchemy as sa

from app.core.state import read_state
from app.training import store
from app.training.tables import model_chunks, model_versions, trial_chunks


def add(database, recommender):
    with database.write() as connection:
        return store.add_version(connection, store.pack(recommender))


def test_a_model_comes_back_from_many_chunks(database, recommender, monkeypatch):
    monkeypatch.setattr(store, "CHUNK_BYTES", len(store.pack(recommender).data) // 12)
    version = add(database, recommender)
    with database.read() as connection:
        assert connection.scalar(sa.select(sa.func.count()).select_from(model_chunks)) >= 12
    assert store.load_version(database, version).record == recommender.record


def test_a_version_number_is_never_used_again(database, recommender):
    first = add(database, recommender)
    with database.write() as connection:
        connection.execute(model_versions.delete())
    assert add(database, recommender) > first


@pytest.mark.parametrize("damage", ["flipped bit", "cut short", "missing"])
def test_a_damaged_version_is_never_activated(database, trained, damage):
    version = add(database, trained)
    its_chunk = model_chunks.c.version == version
    with database.write() as connection:
        data = bytearray(connection.scalar(sa.select(model_chunks.c.data).where(its_chunk)))
        if damage == "missing":
            connection.execute(model_chunks.delete().where(its_chunk))
        else:
            middle = len(data) // 2
            data[middle:] = b"" if damage == "cut short" else bytes([data[middle] ^ 1]) + data[middle + 1 :]
            connection.execute(model_chunks.update().where(its_chunk).values(data=bytes(data)))

    with pytest.raises(store.ModelDamaged):
        store.activate_version(database, version)
    with database.read() as connection:
        assert read_state(connection).active_version == 1


def test_only_the_trials_that_a_gate_may_need_are_kept(database, trained):
    assert store.load_active_trial(database) is None
    with database.write() as connection:
        for version in range(2, 7):
            trial = replace(trained, record={"seed": version})
            assert store.add_version(connection, store.pack(trained, trial)) == version
        store.make_active(connection, 2)
        store.make_active(connection, 4)
    store.prune_versions(database)
    with database.read() as connection:
        assert set(connection.scalars(sa.select(trial_chunks.c.version))) == {2, 4, 6}
    assert len(store.list_versions(database)) == 6
    assert store.load_active_trial(database).record == {"seed": 4}
