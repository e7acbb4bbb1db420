"""`newsecho publish`."""

import contextlib

import click

from newsecho_services.cli.service_options import kafka_options
from newsecho_services.infra.console.file_options import FilesCommand, files_option
from newsecho_services.infra.console.terminal import complain
from newsecho_services.infra.kafka.cluster import Cluster


@click.command(cls=FilesCommand)
@files_option("news")
@files_option("posts")
@kafka_options
def publish(news: tuple[str, ...], posts: tuple[str, ...], cluster: Cluster) -> None:
    """Write files of news, then of posts, to the raw topics."""
    from newsecho.core.records import Article, Post
    from newsecho_services.infra.console.files import InputFiles
    from newsecho_services.infra.kafka.producer import Producer
    from newsecho_services.infra.kafka.raw_writer import RawWriter
    from newsecho_services.infra.kafka.topics import ensure_topics

    if not news and not posts:
        raise click.UsageError("Give --news, --posts or both.")
    files = InputFiles()

    def deliver(count: int, too_large: list[Post | Article]) -> int:
        producer.flush()
        for record in too_large:
            complain(f"The record {record.id[:100]} is too large for Kafka, even without its text.")
        files.bad_records += len(too_large)
        return count - len(too_large)

    with contextlib.closing(Producer(cluster)) as producer:
        writer = RawWriter(producer, ensure_topics(cluster).partitions)
        articles = sum(deliver(len(batch), writer.news(batch)) for batch in files.batches(news, Article))
        events = sum(deliver(len(batch), writer.posts(batch)) for batch in files.batches(posts, Post))
    complain(f"Published {articles:,} articles and {events:,} posts.")
    files.exit_if_any_bad()
