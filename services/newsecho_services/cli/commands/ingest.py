"""`newsecho ingest`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from newsecho_services.cli.options import setting
from newsecho_services.cli.service_options import kafka_options, metrics_options
from newsecho_services.cli.source_options import source_options
from newsecho_services.infra.kafka.cluster import Cluster

if TYPE_CHECKING:
    from newsecho_services.sources.config import SourcesConfig


@click.command()
@source_options
@setting(
    "state-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where cursors are kept.  [default: your user's state folder]",
)
@kafka_options
@metrics_options
def ingest(
    sources: "SourcesConfig", state_dir: Path | None, cluster: Cluster, metrics_host: str, metrics_port: int
) -> None:
    """Follow live sources into the raw topics. With none named, it follows Bluesky."""
    import msgspec
    import platformdirs

    from newsecho_services.drivers.kafka.ingest import ingest_into_kafka
    from newsecho_services.infra.health import Heartbeat, start_service
    from newsecho_services.sources.config import BlueskyConfig
    from newsecho_services.sources.running import check_sources

    sources = sources or msgspec.structs.replace(sources, bluesky=BlueskyConfig())
    check_sources(sources)
    heartbeat = Heartbeat("ingest")
    stop = start_service([heartbeat], metrics_host, metrics_port)
    ingest_into_kafka(sources, cluster, state_dir or platformdirs.user_state_path("newsecho"), heartbeat, stop)
