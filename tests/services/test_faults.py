"""Everything that can fail does, while posts keep coming."""

import contextlib
import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from redis import Redis

from newsecho.stages.changes import Matched, Unmatched
from newsecho_services.drivers.kafka.batch_codec import decode_changes
from newsecho_services.infra.kafka.cluster import OutageError
from newsecho_services.infra.kafka.parts import Assembler
from newsecho_services.infra.kafka.topics import Topic
from tests.lifecycle.history import Lifecycle
from tests.services.deployment import INPUTS, wait_for
from tests.services.stream import assert_same_matches, make_events, make_news, matched_in_process, pairs, post_about

# The session finds the dead and the stopped. A batch that outlasts the poll interval is begun again, and so never ends.
IMPATIENT = ("--session-timeout", "3s", "--poll-interval", "60s")


@contextlib.contextmanager
def load(deployment, news, *, with_news):
    """Publishes until the block ends. Yields the events sent and the articles added, which keep growing."""
    events, added, stop = [], [], threading.Event()

    def publish():
        source = (event for seed in itertools.count(10) for event in make_events(news, 400, seed=seed))
        for seed in itertools.count(10):
            # Ever more slowly, or a busy machine would take longer, and so be given more than it can work off.
            if stop.wait(0.05 * max(1, len(events) / 1500)):
                return
            some, fresh = list(itertools.islice(source, 15)), make_news(int(with_news and seed % 5 == 0), seed=seed)
            while True:
                with contextlib.suppress(OutageError):
                    deployment.send(fresh, some)
                    break
            events.extend(some)
            added.extend(fresh)

    with ThreadPoolExecutor() as threads:
        publisher = threads.submit(publish)
        try:
            yield events, added
        finally:
            stop.set()
        publisher.result()


def keeps_working(service):
    before = service.metric("newsecho_records_total")
    wait_for(lambda: service.metric("newsecho_records_total") > before, f"{service.arguments} to do more work")


def restart(server, how):
    server.stop(how)
    server.start()


def test_no_match_is_lost_or_changed(deployment, kafka, redis, default_setup):
    news = make_news()
    deployment.send(news)
    running = {stage: deployment.start("serve", stage, *IMPATIENT) for stage in INPUTS}
    deployment.drain("index")

    with load(deployment, news, with_news=False) as (events, _):
        keeps_working(running["score"])
        for stage in INPUTS:
            running[stage].stop(signal.SIGKILL)
            if stage == "prefilter":
                Redis(port=redis.port).flushall()
            running[stage] = deployment.start("serve", stage, *IMPATIENT).wait_until_ready()
        keeps_working(running["score"])

        extras = {stage: deployment.start("serve", stage, *IMPATIENT) for stage in ("prefilter", "score")}
        for stage, extra in extras.items():
            keeps_working(extra)
            running[stage].process.send_signal(signal.SIGSTOP)
        for stage, extra in extras.items():
            wait_for(lambda stage=stage: deployment.members(stage) == 1, "the stalled worker to be dropped")
            keeps_working(extra)
        for stage, extra in extras.items():
            running[stage].process.send_signal(signal.SIGCONT)
            wait_for(lambda stage=stage: deployment.members(stage) == 2, "the stalled worker to come back")
            assert extra.stop() == 0

        restart(redis, signal.SIGKILL)
        restart(kafka, signal.SIGKILL)
        keeps_working(running["score"])

    deployment.drain()
    assert_same_matches(deployment.values(Topic.MATCHES), matched_in_process(default_setup, news, events))
    assert deployment.records(Topic.DEAD_LETTERS) == []
    for service in running.values():
        service.check_running()


def test_with_news_arriving_every_post_gets_a_decision(deployment, kafka, redis, default_setup):
    news = make_news()
    deployment.send(news)
    first, second = (deployment.start("serve", "all", *IMPATIENT) for _ in range(2))

    with load(deployment, news, with_news=True) as (events, added):
        keeps_working(second)
        keeps_working(first)
        Redis(port=redis.port).flushall()
        keeps_working(second)
        first.stop(signal.SIGKILL)
        redis.stop()
        wait_for(lambda: "waiting for Redis" in second.get("/readyz")[1], "the outage to show")
        assert second.get("/healthz")[0] == 200
        redis.start()
        keeps_working(second.wait_until_ready())
        kafka.stop(signal.SIGTERM)
        wait_for(lambda: "Kafka" in second.get("/readyz")[1], "the outage to show")
        kafka.start()
        keeps_working(second.wait_until_ready())

    deployment.send(posts=[post_about(article, f"about-{article.id}") for article in added])
    deployment.drain("index", "tokenize")
    changes = [
        one for message in Assembler().join(deployment.records(Topic.DECISIONS)) for one in decode_changes(message)
    ]
    lifecycle = Lifecycle()
    for event in events:
        lifecycle.read(event)
    assert {one.post for one in changes if isinstance(one, Matched | Unmatched)} >= set(lifecycle.standing.values())
    assert pairs(deployment.values(Topic.MATCHES)) >= {(f"about-{article.id}", article.id) for article in added}
    assert deployment.records(Topic.DEAD_LETTERS) == []
