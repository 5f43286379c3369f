from dataclasses import replace

import numpy as np
import pytest

from models.compute.shards import LocalShards
from models.data import sharded_log
from models.data.dataset import People
from models.data.sharded_log import ShardedLog
from models.scorers.sequence.pairs import find_pairs
from tests.models.visitors import START, dataset_of, random_rows, walks


def log_of(rows):
    return dataset_of(rows).log.sample


def cut(log, *cuts):
    return [log.only(np.digitize(log.users, cuts) == number).by_itself() for number in range(len(cuts) + 1)]


def in_pieces(log, *cuts):
    return ShardedLog(LocalShards(cut(log, *cuts)))


@pytest.mark.parametrize("seed", range(3))
def test_pieces_give_the_tables_of_the_whole(seed):
    data = dataset_of(random_rows(seed))
    ranges = [People(None, np.empty(0), log, n) for n, log in enumerate(cut(data.log.sample, 3, 3, 8))]
    pieces, whole = (
        find_pairs(each.without(0, 0, 0.1)) for each in (replace(data, ranges=LocalShards(ranges)), data)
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
