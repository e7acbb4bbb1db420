"""kafka-python's consumers, and its errors as ours."""

import contextlib
import logging
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from kafka import KafkaConsumer, errors
from kafka.net.compat import KafkaNetClient

from newsecho.core.errors import NewsechoError
from newsecho_services.infra.kafka.cluster import Cluster, LapsedError, OutageError

_Client = TypeVar("_Client")

TIMEOUT_MS = 10_000

# Waiting mends none of these.
_REFUSALS = (
    errors.AuthorizationError,
    errors.SaslAuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    errors.KafkaConfigurationError,
    errors.MessageSizeTooLargeError,
    errors.InvalidTopicError,
    errors.InvalidSessionTimeoutError,
    errors.PolicyViolationError,
    errors.UnsupportedCodecError,
)


class _FirstFailure(logging.Handler):
    """When the client cannot connect it raises a bare timeout, and only logs the cause."""

    error: Exception | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.error = self.error or next((one for one in record.args or () if isinstance(one, Exception)), None)


_first_failure = _FirstFailure()
logging.getLogger("kafka.net.connection").addHandler(_first_failure)
# It also logs every retry. We report what matters, once.
logging.getLogger("kafka").propagate = False


@contextlib.contextmanager
def reaching(cluster: Cluster) -> Iterator[None]:
    """Turns the client's errors into an `OutageError`, or a plain failure where waiting cannot help."""
    try:
        yield
    except errors.TransactionalIdAuthorizationFailedError as error:
        remedy = f"Let this user write with the transactional ids that start with {cluster.group('')}"
        raise NewsechoError(f"Kafka at {cluster.servers} refused a transaction. {remedy}") from error
    except _REFUSALS as error:
        raise NewsechoError(f"Kafka at {cluster.servers} refused the request: {error}") from error
    except (errors.ProducerFencedError, errors.InvalidProducerEpochError) as error:
        raise LapsedError from error
    except errors.KafkaError as error:
        cause = str(error).removesuffix(": None")
        # A broker hangs up right after refusing a password, and the client can see that before the refusal.
        if cluster.sasl and "disconnected" in cause:
            cause += ". It may have refused the user or the password"
        raise OutageError(f"Kafka at {cluster.servers} (NEWSECHO_KAFKA) is not answering: {cause}") from error


def connect(kind: Callable[..., _Client], cluster: Cluster, **config: Any) -> _Client:
    """A consumer, producer or admin client."""
    _first_failure.error = None
    # A client that fails to start leaves its thread and sockets behind, which a long outage would pile up.
    with contextlib.ExitStack() as on_failure:

        def network(**settings: Any) -> KafkaNetClient:
            return on_failure.enter_context(contextlib.closing(KafkaNetClient(**settings)))

        try:
            client = kind(**cluster.client_config() | config, kafka_client=network)
        except errors.KafkaTimeoutError as error:
            cause = _first_failure.error or error
            raise (cause if isinstance(cause, errors.KafkaError) else errors.KafkaConnectionError(cause)) from None
        on_failure.pop_all()
    return client


def open_consumer(cluster: Cluster, **overrides: Any) -> KafkaConsumer:
    """A consumer that commits nothing by itself, and holds a few megabytes at most."""
    config = {
        "enable_auto_commit": False,
        "auto_offset_reset": "earliest",
        "isolation_level": "read_committed",
        "allow_auto_create_topics": False,
        "fetch_max_bytes": 4 << 20,
        "max_poll_records": 20_000,
        "metrics_enabled": False,
        # So that partitions added to a topic are soon read.
        "metadata_max_age_ms": 10_000,
    }
    return connect(KafkaConsumer, cluster, **config | overrides)
