"""The look-back and the watermark, on topics with an unusual past."""

import contextlib
import itertools
from datetime import timedelta

import msgspec
from kafka import KafkaAdminClient, KafkaProducer

from newsecho.core.records import Post
from newsecho_services.drivers.kafka.lookback_job import LookbackJob
from newsecho_services.drivers.kafka.watermark import Counted, open_watermark
from newsecho_services.infra.kafka.topics import Topic
from tests.services.deployment import wait_for
from tests.services.in_process import POST_STAGES, await_watermark, job_for, work_off, working
from tests.services.stream import make_news, pairs

NEWS = make_news(4, dated=False)


@contextlib.contextmanager
def serving(deployment, setup):
    lookback = LookbackJob(deployment.cluster, setup.settings.window, timedelta(hours=2), 1000)
    with (
        working(job_for(deployment, setup, "index")),
        working(job_for(deployment, setup, *POST_STAGES)),
        working(lookback),
    ):
        yield


def test_posts_come_to_rest_after_the_news_topic_is_made_again(deployment, cluster, default_setup):
    for article in NEWS:
        deployment.send([article])
    deployment.send(posts=[Post(f"old-{number}", NEWS[1].title) for number in range(8)])
    work_off(deployment, default_setup, "index")
    work_off(deployment, default_setup, *POST_STAGES)
    with contextlib.closing(KafkaAdminClient(bootstrap_servers=cluster.servers)) as admin:
        admin.delete_topics([cluster.name(Topic.NEWS)])
        wait_for(lambda: cluster.name(Topic.NEWS) not in admin.list_topics(), "the deletion")

    posts = [Post(f"new-{number}", NEWS[0].title) for number in range(8)]
    deployment.send(posts=posts)
    with serving(deployment, default_setup):
        deployment.drain("tokenize", "lookback")
        with KafkaProducer(bootstrap_servers=cluster.servers) as producer:
            producer.send(cluster.name(Topic.NEWS), msgspec.json.encode(NEWS[0]))
        won = {(post.id, NEWS[0].id) for post in posts}
        wait_for(lambda: won <= pairs(deployment.values(Topic.MATCHES)), "the matches")
        await_watermark(deployment)
    assert sum(record.value.count(b'"new-0"') for record in deployment.records(Topic.POSTS)) == 2


def test_news_that_ends_in_a_transactions_marker_does_not_hold_up_the_rules(deployment, cluster, default_setup):
    deployment.send(posts=[Post("early", NEWS[0].title)])
    with serving(deployment, default_setup):
        deployment.drain("tokenize", "lookback")
        with KafkaProducer(bootstrap_servers=cluster.servers, transactional_id=cluster.prefix) as producer:
            producer.init_transactions()
            producer.begin_transaction()
            producer.send(cluster.name(Topic.NEWS), msgspec.json.encode(NEWS[0]))
            producer.commit_transaction()
        wait_for(lambda: deployment.values(Topic.MATCHES), "the match")
        await_watermark(deployment)


def test_an_emptied_topic_whose_readers_are_forgotten_does_not_hold_up_the_rules(deployment, default_setup):
    deployment.send(posts=[Post(f"p{number}", "text") for number in range(8)])
    work_off(deployment, default_setup, "tokenize")
    for partition in range(2):
        deployment.expire(Topic.TOKENS, partition)
    await_watermark(deployment)


def test_an_undated_post_does_not_carry_the_rules_past_a_replay_that_is_still_coming(deployment, cluster):
    today, dates = 10**9, itertools.count(1)

    def advance(dated):
        deployment.send(NEWS[:1])
        return watermark.advance(Counted({}, today, dated))

    with open_watermark(cluster) as watermark:
        assert wait_for(lambda: advance(next(dates))) < (last := next(dates))
        # Dates that stand still must not hold back the undated posts.
        assert wait_for(lambda: advance(last)) == today
