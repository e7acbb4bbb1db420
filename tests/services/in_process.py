"""Workers on threads, where a test can stop one at an exact step."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from newsecho_services.drivers.kafka.service import make_jobs
from newsecho_services.drivers.kafka.watermark import Counted, open_watermark
from newsecho_services.infra.kafka.consumer import GroupTimeouts
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.reader import reading
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.infra.kafka.worker import Worker
from tests.services.deployment import wait_for

POST_STAGES = ("tokenize", "embed", "prefilter", "score")
PATIENT, IMPATIENT = GroupTimeouts(), GroupTimeouts(session=2, poll=2)


def job_for(deployment, setup, *stages, backlog=timedelta(hours=24)):
    [job] = make_jobs(stages, deployment.cluster, deployment.redis_url, setup.settings, lambda: setup, backlog)
    return job


@contextlib.contextmanager
def working(job, timeouts=PATIENT, stop=None):
    """Yields the worker's future. A failure in the block names the worker's own, which is its likely cause."""
    stop = stop or threading.Event()
    with ThreadPoolExecutor() as threads:
        outcome = threads.submit(Worker(job, timeouts).run, stop)
        try:
            yield outcome
        except AssertionError as failure:
            raise failure from (outcome.exception() if outcome.done() else failure.__cause__)
        finally:
            stop.set()


def work_off(deployment, setup, *stages, **options):
    """Start a new worker, let it finish its input, and stop it."""
    with working(job_for(deployment, setup, *stages, **options)) as outcome:
        deployment.drain(stages[0], abort=outcome.done)
    outcome.result()


def await_watermark(deployment, seconds=25):
    """As a monitor that counts at once. By default it gives up sooner than the watermark gives up on any stage."""
    with open_watermark(deployment.cluster) as watermark, reading(deployment.cluster) as reader:
        wait_for(lambda: watermark.advance(Counted(reader.ends(Topic.DECISIONS), 1)), "the watermark", seconds)


def intercept(monkeypatch, job, action):
    """Call `action(topic)` before the job sends each record."""
    send = Producer.send

    def intercepted(producer, topic, *arguments, **options):
        if producer is job.producer or (job.publisher and producer is job.publisher.producer):
            action(topic)
        send(producer, topic, *arguments, **options)

    monkeypatch.setattr(Producer, "send", intercepted)
