import os
import signal

import pytest

from tests.monitor.web.client import page_of
from tests.services.deployment import Service


@pytest.fixture
def start(tmp_path):
    """Starts `watch` on the folder `state`, and gives the service and its page."""
    services = []

    def start(*arguments):
        arguments = ["watch", "--port", "0", "--state", tmp_path / "state", *arguments]
        services.append(Service([*map(str, arguments)], os.environ, tmp_path / f"{len(services)}.log"))
        return services[-1], page_of(services[-1])

    yield start
    for service in services:
        service.stop(signal.SIGKILL)
