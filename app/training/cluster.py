"""Training on a Dask cluster, whose workers each read their own range of users from the database."""

import logging
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

import dask
from distributed import Client
from distributed.comm.core import CommClosedError

from app.core.database import Database
from app.core.errors import Unavailable
from app.training import loading
from app.training.activity import ActivityReader
from app.training.texts import load_texts
from models.cluster.corpus import ClusterCorpus
from models.cluster.shards import Cluster, WorkerLost
from models.data.ratings import RatingsBuilder
from models.insights import with_shares
from models.options import TrainingOptions
from models.recommender import Recommender
from models.training import train

ATTEMPTS = 5
WAIT_SECONDS = 30  # for the scheduler, and then for its first worker

_log = logging.getLogger(__name__)


class ClusterUnavailable(Unavailable):
    code = "cluster_unavailable"


def train_on_cluster(
    scheduler: str, database: Database, options: TrainingOptions, report: Callable[..., None]
) -> Recommender:
    """Train on Dask. If a worker is lost, start again on the workers that are there then."""
    texts = partial(load_texts, database, report)
    with _connected(scheduler) as client:
        for _ in range(ATTEMPTS):
            try:
                _wait_for_a_worker(client)
                cluster = Cluster(client, while_waiting=report)
                cuts = loading.cut_users(database, len(cluster.workers), report)
                ranges = zip(["", *cuts], [*cuts, None], strict=True)
                loaders = [partial(_load, database.portable_url, *ends) for ends in ranges]
                ratings = ClusterCorpus.load(cluster, loaders, partial(loading.describe, database))
                times = ActivityReader(database, report).of_rating_times(ratings.vocabulary, ratings.scale)
                model = train(ratings, options, report, loading.load_onboarded(database), times, texts)
                return with_shares(model, ratings)
            except (WorkerLost, CommClosedError):
                _log.warning("A Dask worker was lost. Training starts again.")
    raise ClusterUnavailable(f"Dask workers were lost {ATTEMPTS} times. Check that they have enough memory.")


@contextmanager
def _connected(scheduler: str) -> Iterator[Client]:
    try:
        client = Client(scheduler, timeout=WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterUnavailable(f"No Dask scheduler answers at FORETASTE_DASK_SCHEDULER: {error}") from error
    # Every sweep sends the items' table, which is large on purpose.
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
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
            f"The Dask scheduler had no worker within {WAIT_SECONDS} s. Start one with `dask worker`."
        ) from error


def _load(url: str, after: str, last: str | None) -> RatingsBuilder:
    with closing(Database(url)) as database:
        return loading.load_users(database, after, last)
