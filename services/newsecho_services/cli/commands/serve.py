"""`newsecho serve`."""

import functools
import os
from datetime import timedelta

import click

from newsecho_services.cli.matcher_options import Duration, MatcherOptions, matcher_options
from newsecho_services.cli.monitor_options import MonitorOptions, monitor_options, page_options
from newsecho_services.cli.options import setting
from newsecho_services.cli.service_options import kafka_options, metrics_options
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.monitor.web.address import PageAddress

_STAGES = ("index", "tokenize", "embed", "prefilter", "score", "lookback", "monitor")


@click.command(short_help="Run stages as Kafka consumers.")
@click.argument("stages", nargs=-1, required=True, type=click.Choice([*_STAGES, "all"]), metavar="STAGE...")
@kafka_options
@setting("redis", default="redis://localhost:6379", metavar="URL", help="Holds the window; rediss:// uses TLS.")
@setting("session-timeout", type=Duration(), default="20s", help="When a dead replica's partitions move on.")
@setting("poll-interval", type=Duration(), default="5m", help="When a stuck replica's do, and /healthz fails.")
@metrics_options
@page_options
@monitor_options
@matcher_options
def serve(
    stages: tuple[str, ...],
    cluster: Cluster,
    redis: str,
    session_timeout: timedelta,
    poll_interval: timedelta,
    metrics_host: str,
    metrics_port: int,
    page: PageAddress,
    monitoring: MonitorOptions,
    matching: MatcherOptions,
) -> None:
    """Run stages as Kafka consumers: index, tokenize, embed, prefilter, score, lookback, monitor, or all.

    Neighbours in one process skip the topic between them. Give every stage the same matching options.
    """
    if not all(timedelta(seconds=1) <= one <= timedelta(days=1) for one in (session_timeout, poll_interval)):
        raise click.UsageError("--session-timeout and --poll-interval must be from 1s to 1d.")
    # Services scale by replicas. Between small batches, a pool of maths threads would only spin.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

    from newsecho.core.records import stable_id
    from newsecho.lexicon.foreign_words import news_language
    from newsecho_services.drivers.kafka.lookback_job import LookbackJob
    from newsecho_services.drivers.kafka.monitor_job import MonitorJob
    from newsecho_services.drivers.kafka.service import make_jobs, run_workers
    from newsecho_services.infra.health import start_service
    from newsecho_services.infra.kafka.consumer import GroupTimeouts
    from newsecho_services.infra.kafka.worker import Worker
    from newsecho_services.infra.redis.window_store import WindowStore

    stages, load = _STAGES if "all" in stages else stages, functools.cache(matching.load)
    translates = news_language(matching.model, matching.bridging.news_lang) is not None
    jobs = make_jobs(
        stages, cluster, redis, matching.settings, load, monitoring.backlog, translates=translates, hold=monitoring.hold
    )
    if "lookback" in stages:
        jobs.append(LookbackJob(cluster, matching.settings.window, monitoring.hold, monitoring.hold_posts))
    if "monitor" in stages:
        settings = monitoring.settings(f"serve-{stable_id(cluster.servers, cluster.prefix)[:12]}")
        jobs.append(MonitorJob(cluster, WindowStore(redis, cluster), load(), settings, page))
    timeouts = GroupTimeouts(session_timeout.total_seconds(), poll_interval.total_seconds())
    workers = [Worker(job, timeouts) for job in jobs]
    run_workers(workers, start_service([worker.heartbeat for worker in workers], metrics_host, metrics_port))
