"""The `alerts` topic: one of the places that alerts go, and what a new monitor learns the cool-downs from."""

import asyncio
import contextlib

import msgspec

from newsecho.core.errors import NewsechoError
from newsecho.monitor.alert import Alert
from newsecho_services.infra.kafka.cluster import Cluster
from newsecho_services.infra.kafka.producer import Producer
from newsecho_services.infra.kafka.reader import Reader
from newsecho_services.infra.kafka.topics import Topic
from newsecho_services.monitor.delivery.outbox import DeliveryError


class AlertsTopic:
    """A destination for alerts that skips those which the topic already holds."""

    name = "the alerts topic"

    def __init__(self, cluster: Cluster) -> None:
        self._producer = Producer(cluster)
        self._present: set[str] = set()

    def read(self, reader: Reader) -> list[Alert]:
        """The alerts that it holds. None of them will be sent again."""
        alerts = []
        for record in reader.read(Topic.ALERTS):
            with contextlib.suppress(ValueError):
                alerts.append(msgspec.json.decode(record.value or b"", type=Alert))
        self._present = {alert.id for alert in alerts}
        return alerts

    async def send(self, alert: Alert) -> None:
        """Write the alert, or raise `DeliveryError`."""
        if alert.id not in self._present:
            try:
                await asyncio.to_thread(self._write, alert)
            except NewsechoError as error:
                raise DeliveryError(str(error)) from error

    def _write(self, alert: Alert) -> None:
        self._producer.send(Topic.ALERTS, msgspec.json.encode(alert), key=alert.subject_id.encode())
        self._producer.flush()
