"""Cohort scheduling (Larus and Parkes, 2002): jobs that are due together go through each stage together.

A list's code and tables are more than a core's cache holds, but one stage's are not. So only the first job
of a cohort waits for them. All run in the calling thread, each on a stack of its own.
"""

import threading
from collections.abc import Callable, Sequence

from greenlet import getcurrent, greenlet

Job = Callable[[], object]


class _Member(greenlet):
    """Runs job after job, since a new stack costs more than a stage saves."""

    job: Job | None = None

    def run(self) -> None:
        while self.job:
            self.job()
            self.job = None
            next_stage()


class _Idle(threading.local):
    def __init__(self) -> None:
        self.members: list[_Member] = []


_idle = _Idle()


def next_stage() -> None:
    """Lets the rest of the cohort, if any, catch up. They share this thread's locks and `workspace`."""
    if type(own := getcurrent()) is _Member and own.parent:
        own.parent.switch()


def run_cohort(jobs: Sequence[Job]) -> None:
    """Runs the jobs to their ends. Each must catch its own errors."""
    if len(jobs) == 1:
        jobs[0]()
        return
    idle, members = _idle.members, []
    for job in jobs:
        members.append(idle.pop() if idle else _Member())
        members[-1].job = job
    busy = members
    while busy:
        for member in busy:
            member.switch()
        busy = [member for member in busy if member.job]
    idle += members
