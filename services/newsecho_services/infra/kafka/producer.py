"""Writing records, in order and in bounded memory, and knowing that they arrived."""

import contextlib
from collections.abc import Iterator, Mapping

from kafka import KafkaProducer, errors
from kafka.producer.future import FutureRecordMetadata

from newsecho_services.infra.kafka.clients import TIMEOUT_MS, connect, reaching
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.topics import VERSION, VERSION_HEADER, Topic

# Under a broker's default limit of 1 MiB, with room for the key and headers.
MAX_VALUE_BYTES = 900_000

_MOST_PENDING_BYTES = 8 << 20
_BYTES_A_RECORD = 500


class Producer:
    """Nothing counts as written until `flush` returns. Use it from one thread at a time.

    After an `OutageError`, send again everything since the last flush: the producer reconnects by itself.

    With a `transactional_id`, nothing counts until `commit` returns, and it connects only when asked to.
    """

    def __init__(self, cluster: Cluster, transactional_id: str | None = None) -> None:
        self._cluster, self._transactional_id = cluster, transactional_id
        # The open transaction's last offset + 1 on each topic's partition, or None if none is open.
        self._ends: dict[tuple[str, int], int] | None = None
        # The offset after the last record that the broker has acknowledged, on each topic's partition.
        self.acknowledged: dict[tuple[str, int], int] = {}
        self._client: KafkaProducer | None = None
        self._pending: list[FutureRecordMetadata] = []
        self._pending_bytes = 0

    def send(
        self,
        topic: Topic,
        value: bytes | None,
        *,
        key: bytes | None = None,
        partition: int | None = None,
        headers: Mapping[str, bytes] | None = None,
    ) -> None:
        """Queue a record. It has the header of version 1 unless `headers` gives another."""
        listed = list({VERSION_HEADER: VERSION, **(headers or {})}.items())
        with self._connected() as client:
            if self._transactional_id and self._ends is None:
                client.begin_transaction()
                self._ends = {}
            future = client.send(self._cluster.name(topic), value, key, listed, partition)
        self._pending.append(future)
        self._pending_bytes += len(value or b"") + _BYTES_A_RECORD
        # The client would buffer without limit.
        if self._pending_bytes > _MOST_PENDING_BYTES:
            self.flush()

    def flush(self) -> None:
        """Wait until the broker has acknowledged every record sent."""
        if self._pending:
            with self._connected() as client:
                client.flush(2 * TIMEOUT_MS / 1000)
                for future in self._pending:
                    written = future.get(1)
                    self.acknowledged[written.topic, written.partition] = written.offset + 1
                    if self._ends is not None:
                        self._ends[written.topic, written.partition] = written.offset + 1
            self._pending, self._pending_bytes = [], 0

    def connect(self) -> None:
        """Take up the transactional id. That aborts what another producer with the id has open, and fences it."""
        with self._connected() as client:
            try:
                client.init_transactions()
            except errors.KafkaTimeoutError as error:
                hint = "no transaction can start. One broker needs transaction.state.log.replication.factor=1"
                raise errors.KafkaTimeoutError(hint) from error

    def commit(self) -> dict[tuple[str, int], int]:
        """End the transaction. Returns the offset after its last record on each topic's partition."""
        self.flush()
        ends, self._ends = self._ends, None
        if ends is not None:
            with self._connected() as client:
                client.commit_transaction()
        return ends or {}

    def close(self) -> None:
        """Disconnect, giving up on whatever was not flushed."""
        client, self._client = self._client, None
        self._pending, self._pending_bytes, self._ends = [], 0, None
        if client is not None:
            # The client's close gives up before stopping its thread if records are still waiting.
            client._sender.force_close()
            with contextlib.suppress(errors.KafkaError):
                client.close(timeout=0)

    @contextlib.contextmanager
    def _connected(self) -> Iterator[KafkaProducer]:
        try:
            with reaching(self._cluster):
                self._client = self._client or connect(
                    KafkaProducer,
                    self._cluster,
                    enable_idempotence=True,
                    transactional_id=self._transactional_id,
                    # A transaction cannot start until the broker has finished with the last, which takes a moment.
                    retry_backoff_ms=5 if self._transactional_id else 100,
                    # Every caller flushes, so lingering only spares the sender's thread from waking early.
                    linger_ms=1000,
                    batch_size=256 << 10,
                    max_block_ms=TIMEOUT_MS,
                    request_timeout_ms=TIMEOUT_MS,
                    delivery_timeout_ms=TIMEOUT_MS + 5000,
                    allow_auto_create_topics=False,
                    metrics_enabled=False,
                )
                yield self._client
        except Exception:
            self.close()
            raise
