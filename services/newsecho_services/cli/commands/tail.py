"""`newsecho tail`."""

import contextlib
import math
import sys

import click

from newsecho_services.cli.service_options import kafka_options
from newsecho_services.infra.console.terminal import printable
from newsecho_services.infra.kafka.cluster import Cluster


@click.command()
@click.argument("topic", type=click.Choice(["matches", "alerts", "dead-letters"]))
@click.option("--from-start", is_flag=True, help="Begin with the oldest record kept, not the next to arrive.")
@click.option(
    "--idle-exit", type=click.FloatRange(0), metavar="SECONDS", help="Exit once nothing has come for this long."
)
@kafka_options
def tail(topic: str, from_start: bool, idle_exit: float | None, cluster: Cluster) -> None:
    """Print a topic's records as JSON Lines, as they arrive."""
    from newsecho_services.infra.kafka.reader import follow
    from newsecho_services.infra.kafka.topics import Topic

    records = follow(cluster, Topic(topic), from_start=from_start, idle=math.inf if idle_exit is None else idle_exit)
    with contextlib.suppress(KeyboardInterrupt):
        for some in records:
            lines = b"".join(record.value + b"\n" for record in some if record.value)
            if sys.stdout.isatty():
                lines = b"\n".join(printable(line.decode(errors="replace")).encode() for line in lines.split(b"\n"))
            sys.stdout.buffer.write(lines)
            sys.stdout.flush()
