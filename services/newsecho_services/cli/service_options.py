"""The options of every command that uses Kafka, and of every service."""

import functools
import os
import re
from dataclasses import fields
from typing import Any

import click

from newsecho_services.cli.options import Command, setting, with_options
from newsecho_services.infra.kafka.cluster import Cluster

_FILE = click.Path(exists=True, dir_okay=False)
_PASSWORD = "NEWSECHO_KAFKA_PASSWORD"


_KAFKA_OPTIONS = (
    setting("kafka", "servers", default=Cluster.servers, metavar="HOST:PORT,...", help="The brokers to ask first."),
    setting("prefix", default="", help="Put before the names of topics, groups and Redis keys."),
    setting(
        "partitions",
        type=click.IntRange(1, 1024),
        default=Cluster.partitions,
        help="Partitions of the post topics, if they are yet to be made: the most replicas a stage can use.",
    ),
    setting("kafka-tls", "tls", is_flag=True, help="Use TLS. A CA or certificate file implies it."),
    setting("kafka-ca-file", "ca_file", type=_FILE, help="Trust this authority instead of the system's."),
    setting("kafka-cert-file", "cert_file", type=_FILE, help="The client's certificate, as PEM."),
    setting("kafka-key-file", "key_file", type=_FILE, help="The client's private key, as PEM."),
    setting(
        "kafka-sasl",
        "sasl",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]),
        help=f"Sign in as --kafka-user, with the password in {_PASSWORD}.",
    ),
    setting("kafka-user", "user", help="The SASL user."),
)


def kafka_options(command: Command) -> Command:
    """Adds the options, and hands them to the command as its one parameter `cluster`."""

    @functools.wraps(command)
    def gather(**others: Any) -> None:
        others["password"] = os.environ.get(_PASSWORD)
        cluster = Cluster(**{field.name: others.pop(field.name) for field in fields(Cluster)})
        _check(cluster)
        command(cluster=cluster, **others)

    return with_options(_KAFKA_OPTIONS, gather)


def metrics_options(command: Command) -> Command:
    """Adds the parameters `metrics_host` and `metrics_port`."""
    host = setting("metrics-host", default="127.0.0.1", help="Where /metrics, /healthz and /readyz listen.")
    port = setting("metrics-port", type=click.IntRange(0, 65535), default=0, help="Their port; 0 picks one.")
    return host(port(command))


def _check(cluster: Cluster) -> None:
    if not all(re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d{1,5})?", one.strip()) for one in cluster.servers.split(",")):
        raise click.UsageError("--kafka takes HOST:PORT, or several with commas between, and no scheme.")
    if not re.fullmatch(r"[A-Za-z0-9._-]{0,200}", cluster.prefix):
        raise click.UsageError("--prefix may hold up to 200 letters, digits, dots, hyphens and underscores.")
    if bool(cluster.sasl) != bool(cluster.user) or (cluster.sasl and not cluster.password):
        raise click.UsageError(f"Signing in takes all of --kafka-sasl, --kafka-user and {_PASSWORD}.")
