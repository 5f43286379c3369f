import numpy as np
import pytest

from models.compute.shards import LocalShards
from models.data import sharded_log
from models.data.sharded_log import ShardedLog
from models.scorers.sequence.pairs import find_pairs
from models.scorers.sequence.worth import Worths
from tests.models.visitors import START, log_of, random_rows, walks


def in_pieces(log, *cuts):
    pieces = [log.only(np.digitize(log.users, cuts) == number) for number in range(len(cuts) + 1)]
    return ShardedLog(LocalShards(pieces), log.vocabulary, log.type_names)


@pytest.mark.parametrize("seed", range(3))
def test_pieces_give_the_tables_of_the_whole(seed):
    log = log_of(random_rows(seed))
    pieces, whole = (
        find_pairs(each.older_than(0.1), Worths.equal(log).of_events)
        for each in (in_pieces(log, 3, 3, 8), in_pieces(log))
    )
    for found, expected in zip(pieces, whole, strict=True):
        assert found.as_matrix().toarray() == pytest.approx(expected.as_matrix().toarray(), abs=1e-6)


def test_ages_are_those_of_the_whole_log_though_the_pieces_cover_different_times(monkeypatch):
    monkeypatch.setattr(sharded_log, "_MARKS", 100)
    log = log_of(walks(300))
    assert in_pieces(log, 20, 200).sample.ages == pytest.approx(log.ages, abs=0.01)


def test_events_of_one_time_keep_each_users_order():
    log = log_of([(user, item, kind, START, value) for user, item, kind, _, value in walks(300)])
    ages = in_pieces(log, 100).sample.ages
    assert (np.diff(ages)[np.diff(log.users) == 0] < 0).all()
    assert (ages < 0.1).mean() == pytest.approx(0.1, abs=0.002)


def test_a_large_log_is_sampled_by_whole_users(monkeypatch):
    monkeypatch.setattr(sharded_log, "MOST_SAMPLED", 600)
    sample = in_pieces(log_of(walks(300)), 100).sample
    assert len(sample) == pytest.approx(600, abs=24)
    assert set(np.diff(sample.starts)) == {8}
