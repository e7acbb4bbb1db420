"""One process of `serve`: a worker for each run of neighbouring stages."""

import itertools
import threading
import time
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta

from newsecho.core.settings import HOLD_FOR, Settings
from newsecho.stages.pipeline import Stage
from newsecho.stages.setup import Setup
from newsecho_services.drivers.kafka.index_job import IndexJob
from newsecho_services.drivers.kafka.post_job import PostJob
from newsecho_services.infra.health import log
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.worker import Job, Worker
from newsecho_services.infra.redis.window_store import WindowStore

_SHUTDOWN_SECONDS = 20


def make_jobs(
    stages: Collection[str],
    cluster: Cluster,
    redis_url: str,
    settings: Settings,
    load: Callable[[], Setup],
    backlog: timedelta,
    *,
    translates: bool = False,
    hold: timedelta = HOLD_FOR,
) -> list[Job]:
    """`load` is called only if a stage needs the model, and should remember its result.

    `index` needs it only if it `translates`, to group reports across languages. `hold` is the look-back's.
    """
    store = WindowStore(redis_url, cluster)
    runs = [list(run) for chosen, run in itertools.groupby(Stage, stages.__contains__) if chosen]
    jobs: list[Job] = [PostJob(cluster, run, settings, load, store, hold) for run in runs]
    if "index" in stages:
        jobs.append(
            IndexJob(
                cluster, store, settings.window and settings.window + backlog, load().translate if translates else None
            )
        )
    return jobs


def run_workers(workers: Sequence[Worker], stop: threading.Event) -> None:
    """Until `stop` is set or one of them fails. Each then finishes and commits the batch in hand."""
    failures: list[Exception] = []

    def run(worker: Worker) -> None:
        try:
            worker.run(stop)
        except Exception as error:
            failures.append(error)
            stop.set()

    threads = [threading.Thread(target=run, args=[worker], daemon=True) for worker in workers]
    for thread in threads:
        thread.start()
    # A signal that lands on another thread is handled only when this one wakes.
    while not stop.wait(0.2):
        pass
    deadline = time.monotonic() + _SHUTDOWN_SECONDS
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
    if failures:
        raise failures[0]
    log.info("Stopped, leaving a batch to be done again." if any(one.is_alive() for one in threads) else "Stopped.")
