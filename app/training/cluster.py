"""Training on a Dask cluster, whose workers each read their own range of users from the database."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

from distributed import Client

from app.core.database import Database
from app.core.errors import Unavailable
from app.core.runtime import reuse_large_blocks
from app.events.tables import events
from app.events.totals import count_by_type
from app.ratings.service import count_ratings
from app.ratings.tables import ratings
from app.training.dataset import UserRange, assemble, read_range
from app.training.interactions import ReadPlan
from app.training.loading import Span, cut_users
from models.data.dataset import Dataset
from models.training.cluster.node import WorkerLost
from models.training.cluster.placement import Placement
from models.training.cluster.shards import ClusterShards
from models.training.cluster.workers import Workers
from models.training.trainer import Trained

ATTEMPTS = 5
WAIT_SECONDS = 30  # for the scheduler, and then for its first worker
# A worker with several ranges can be stood in for by as many others.
ROWS_PER_RANGE, _MOST_RANGES_PER_WORKER = 10_000_000, 4

logger = logging.getLogger(__name__)


class ClusterUnavailable(Unavailable):
    code = "cluster_unavailable"


class _Client(Client):  # type: ignore[misc]
    def start(self, **options: Any) -> None:
        """Closes if it cannot connect. Left to the garbage collector, that can deadlock the next client."""
        try:
            super().start(**options)
        except Exception:
            self.close()
            raise


def train_on_cluster(
    scheduler: str,
    database: Database,
    wanted: ReadPlan,
    fit: Callable[[Dataset], Trained],
    while_waiting: Callable[[], None],
) -> Trained:
    """Read and fit on the cluster. It starts again only if a range of users is lost and has no copy."""
    with _connected(scheduler) as client:
        for _ in range(ATTEMPTS):
            _wait_for_a_worker(client)
            try:
                with closing(Workers(client, while_waiting, reuse_large_blocks)) as workers:
                    placement = Placement(workers)
                    spans = _spans(database, len(placement.nodes), while_waiting)
                    read = partial(_read, database.portable_url, spans, wanted)
                    # Nothing keeps the rows as they were read, which would double the memory.
                    load = partial(ClusterShards.load, placement, read, len(spans))
                    return fit(assemble(database, load(), wanted, while_waiting))
            except WorkerLost:
                logger.warning("A Dask worker was lost, and no other has its users. Training starts again.")
    raise ClusterUnavailable(
        f"Dask workers were lost {ATTEMPTS} times. "
        "Check that they have enough memory, and can reach each other."
    )


def _spans(database: Database, workers: int, after_page: Callable[[], None]) -> list[Span]:
    with database.read() as connection:
        rating_count, event_count = count_ratings(connection), sum(count_by_type(connection).values())
    each = min(max((rating_count + event_count) // (workers * ROWS_PER_RANGE), 1), _MOST_RANGES_PER_WORKER)
    larger = ratings if rating_count >= event_count else events
    return cut_users(database, larger.c.user_id, workers * each, after_page)


@contextmanager
def _connected(scheduler: str) -> Iterator[Client]:
    try:
        client = _Client(scheduler, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterUnavailable(f"No Dask scheduler answers at FORETASTE_DASK_SCHEDULER: {error}") from error
    with client:
        try:
            yield client
        except OSError as error:
            raise ClusterUnavailable(f"The Dask cluster cannot train: {error}") from error
        except ImportError as error:
            raise ClusterUnavailable(f"Install this Foretaste release on every Dask node: {error}") from error


def _wait_for_a_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, WAIT_SECONDS)
    except TimeoutError as error:
        raise ClusterUnavailable(
            f"The Dask scheduler had no worker running within {WAIT_SECONDS} s. "
            "Start one with `dask worker --memory-limit 0`, so that Dask never pauses it."
        ) from error


def _read(url: str, spans: Sequence[Span], wanted: ReadPlan, number: int) -> UserRange:
    with closing(Database(url)) as database:
        return read_range(database, number, spans[number], wanted)
