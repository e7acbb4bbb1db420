"""Where Kafka is, how to sign in to it, and what this deployment's names start with."""

from dataclasses import dataclass, field
from typing import Any

from newsecho.core.errors import NewsechoError


class OutageError(NewsechoError):
    """Kafka cannot be reached just now. Services wait this out; one-off commands report it."""


class LapsedError(Exception):
    """The group may have given this member's partitions to another."""


@dataclass(frozen=True)
class Cluster:
    """The connection options, as the command line gives them."""

    servers: str = "localhost:9092"
    prefix: str = ""
    # For the post topics, when they are created.
    partitions: int = 4
    tls: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    sasl: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def name(self, plain: str) -> str:
        """The deployment's name for a topic, a consumer group or a Redis key."""
        return f"{self.prefix}.{plain}" if self.prefix[-1:].isalnum() else self.prefix + plain

    def group(self, stage: str) -> str:
        """The name of a stage's consumer group."""
        return self.name(f"newsecho-{stage}")

    def client_config(self) -> dict[str, Any]:
        """What every kafka-python client is given."""
        tls = self.tls or self.ca_file or self.cert_file
        return {
            "bootstrap_servers": [server.strip() for server in self.servers.split(",")],
            "client_id": "newsecho",
            "bootstrap_timeout_ms": 5000,
            "reconnect_backoff_max_ms": 1000,
            "security_protocol": ("SASL_" if self.sasl else "") + ("SSL" if tls else "PLAINTEXT"),
            "ssl_cafile": self.ca_file,
            "ssl_certfile": self.cert_file,
            "ssl_keyfile": self.key_file,
            "sasl_mechanism": self.sasl,
            "sasl_plain_username": self.user,
            "sasl_plain_password": self.password,
        }
