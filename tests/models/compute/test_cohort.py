"""Jobs that go through their stages together."""

import weakref
from functools import partial

from greenlet import greenlet

from models.compute.cohort import next_stage, run_cohort


def staged(log, name, stages):
    for stage in range(stages):
        if stage:
            next_stage()
        log.append(f"{name}{stage}")


def test_all_finish_a_stage_before_any_begins_the_next():
    for _ in range(2):  # the second time, on the stacks of the first
        log = []
        run_cohort([partial(staged, log, name, stages) for name, stages in [("a", 3), ("b", 1), ("c", 2)]])
        assert log == ["a0", "b0", "c0", "a1", "c1", "a2"]


def test_outside_a_cohort_nothing_waits():
    log = []
    staged(log, "a", 2)
    greenlet(staged).switch(log, "b", 2)  # as another library might run it
    assert log == ["a0", "a1", "b0", "b1"]


def test_a_job_that_has_ended_is_let_go():
    """Or an idle stack would keep a version in memory after a swap."""
    job = partial(staged, [], "a", 2)
    held = weakref.ref(job)
    run_cohort([job, job])
    del job
    assert held() is None
