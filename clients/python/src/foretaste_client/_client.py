"""The client: the generated methods, and waiting for a job."""

import math
import time

from ._errors import JobFailedError, JobTimeoutError
from ._operations import Operations
from .types import JobReply


class Foretaste(Operations):
    """Has a method for each route. Make one and keep it: it holds connections, and threads may share it."""

    def wait_for_job(self, id: str, *, timeout: float | None = None, interval: float = 1.0) -> JobReply:
        """The job, once it has succeeded. After `timeout` seconds the waiting ends, but the job goes on."""
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while (job := self.read_job(id))["status"] != "succeeded":
            if job["status"] in ("failed", "cancelled"):
                raise JobFailedError(job)
            if (left := deadline - time.monotonic()) <= 0:
                raise JobTimeoutError(job)
            time.sleep(min(interval, left))
        return job
