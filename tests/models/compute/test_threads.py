import pytest

from models.compute.shards import LocalShards
from models.compute.threads import in_parallel, together


def endless(report):
    while True:
        report(0.5)


def test_an_exception_from_progress_ends_every_run():
    def stop(_done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        together([endless] * 20, stop)


def test_a_failed_run_ends_the_others():
    with pytest.raises(ZeroDivisionError):
        together([lambda _report: 1 / 0, endless], lambda _done: None)


def test_work_in_the_pool_may_ask_for_the_pool():
    assert LocalShards(range(100)).total(lambda part: sum(in_parallel(abs, [part, -part]))) == 9900
